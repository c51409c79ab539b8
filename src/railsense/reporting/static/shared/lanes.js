// Charts along the line: lanes that lie above each other and share the state's zoom.
"use strict";

const lanes = (() => {
  const MARGIN = { l: 44, r: 14, t: 0, b: 44 };
  const [TITLE_PX, ITEMS_PX, NAME_PX, PX_PER_CELL] = [24, 84, 46, 2];
  const [QUIETEST_DB, LOUDEST_DB] = [-12, 24];
  /** In steps of 6 dB. */
  const LEVEL_COLOURS = [
    "#2166ac",
    "#92c5de",
    "#f7f7f7",
    "#fbbf8a",
    "#e6492d",
    "#a50f15",
    "#45000d",
  ];
  const UNHEARD = "#9aa5b0";
  /** Closer than this share of the whole, there is nothing more to see. */
  const CLOSEST = 1 / 3 ** 7;

  /** @type {(node: HTMLElement, left?: number) => number} */
  const plotWidth = (node, left = MARGIN.l) => charts.width(node) - left - MARGIN.r;
  /** @type {(name: string, what: string) => Lane} */
  const title = (name, what) => ({
    size: TITLE_PX,
    title: `<b>${charts.plain(name)}</b>  ${charts.plain(what)}`,
  });
  /** @type {(it: Stretch | null, range: Extent) => boolean} */
  const within = (it, [low, high]) => it !== null && it.to >= low && it.from <= high;
  /** @param {Stretch} it */
  const centre = (it) => (it.from + it.to) / 2;

  /**
   * @param {HTMLElement} node
   * @param {Lane[]} rows From the top.
   * @param {{range: Extent, name: string, ticks?: object, left?: number, shapes?: object[]}} x
   */
  function draw(node, rows, { range, name, ticks, left = MARGIN.l, shapes = [] }) {
    const total = rows.reduce((sum, row) => sum + row.size, 0);
    /** @type {object[][]} */
    const [traces, annotations] = [[], []];
    /** @type {Record<string, object>} */
    const axes = {};
    let top = total;
    for (const row of rows) {
      const domain = [(top - row.size) / total, top / total];
      top -= row.size;
      if (row.title) {
        const place = { xref: "paper", yref: "paper", x: 0, y: domain[0] };
        const anchor = { xanchor: "left", yanchor: "bottom", bgcolor: "#fff" };
        annotations.push({ text: row.title, showarrow: false, ...place, ...anchor });
      } else if (row.traces) {
        const suffix = Object.keys(axes).length ? Object.keys(axes).length + 1 : "";
        axes[`yaxis${suffix}`] = charts.axis({ domain, fixedrange: true, ...row.scale });
        traces.push(...row.traces(`y${suffix}`));
      }
    }
    const xaxis = charts.axis({
      ...{ range: [...range], anchor: "free", position: 0, exponentformat: "none" },
      ...{ ticks: "outside", tickcolor: "#c5ced6", tickangle: 0, ...ticks },
      title: { text: name, standoff: 4, font: { size: 12 } },
    });
    const margin = { ...MARGIN, l: left };
    const layout = { height: total + margin.b, margin, barmode: "overlay", annotations, shapes };
    charts.draw(node, traces, { ...layout, xaxis, ...axes }, (to) => update({ along: to && to.x }));
  }

  /**
   * Return a lane with a bar for each item, and a marker for each that has room.
   * @template {Item} T
   * @param {T[]} some Those in view.
   * @param {{place: (item: T) => Stretch, height: (item: T) => number, heights: Extent}} how
   * @param {{range: Extent, pixels: number, named?: (item: T) => string}} room
   */
  function ofItems(some, { place, height, heights: [least, most] }, { range, pixels, named }) {
    const pad = (most - least) * 0.12;
    const [low, high] = [least - pad, most + pad * (named ? 4 : 1)];
    /** @param {T} it A long item's marker stays on the part that is in view. */
    const x = (it) => (Math.max(place(it).from, range[0]) + Math.min(place(it).to, range[1])) / 2;
    /** @type {(it: T) => Extent} */
    const at = (it) => [
      (x(it) * pixels) / (range[1] - range[0]),
      (height(it) * ITEMS_PX) / (high - low),
    ];
    const drawn = charts.apart(some, at);
    const color = drawn.map((it) => styleOf(marks.name(it)).colour);
    const opacity = drawn.map((it) => (marks.isSettled(it) ? 0.1 : 0.3));
    const bars = {
      ...{ type: "bar", hoverinfo: "skip", marker: { color, opacity, line: { color, width: 1 } } },
      x: drawn.map((it) => centre(place(it))),
      y: drawn.map(height),
      width: drawn.map((it) => place(it).to - place(it).from),
    };
    const labelled = named ? charts.apart(drawn, at, [NAME_PX, ITEMS_PX]) : [];
    const names = {
      ...{ mode: "text", textposition: "top center", hoverinfo: "skip", cliponaxis: false },
      x: labelled.map(x),
      y: labelled.map(() => most + 1.5 * pad),
      text: labelled.map((it) => charts.plain(named?.(it) ?? "")),
      textfont: { size: 11 },
    };
    return {
      hidden: some.length - drawn.length,
      size: ITEMS_PX,
      scale: { range: [low, high], nticks: 4, zeroline: true, zerolinecolor: "#c5ced6" },
      /** @param {string} yaxis */
      traces: (yaxis) => [
        { ...bars, yaxis },
        ...charts.markers(drawn, x, height, yaxis),
        { ...names, yaxis },
      ],
    };
  }

  /**
   * Return equal cells across a range, and a way to fill them. Each takes the highest value that
   * touches it, so that a short peak shows however long the line is.
   * @param {Extent} range
   * @param {number} pixels
   */
  function grid([low, high], pixels) {
    const length = Math.max(1, Math.floor(pixels / PX_PER_CELL));
    const dx = (high - low) / length;
    /** @param {number} x */
    const cellAt = (x) => Math.min(length - 1, Math.max(0, Math.floor((x - low) / dx)));
    /** @param {(Stretch & {value: Maybe})[]} parts */
    function highest(parts) {
      /** @type {Maybe[]} */
      const values = Array(length).fill(null);
      for (const { from, to, value } of parts) {
        if (value === null || to < low || from > high) continue;
        for (let cell = cellAt(from); cell <= cellAt(Math.max(from, to - dx / 1e3)); cell++) {
          values[cell] = Math.max(values[cell] ?? value, value);
        }
      }
      return values;
    }
    return { x0: low + dx / 2, dx, length, cellAt, highest };
  }

  /**
   * Return a lane of levels in dB over the usual, with a row for each name and grey for nulls.
   * @param {{x0: number, dx: number, length: number}} cellsAlong
   * @param {Maybe[][]} z
   * @param {string[]} names From the bottom.
   * @returns {Lane}
   */
  function ofLevels({ x0, dx, length }, z, names) {
    const [ROW_PX, MOST_ROWS] = [15, 12];
    const every = Math.ceil(names.length / MOST_ROWS);
    const tickvals = [...names.keys()].filter((at) => (names.length - 1 - at) % every === 0);
    const ticktext = tickvals.map((at) => charts.plain(names[at]));
    const common = { type: "heatmap", showscale: false, x0, dx };
    const behind = {
      ...{ ...common, z: [Array(length).fill(0)], y: [-0.5, names.length - 0.5] },
      ...{ colorscale: [0, 1].map((at) => [at, UNHEARD]), hoverinfo: "skip" },
    };
    const levels = {
      ...{ ...common, z, zmin: QUIETEST_DB, zmax: LOUDEST_DB, hoverongaps: false },
      colorscale: LEVEL_COLOURS.map((it, at) => [at / (LEVEL_COLOURS.length - 1), it]),
      hovertemplate: "%{z:+.1f} dB<extra></extra>",
    };
    return {
      size: ROW_PX * Math.min(names.length, MOST_ROWS),
      scale: {
        range: [-0.5, names.length - 0.5],
        tickvals,
        ticktext,
        tickfont: { size: 11 },
        showgrid: false,
      },
      traces: (yaxis) => [behind, levels].map((it) => ({ ...it, yaxis })),
    };
  }

  /** @type {(background: string, text: string) => HTMLElement} */
  const swatch = (background, text) =>
    element(
      "span",
      {},
      element("span", { className: "swatch", style: `background:${background}` }),
      text,
    );

  /** @param {string} blank What grey means. */
  function levelKey(blank) {
    const ramp = swatch(`linear-gradient(90deg,${LEVEL_COLOURS})`, `+${LOUDEST_DB} dB`);
    ramp.prepend(`${fixed(QUIETEST_DB)} `);
    ramp.className = "ramp";
    return [ramp, swatch(UNHEARD, blank)];
  }

  /** @param {Item[]} some Return what their markers mean. */
  const markerKey = (some) =>
    present([
      ...distinct(some.map(marks.name)).map((it) => element("span", {}, cells.symbol(it), it)),
      some.some((it) => it.expected) && element("span", {}, "hollow: expected"),
      some.some(marks.isSettled) && element("span", {}, "faint: rejected or repaired"),
    ]);

  /** @param {Stretch | null} place Return the shapes that shade it in all lanes. */
  function shade(place) {
    if (!place) return [];
    const box = { type: "rect", x0: place.from, x1: place.to, yref: "paper", y0: 0, y1: 1 };
    return [
      { ...box, opacity: 0.45, line: { color: charts.colour("ink"), width: 1, dash: "dot" } },
    ];
  }

  /**
   * Make the zoom buttons work, and keep the open item in view.
   * @param {() => Extent} whole
   * @param {(item: Item) => Stretch | null} placeOf Null if it is not in the chart.
   */
  function zoomable(whole, placeOf) {
    /** @type {(middle: number, span: number) => Extent | null} */
    function inside(middle, span) {
      const [first, last] = whole();
      if (span > 0.99 * (last - first)) return null;
      return charts.about(Math.min(Math.max(middle, first + span / 2), last - span / 2), span);
    }
    /** @param {number} factor */
    function magnify(factor) {
      const [[low, high], [first, last]] = [state.along ?? whole(), whole()];
      const open = view.open ? placeOf(view.open) : null;
      const middle = open && within(open, [low, high]) ? centre(open) : (low + high) / 2;
      update({ along: inside(middle, Math.max((high - low) / factor, (last - first) * CLOSEST)) });
    }
    byId("strip-in").onclick = () => magnify(3);
    byId("strip-out").onclick = () => magnify(1 / 3);
    byId("strip-reset").onclick = () => update({ along: null });
    follows((item) => {
      const [place, zoom] = [placeOf(item), state.along];
      if (place && zoom && !within(place, zoom))
        state.along = inside(centre(place), zoom[1] - zoom[0]);
    });
  }

  return {
    draw,
    grid,
    levelKey,
    markerKey,
    ofItems,
    ofLevels,
    plotWidth,
    shade,
    swatch,
    title,
    within,
    zoomable,
  };
})();
