// What the charts share.
"use strict";

const charts = (() => {
  const MOST_MARKERS = 400;
  const PAPER_WIDTH = 680;
  const REDRAW_DELAY_MS = 40;
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const canHover = matchMedia("(hover: hover)").matches;
  let onPaper = false;

  /** Plotly reads its own markup in text, so a user's text is escaped. */
  const plain = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const width = (node) => (onPaper ? PAPER_WIDTH : node.clientWidth);
  const axis = (settings) => ({ gridcolor: "#edf0f3", zeroline: false, ticks: "", ...settings });
  const title = (text) => ({ text, standoff: 4, font: { size: 12 } });

  function draw(node, traces, layout) {
    const common = {
      width: width(node),
      font: { family: style.fontFamily, size: 12, color: colour("muted") },
      hoverlabel: { bgcolor: "#fff", bordercolor: colour("muted"), font: { color: colour("ink") } },
      hovermode: "closest",
      showlegend: false,
    };
    // On a touch screen, a drag must scroll the page.
    const touch = canHover ? {} : { dragmode: false };
    const config = {
      displayModeBar: false,
      showTips: false,
      doubleClick: false,
      typesetMath: false,
    };
    Plotly.react(node, traces, { ...common, ...layout, ...touch }, config);
  }

  function describe(finding) {
    const place = finding.start_m === null ? clock(finding.start_s) : `km ${km(finding.start_m)}`;
    return [
      `<b>${finding.index + 1}. ${plain(finding.label)}</b>`,
      `${plain(finding.rail)}, ${place}`,
      finding.expected && `expected: ${plain(finding.expected)}`,
    ]
      .filter(Boolean)
      .join("<br>");
  }

  /** Return a marker for each finding, the worst on top, and a ring around the selected one. */
  function markers(some, x, y, axes = {}) {
    const at = (rows) => ({
      x: rows.map(x),
      y: rows.map(y),
      mode: "markers",
      cliponaxis: false,
      ...axes,
    });
    const rows = some.toReversed();
    const marker = {
      size: 10,
      color: rows.map((it) => styleOf(it.label).colour),
      symbol: rows.map((it) => styleOf(it.label).shape + (it.expected ? "-open" : "")),
      opacity: rows.map((it) => (marks.status(it) === "rejected" ? 0.25 : 1)),
      line: { color: "#fff", width: rows.map((it) => (it.expected ? 2 : 0.5)) },
    };
    const ring = { size: 20, symbol: "circle-open", color: colour("ink"), line: { width: 1.5 } };
    return [
      {
        ...at(rows),
        marker,
        hoverinfo: "text",
        hovertext: rows.map(describe),
        customdata: rows.map((it) => it.index),
      },
      { ...at(rows.filter((it) => it === view.selected)), marker: ring, hoverinfo: "skip" },
    ];
  }

  /** Keep a chart quick: of the findings in view, draw the worst and the selected one. */
  function thin(inView) {
    const ranked = inView.toSorted((one, other) => one.index - other.index);
    const drawn = ranked.filter((it, at) => at < MOST_MARKERS || it === view.selected);
    const note = `Showing the worst ${MOST_MARKERS} of ${count(ranked.length)} findings here; zoom in for the rest.`;
    return { drawn, note: drawn.length < ranked.length && note };
  }

  /** Open a finding on a click. `zoom` gets the axes' ranges, or null for the whole chart. */
  function listen(node, zoom) {
    node.on("plotly_click", ({ points: [point] }) => {
      if (point.customdata !== undefined) reveal(findings[point.customdata]);
    });
    node.on("plotly_relayout", () =>
      zoom({ x: [...node.layout.xaxis.range], y: [...node.layout.yaxis.range] }),
    );
    node.on("plotly_doubleclick", () => zoom(null));
  }

  /** Return a range that is `factor` times narrower, about `focus` if that lies in it. */
  function magnified([low, high], factor, focus) {
    const middle = focus !== null && focus >= low && focus <= high ? focus : (low + high) / 2;
    const half = (high - low) / factor / 2;
    return [middle - half, middle + half];
  }

  function extent(values) {
    const known = values.filter(Number.isFinite);
    return [
      known.reduce((a, b) => Math.min(a, b), Infinity),
      known.reduce((a, b) => Math.max(a, b), -Infinity),
    ];
  }

  /** Redraw once after a burst of events, so that keys stay quick; but at once for printing. */
  function redrawOn(events, redraw) {
    let waiting;
    whenever(["layout"], redraw);
    whenever(events, () => {
      clearTimeout(waiting);
      waiting = setTimeout(redraw, REDRAW_DELAY_MS);
    });
  }

  function fitTo(paper) {
    onPaper = paper;
    announce("layout");
  }

  return {
    axis,
    colour,
    draw,
    extent,
    fitTo,
    listen,
    magnified,
    markers,
    plain,
    redrawOn,
    thin,
    title,
    isOnPaper: () => onPaper,
  };
})();
