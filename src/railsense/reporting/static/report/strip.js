// One recording along the track: for each rail its findings over a band of coverage, then speed.
"use strict";

(() => {
  const HEIGHTS = { title: 20, findings: 78, band: 9, gap: 6, speed: 46, axis: 40 };
  const BAND_CELLS = 500;
  const ASSESSED = "#bfe0cb";
  const NOT_ASSESSED = "#4d5762";
  const [node, picker, axisPicker] = ["strip", "strip-recording", "strip-axis"].map(byId);
  const bySeverity = findings.some((it) => it.severity_db !== null);
  const height = (finding) => (bySeverity ? finding.severity_db : finding.confidence);
  let zoomed = null;

  const own = (rows) => rows.filter((row) => row.recording === picker.selectedIndex);
  const byChainage = () => axisPicker.value === "m";
  const scaled = (value) => (value !== null && byChainage() ? value / 1000 : value);
  const from = (row) => scaled(row[`start_${axisPicker.value}`]);
  const to = (row) => scaled(row[`end_${axisPicker.value}`]);
  const centre = (row) => (from(row) + to(row)) / 2;
  const within = ([low, high]) => (row) => from(row) !== null && to(row) >= low && from(row) <= high;

  function wholeRun() {
    const [low, high] = charts.extent([...own(stretches), ...own(findings)].flatMap((it) => [from(it), to(it)]));
    return low < high ? [low, high] : [0, 1];
  }

  /** A cell that touches anything unassessed shows it, however short that is. */
  function band(rail, [low, high], yaxis) {
    const dx = (high - low) / BAND_CELLS;
    const cellAt = (x) => Math.min(BAND_CELLS - 1, Math.max(0, Math.floor((x - low) / dx)));
    const z = Array(BAND_CELLS).fill(null);
    const text = Array(BAND_CELLS).fill("");
    const parts = own(stretches).filter((it) => it.rail === rail).filter(within([low, high]));
    for (const part of parts.sort((one, other) => Boolean(one.reason) - Boolean(other.reason))) {
      const cells = [cellAt(from(part)), cellAt(to(part)) + 1];
      z.fill(part.reason ? 1 : 0, ...cells);
      text.fill(part.reason ? `not assessed: ${charts.plain(part.reason)}` : "assessed", ...cells);
    }
    return {
      type: "heatmap", yaxis, x0: low + dx / 2, dx, z: [z], text: [text], zmin: 0, zmax: 1,
      colorscale: [[0, ASSESSED], [1, NOT_ASSESSED]], showscale: false, hoverinfo: "text", hoverongaps: false,
    };
  }

  function bars(some, yaxis) {
    const color = some.map((it) => styleOf(it.label).colour);
    return {
      type: "bar", yaxis, x: some.map(centre), y: some.map(height), width: some.map((it) => to(it) - from(it)),
      marker: { color, opacity: 0.3, line: { color, width: 1 } }, hoverinfo: "skip",
    };
  }

  function speedLine(yaxis) {
    const points = own(trace);
    return {
      yaxis, x: points.map((it) => scaled(it[`at_${axisPicker.value}`])), y: points.map((it) => it.speed_kmh),
      mode: "lines", line: { color: charts.colour("muted"), width: 1.2 }, hovertemplate: "%{y:.0f} km/h<extra></extra>",
    };
  }

  /** Return the chart's rows from the top: each has a height, and may have a title or traces. */
  function lanes(drawn, range) {
    const [low, high] = charts.extent([0, bySeverity ? 6 : 1, ...own(findings).map(height)]);
    const pad = (high - low) * 0.12;
    const scale = { range: [low && low - pad, high + pad], nticks: 4, zeroline: true, zerolinecolor: "#c5ced6" };
    const rails = distinct([...own(stretches), ...own(findings)].map((it) => it.rail)).flatMap((rail) => {
      const some = drawn.filter((it) => it.rail === rail);
      const name = report.review.rails.includes(rail) ? `${rail} rail` : charts.plain(rail);
      return [
        { size: HEIGHTS.title, title: `<b>${name}</b>  ${bySeverity ? "severity, dB" : "confidence"}` },
        { size: HEIGHTS.findings, scale, traces: (yaxis) => [bars(some, yaxis), ...charts.markers(some, centre, height, { yaxis })] },
        { size: HEIGHTS.band, scale: { visible: false }, traces: (yaxis) => [band(rail, range, yaxis)] },
        { size: HEIGHTS.gap },
      ];
    });
    const speed = [
      { size: HEIGHTS.title, title: "<b>speed</b>  km/h" },
      { size: HEIGHTS.speed, scale: { rangemode: "tozero", nticks: 3 }, traces: (yaxis) => [speedLine(yaxis)] },
    ];
    return own(trace).some((it) => it.speed_kmh !== null) ? [...rails, ...speed] : rails;
  }

  function stack(rows, range) {
    const total = rows.reduce((sum, row) => sum + row.size, 0);
    const title = { text: byChainage() ? "chainage, km" : "time in the recording, s", standoff: 4 };
    const layout = {
      height: total + HEIGHTS.axis, margin: { l: 32, r: 14, t: 0, b: HEIGHTS.axis }, barmode: "overlay", annotations: [],
      xaxis: charts.axis({ range: [...range], title, anchor: "free", position: 0, exponentformat: "none" }),
    };
    const traces = [];
    let [top, axes] = [total, 0];
    for (const row of rows) {
      const domain = [(top - row.size) / total, top / total];
      top -= row.size;
      if (row.title) {
        const place = { xref: "paper", yref: "paper", x: 0, y: domain[0], xanchor: "left", yanchor: "bottom" };
        layout.annotations.push({ text: row.title, showarrow: false, ...place });
      } else if (row.traces) {
        const suffix = ++axes > 1 ? axes : "";
        layout[`yaxis${suffix}`] = charts.axis({ domain, fixedrange: true, ...structuredClone(row.scale) });
        traces.push(...row.traces(`y${suffix}`));
      }
    }
    return [traces, layout];
  }

  function draw() {
    const range = zoomed ?? wholeRun();
    const { drawn, note } = charts.thin(own(view.listed).filter(within(range)));
    charts.draw(node, ...stack(lanes(drawn, range), range));
    const unplaced = byChainage() && own(stretches).some((it) => it.start_m === null);
    const hasRails = own(stretches).some((it) => report.review.rails.includes(it.rail));
    byId("strip-note").textContent = sentences(
      severalRecordings && `${report.recordings[picker.selectedIndex].name}.`,
      hasRails && !axisPicker.hidden && "Rails are named facing increasing chainage.",
      unplaced && "Part of this run has no chainage, and shows only by time.",
      note,
    );
  }

  function zoom(range) {
    zoomed = range;
    draw();
  }

  /** Zoom about the selected finding if that is in view, else about the middle. */
  function magnify(factor) {
    const [[first, last], [low, high]] = [wholeRun(), zoomed ?? wholeRun()];
    const [focus] = own(view.selected ? [view.selected] : []).filter(within([low, high]));
    const span = Math.min((high - low) / factor, last - first);
    const middle = focus ? centre(focus) : (low + high) / 2;
    const start = Math.max(first, Math.min(middle - span / 2, last - span));
    zoom([start, start + span]);
  }

  function showRecording() {
    const [low, high] = charts.extent(own(stretches).flatMap((it) => [it.start_m, it.end_m]));
    axisPicker.hidden = !(low < high);
    axisPicker.value = low < high ? "m" : "s";
    zoomed = null;
  }

  /** Turn to the selected finding's recording, and to a view that holds it. */
  function follow() {
    const finding = view.selected;
    if (finding && finding.recording !== picker.selectedIndex) {
      picker.selectedIndex = finding.recording;
      showRecording();
    }
    if (finding && from(finding) === null) [axisPicker.value, zoomed] = ["s", null];
    if (finding && zoomed && !within(zoomed)(finding)) {
      const half = (zoomed[1] - zoomed[0]) / 2;
      zoomed = [centre(finding) - half, centre(finding) + half];
    }
    draw();
  }

  function showLegend() {
    const entry = (sign, text) => element("span", {}, sign, text);
    const swatch = (colour) => element("span", { className: "swatch", style: `background:${colour}` });
    byId("legend").append(
      ...distinct(findings.map((it) => it.label)).map((label) => entry(symbolOf(label), label)),
      ...(findings.some((it) => it.expected) ? [entry("◇ ", "hollow: expected")] : []),
      entry(swatch(ASSESSED), "assessed"),
      entry(swatch(NOT_ASSESSED), "not assessed"),
    );
  }

  for (const { name } of report.recordings) picker.add(new Option(name));
  picker.onchange = () => {
    showRecording();
    draw();
  };
  axisPicker.onchange = byId("strip-reset").onclick = () => zoom(null);
  byId("strip-in").onclick = () => magnify(3);
  byId("strip-out").onclick = () => magnify(1 / 3);
  whenever(["select"], follow);
  whenever(["filter", "mark", "layout"], draw);
  showLegend();
  showRecording();
  byId("plan-section").hidden = !trace.some((it) => it.latitude !== null);
  follow();
  charts.listen(node, (ranges) => zoom(ranges?.x ?? null));
})();
