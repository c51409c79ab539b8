// profile.csv: the level lanes of the main chart, and a chart of its bands and of comfort.
"use strict";

const profile = (() => {
  const COMFORT = {
    comfort_x: ["along", "#009e73"],
    comfort_y: ["sideways", "#d55e00"],
    comfort_z: ["vertical", "#0072b2"],
  };
  const node = byId("profile");
  /** @type {ProfileRow[]} */
  const rows = toRows(data.profile);
  const bands = Object.keys(data.profile)
    .filter((name) => /^(mm|m|hz)_[\d_]+$/.test(name))
    .sort((one, other) => pitch(one) - pitch(other));

  /** @param {string} band It rises with frequency, so that long waves lie at the bottom. */
  function pitch(band) {
    const [unit, size] = band.split("_");
    return unit === "hz" ? Number(size) : -Number(size) * (unit === "m" ? 1000 : 1);
  }

  /** @param {string} band */
  function bandName(band) {
    const [unit, ...sizes] = band.split("_");
    return `${sizes.join(unit === "hz" ? "." : "–")} ${unit.replace("hz", "Hz")}`;
  }

  /** @type {(some: ProfileRow[], column: string, shift?: number) => (Stretch & {value: Maybe})[]} */
  const parts = (some, column, shift = 0) =>
    some.flatMap((row) => {
      const [at, value] = [ride.place(row), row[column] ?? null];
      return at && value !== null ? [{ ...at, value: value + shift }] : [];
    });

  /**
   * @param {ProfileRow[]} some
   * @param {Record<string, string[]>} columns The name and the colour of each.
   * @param {ReturnType<typeof lanes.grid>} cellsAlong
   * @param {object} scale
   * @returns {Lane}
   */
  function lines(some, columns, { x0, dx, highest }, scale) {
    const traces = Object.entries(columns).map(([column, [name, color]]) => ({
      ...{ x0, dx, y: highest(parts(some, column)), mode: "lines", line: { color, width: 1.2 } },
      hovertemplate: `${name} %{y:.3~g}<extra></extra>`,
    }));
    return { size: 64, scale, traces: (yaxis) => traces.map((it) => ({ ...it, yaxis })) };
  }

  /** @type {(rail: string, cellsAlong: ReturnType<typeof lanes.grid>) => Lane[]} */
  function level(rail, cellsAlong) {
    const some = ride.own(rows).filter((it) => it.rail === rail && (it.rms ?? 0) > 0);
    if (!some.length) return [];
    const unit = unitName(data.recordings[some[0].recording].unit);
    const columns = { peak: ["peak", "#a9b6c2"], rms: ["level", charts.colour("navy")] };
    const [low, high] = charts.extent(some.flatMap((it) => [it.rms, it.peak]));
    const steps = high / low > 100 ? [1] : [1, 3];
    const tickvals = Array.from({ length: 16 }, (_, at) =>
      steps.map((it) => it * 10 ** (at - 8)),
    ).flat();
    const range = [Math.log10(low) - 0.05, Math.log10(high) + 0.05];
    const scale = { type: "log", range, tickvals, tickformat: ".1~g", tickfont: { size: 11 } };
    return [
      lanes.title("", listing("level (dark) and peak (light)", unit)),
      lines(some, columns, cellsAlong, scale),
    ];
  }

  /** @type {(some: ProfileRow[], band: string) => number} */
  function median(some, band) {
    const values = some.flatMap((it) => it[band] ?? []).sort((a, b) => a - b);
    return values[values.length >> 1];
  }

  /** @type {(some: ProfileRow[], rail: string, cellsAlong: ReturnType<typeof lanes.grid>) => Lane[]} */
  function railLanes(some, rail, cellsAlong) {
    /** @param {string} column */
    const isKnown = (column) => some.some((it) => (it[column] ?? null) !== null);
    const [heard, felt] = [
      bands.filter(isKnown),
      Object.entries(COMFORT).filter(([it]) => isKnown(it)),
    ];
    const z = heard.map((band) => cellsAlong.highest(parts(some, band, -median(some, band))));
    const name = ride.laneName(rail);
    const comfort = lines(some, Object.fromEntries(felt), cellsAlong, {
      rangemode: "tozero",
      nticks: 4,
    });
    return [
      ...(heard.length
        ? [lanes.title(name, "level by band"), lanes.ofLevels(cellsAlong, z, heard.map(bandName))]
        : []),
      ...(felt.length ? [lanes.title(name, "comfort, m/s²"), comfort] : []),
    ];
  }

  function draw() {
    const LEFT = 84;
    const recording = state.recording === "all" ? (view.open?.recording ?? 0) : state.recording;
    const byRail = grouped(
      rows.filter((it) => it.recording === recording),
      (it) => it.rail ?? "",
    );
    byId("profile-section").hidden = false;
    const axis = ride.axis(node);
    const cellsAlong = lanes.grid(axis.range, lanes.plotWidth(node, LEFT));
    const all = distinct(byRail.keys()).flatMap((rail) =>
      railLanes(byRail.get(rail) ?? [], rail, cellsAlong),
    );
    byId("profile-section").hidden = !all.length;
    if (!all.length) return;
    const open = view.open?.recording === recording ? ride.place(view.open) : null;
    lanes.draw(node, all, { ...axis, left: LEFT, shapes: lanes.shade(open) });
    const felt = Object.entries(COMFORT).filter(([column]) => column in data.profile);
    byId("profile-legend").replaceChildren(
      ...lanes.levelKey("not measured"),
      ...felt.map(([, [name, colour]]) => lanes.swatch(colour, `comfort, ${name}`)),
    );
    byId("profile-note").textContent = sentences(
      severalRecordings && `${data.sources[recording].name}.`,
      "Each band is shown against its own median in this recording.",
      felt.length && "Comfort is weighted as in EN 12299; lower is better.",
      open && "Dots outline the open finding.",
    );
  }

  if (rows.length) charts.redraws(draw);
  return { level };
})();
