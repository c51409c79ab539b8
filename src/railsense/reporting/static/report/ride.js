// What the report's charts show of the rides: which recording, on which axis, and what was assessed.
"use strict";

const ride = (() => {
  const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
  const SHADES = { assessed: "#bfe0cb", partly: "#a3adb7", "not assessed": "#3d4752" };
  /** @type {(Piece & {reason: string | null})[]} */
  const stretches = toRows(data.stretches);

  /** @type {<Row extends {recording?: number}>(rows: Row[]) => Row[]} */
  const own = (rows) =>
    state.recording === "all" ? rows : rows.filter((it) => it.recording === state.recording);

  /** @type {(row: Piece) => Stretch | null} */
  function place({ start_s, end_s, start_m, end_m }) {
    if (state.axis === "s") return { from: start_s, to: end_s };
    return start_m === null || end_m === null ? null : { from: start_m / 1000, to: end_m / 1000 };
  }

  /** @returns {Extent} */
  function whole() {
    const places = present([...own(stretches), ...own(findings)].map(place));
    const [low, high] = charts.extent(places.flatMap((it) => [it.from, it.to]));
    return low < high ? [low, high] : [0, 1];
  }

  /** @param {number | "all"} recording */
  function hasChainage(recording) {
    const some = stretches.filter((it) => recording === "all" || it.recording === recording);
    const [low, high] = charts.extent(some.flatMap((it) => [it.start_m, it.end_m]));
    return low < high;
  }

  /** @param {HTMLElement} node Return the axis along the line. Times are written as in the list. */
  function axis(node) {
    const range = state.along ?? whole();
    if (state.axis === "m") return { range, name: "chainage, km" };
    const least = (range[1] - range[0]) / Math.max(3, charts.width(node) / 110);
    const step = TICK_SECONDS.find((it) => it >= least) ?? 3600 * Math.ceil(least / 3600);
    const tickvals = [];
    for (let at = Math.max(0, Math.ceil(range[0] / step)); at * step <= range[1]; at++)
      tickvals.push(at * step);
    const ticktext = tickvals.map((it) => clock(it).replace(/\.0$/, ""));
    return { range, name: "time in the recording", ticks: { tickvals, ticktext } };
  }

  /**
   * Return the band under a rail. A cell that touches anything unassessed is grey, however short
   * that is, and darker the more of it there is. One that the ride did not reach is blank.
   * @param {string} rail
   * @param {ReturnType<typeof lanes.grid>} cellsAlong
   * @returns {Lane}
   */
  function band(rail, { x0, dx, length, cellAt }) {
    const low = x0 - dx / 2;
    const [shades, texts] = [Array(length).fill(null), Array(length).fill("")];
    const parts = own(stretches).filter((it) => it.rail === rail);
    for (const part of parts.sort(
      (a, b) => Number(Boolean(a.reason)) - Number(Boolean(b.reason)),
    )) {
      const at = place(part);
      if (!at || !lanes.within(at, [low, low + length * dx])) continue;
      for (let cell = cellAt(at.from); cell <= cellAt(at.to); cell++) {
        const covered = Math.min(at.to, low + (cell + 1) * dx) - Math.max(at.from, low + cell * dx);
        shades[cell] = part.reason ? Math.max(shades[cell], 1) + Math.max(covered, 0) / dx : 0;
        texts[cell] = part.reason ? `not assessed: ${charts.plain(part.reason)}` : "assessed";
      }
    }
    const heatmap = {
      ...{ type: "heatmap", x0, dx, z: [shades], text: [texts], zmin: 0, zmax: 2 },
      ...{ showscale: false, hoverinfo: "text", hoverongaps: false },
      colorscale: Object.values(SHADES).map((shade, at) => [at / 2, shade]),
    };
    return { size: 9, scale: { visible: false }, traces: (yaxis) => [{ ...heatmap, yaxis }] };
  }

  /** @param {string} lane Without chainage there is no direction to name a rail by. */
  const laneName = (lane) =>
    isRail(lane)
      ? `${lane} ${own(stretches).some((it) => it.start_m !== null) ? "rail" : "channel"}`
      : lane;

  return {
    axis,
    band,
    hasChainage,
    laneName,
    own,
    place,
    whole,
    bandKey: () => Object.entries(SHADES).map(([name, shade]) => lanes.swatch(shade, name)),
    rails: () =>
      distinct(present([...own(stretches).map((it) => it.rail), ...own(findings).map(laneOf)])),
    hasUnplaced: () => state.axis === "m" && own(stretches).some((it) => it.start_m === null),
  };
})();
