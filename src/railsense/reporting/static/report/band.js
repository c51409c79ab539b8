// The band under each rail of the strip chart, which says what was assessed.
"use strict";

const BAND_SHADES = { assessed: "#bfe0cb", partly: "#a3adb7", "not assessed": "#3d4752" };

/**
 * Return a trace for spans of `from`, `to` and `reason`. A cell that touches anything unassessed
 * is grey, however short that is, and darker the more of it there is. One with no span is blank.
 */
function coverageBand(spans, [low, high]) {
  const CELLS = 500;
  const dx = (high - low) / CELLS;
  const cellAt = (x) => Math.min(CELLS - 1, Math.max(0, Math.floor((x - low) / dx)));
  const shades = Array(CELLS).fill(null);
  const texts = Array(CELLS).fill("");
  const assessedFirst = spans.toSorted((one, other) => Boolean(one.reason) - Boolean(other.reason));
  for (const { from, to, reason } of assessedFirst) {
    for (let cell = cellAt(from); cell <= cellAt(to); cell++) {
      const covered = Math.min(to, low + (cell + 1) * dx) - Math.max(from, low + cell * dx);
      shades[cell] = reason ? Math.max(shades[cell], 1) + Math.max(covered, 0) / dx : 0;
      texts[cell] = reason ? `not assessed: ${charts.plain(reason)}` : "assessed";
    }
  }
  return {
    type: "heatmap",
    x0: low + dx / 2,
    dx,
    z: [shades],
    text: [texts],
    zmin: 0,
    zmax: 2,
    colorscale: Object.values(BAND_SHADES).map((shade, at) => [at / 2, shade]),
    showscale: false,
    hoverinfo: "text",
    hoverongaps: false,
  };
}
