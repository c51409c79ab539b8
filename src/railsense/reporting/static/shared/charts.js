// What the charts share.
"use strict";

const charts = (() => {
  const MOST_MARKERS = 400;
  const MARKER_PX = 10;
  const PAPER_WIDTH = 680;
  const REDRAW_DELAY_MS = 40;
  const style = getComputedStyle(document.body);
  const canHover = matchMedia("(hover: hover)").matches;

  /** @param {string} name */
  const colour = (name) => style.getPropertyValue(`--${name}`);
  /** @param {string} text Plotly reads its own markup in text, so a user's text is escaped. */
  const plain = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  /** @param {HTMLElement} node */
  const width = (node) => (state.paper ? PAPER_WIDTH : node.clientWidth);
  /** @param {object} settings */
  const axis = (settings) => ({ gridcolor: "#edf0f3", zeroline: false, ticks: "", ...settings });

  /**
   * Draw a chart. A click on a marker opens its item, and `zoom` gets the ranges of a drag.
   * @param {HTMLElement} node
   * @param {object[]} traces
   * @param {object} layout
   * @param {(ranges: {x: Extent, y: Extent} | null) => void} zoom
   */
  function draw(node, traces, layout, zoom) {
    const common = {
      width: width(node),
      font: { family: style.fontFamily, size: 12, color: colour("muted") },
      hoverlabel: { bgcolor: "#fff", bordercolor: colour("muted"), font: { color: colour("ink") } },
      hovermode: "closest",
      showlegend: false,
      // On a touch screen, a drag must scroll the page.
      dragmode: canHover && "zoom",
    };
    const config = {
      displayModeBar: false,
      showTips: false,
      doubleClick: false,
      typesetMath: false,
    };
    const isFirst = !("layout" in node);
    Plotly.react(node, traces, { ...common, ...layout }, config);
    if (!isFirst) return;
    const chart = /** @type {ChartNode} */ (node);
    chart.on("plotly_click", ({ points: [{ customdata }] }) => {
      if (customdata !== undefined) reveal(items[customdata]);
    });
    chart.on("plotly_relayout", () =>
      zoom({ x: [...chart.layout.xaxis.range], y: [...chart.layout.yaxis.range] }),
    );
    chart.on("plotly_doubleclick", () => zoom(null));
  }

  /** @param {Item} item */
  const describe = (item) =>
    present([
      `<b>${plain(page.heading(item))}</b>`,
      plain(listing(cells.rail(item), page.where(item))),
      item.expected && `expected: ${plain(item.expected)}`,
      marks.decision(item)?.mark,
    ]).join("<br>");

  /**
   * Return a marker for each item, the worst on top, and a ring around the open one.
   * @template {Item} T
   * @param {T[]} some
   * @param {(item: T) => Maybe} x
   * @param {(item: T) => Maybe} y
   */
  function markers(some, x, y, yaxis = "y") {
    /** @param {T[]} rows */
    const at = (rows) => ({
      x: rows.map(x),
      y: rows.map(y),
      mode: "markers",
      cliponaxis: false,
      yaxis,
    });
    const rows = some.toReversed();
    const marker = {
      size: MARKER_PX,
      color: rows.map((it) => styleOf(marks.name(it)).colour),
      symbol: rows.map((it) => styleOf(marks.name(it)).shape + (it.expected ? "-open" : "")),
      opacity: rows.map((it) => (marks.isSettled(it) ? 0.25 : 1)),
      line: { color: "#fff", width: rows.map((it) => (it.expected ? 2 : 0.5)) },
    };
    const ring = { size: 20, symbol: "circle-open", color: colour("ink"), line: { width: 1.5 } };
    const hover = { hoverinfo: "text", hovertext: rows.map(describe) };
    return [
      { ...at(rows), marker, ...hover, customdata: rows.map((it) => it.index) },
      { ...at(rows.filter((it) => it === view.open)), marker: ring, hoverinfo: "skip" },
    ];
  }

  /**
   * Of items that would be drawn over each other, keep the open one or else the most urgent.
   * @template {Item} T
   * @param {T[]} some
   * @param {(item: T) => Extent} pixels Where each would be drawn.
   */
  function apart(some, pixels, [wide, high] = [MARKER_PX, MARKER_PX]) {
    /** @param {T} it */
    const urgency = (it) =>
      it === view.open ? -1 : it.index + (marks.isSettled(it) ? items.length : 0);
    /** @type {{item: T, x: number, y: number}[]} */
    const kept = [];
    for (const item of some.toSorted((one, other) => urgency(one) - urgency(other))) {
      const [x, y] = pixels(item);
      const isFree = kept.every((it) => Math.abs(it.x - x) >= wide || Math.abs(it.y - y) >= high);
      if (isFree && kept.push({ item, x, y }) === MOST_MARKERS) break;
    }
    return kept.map((it) => it.item);
  }

  /** @param {number} hidden */
  const hiddenNote = (hidden) =>
    hidden > 0 && `${counted(hidden, "marker")} would hide behind others; zoom in for the rest.`;

  /** @type {(middle: number, span: number) => Extent} */
  const about = (middle, span) => [middle - span / 2, middle + span / 2];
  /** @type {(value: Maybe, extent: Extent) => boolean} */
  const holds = (value, [low, high]) => value !== null && value >= low && value <= high;

  /** @type {(values: (Maybe | undefined)[]) => Extent} */
  function extent(values) {
    const known = /** @type {number[]} */ (values.filter(Number.isFinite));
    return [
      known.reduce((a, b) => Math.min(a, b), Infinity),
      known.reduce((a, b) => Math.max(a, b), -Infinity),
    ];
  }

  /** @param {() => void} redraw Once after a burst of keys, which stay quick; at once for paper. */
  function redraws(redraw) {
    /** @type {number | undefined} */
    let waiting;
    draws(() => {
      const isUrgent = state.paper || waiting === undefined;
      clearTimeout(waiting);
      waiting = isUrgent ? 0 : setTimeout(redraw, REDRAW_DELAY_MS);
      if (isUrgent) redraw();
    });
  }

  return {
    about,
    apart,
    axis,
    colour,
    draw,
    extent,
    hiddenNote,
    holds,
    markers,
    plain,
    redraws,
    width,
  };
})();
