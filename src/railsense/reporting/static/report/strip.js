// Along the track: for each rail its findings over a band of coverage, then speed.
"use strict";

(() => {
  const HEIGHTS = { title: 24, findings: 78, band: 9, gap: 6, speed: 46, axis: 44 };
  const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
  const [node, picker, axisPicker] = ["strip", "strip-recording", "strip-axis"].map(byId);
  const bySeverity = findings.some((it) => it.severity_db !== null);
  const height = (finding) => (bySeverity ? finding.severity_db : finding.confidence);
  let zoomed = null;

  const showsAll = () => picker.value === "all";
  const own = (rows) => {
    const chosen = Number(picker.value);
    return showsAll() ? rows : rows.filter((row) => row.recording === chosen);
  };
  const byChainage = () => axisPicker.value === "m";
  const scaled = (value) => (value !== null && byChainage() ? value / 1000 : value);
  const from = (row) => scaled(row[`start_${axisPicker.value}`]);
  const to = (row) => scaled(row[`end_${axisPicker.value}`]);
  const centre = (row) => (from(row) + to(row)) / 2;
  const within =
    ([low, high]) =>
    (row) =>
      from(row) !== null && to(row) >= low && from(row) <= high;

  function wholeRun() {
    const [low, high] = charts.extent(
      [...own(stretches), ...own(findings)].flatMap((it) => [from(it), to(it)]),
    );
    return low < high ? [low, high] : [0, 1];
  }

  function band(rail, range, yaxis) {
    const parts = own(stretches)
      .filter((it) => it.rail === rail)
      .filter(within(range));
    const spans = parts.map((it) => ({ from: from(it), to: to(it), reason: it.reason }));
    return { ...coverageBand(spans, range), yaxis };
  }

  function bars(some, yaxis) {
    const color = some.map((it) => styleOf(it.label).colour);
    return {
      type: "bar",
      yaxis,
      x: some.map(centre),
      y: some.map(height),
      width: some.map((it) => to(it) - from(it)),
      marker: { color, opacity: 0.3, line: { color, width: 1 } },
      hoverinfo: "skip",
    };
  }

  function speedLine(yaxis) {
    const points = broken(own(trace));
    const areLone = own(trace).length === distinct(own(trace).map((it) => it.recording)).length;
    return {
      yaxis,
      x: points.map((it) => scaled(it[`at_${axisPicker.value}`])),
      y: points.map((it) => it.speed_kmh),
      mode: areLone ? "markers" : "lines",
      marker: { color: charts.colour("muted"), size: 4 },
      line: { color: charts.colour("muted"), width: 1.2 },
      hovertemplate: "%{y:.0f} km/h<extra></extra>",
    };
  }

  /** Return the chart's rows from the top: each has a height, and may have a title or traces. */
  function lanes(drawn, range) {
    const [low, high] = charts.extent([0, bySeverity ? 6 : 1, ...own(findings).map(height)]);
    const pad = (high - low) * 0.12;
    const scale = {
      range: [low - pad, high + pad],
      nticks: 4,
      zeroline: true,
      zerolinecolor: "#c5ced6",
    };
    const rails = distinct([...own(stretches), ...own(findings)].map((it) => it.rail)).flatMap(
      (rail) => {
        const some = drawn.filter((it) => it.rail === rail);
        const name = report.review.rails.includes(rail) ? `${rail} rail` : charts.plain(rail);
        return [
          {
            size: HEIGHTS.title,
            title: `<b>${name}</b>  ${bySeverity ? "severity, dB" : "confidence"}`,
          },
          {
            size: HEIGHTS.findings,
            scale,
            traces: (yaxis) => [
              bars(some, yaxis),
              ...charts.markers(some, centre, height, { yaxis }),
            ],
          },
          {
            size: HEIGHTS.band,
            scale: { visible: false },
            traces: (yaxis) => [band(rail, range, yaxis)],
          },
          { size: HEIGHTS.gap },
        ];
      },
    );
    const speed = [
      { size: HEIGHTS.title, title: "<b>speed</b>  km/h" },
      {
        size: HEIGHTS.speed,
        scale: { rangemode: "tozero", nticks: 3 },
        traces: (yaxis) => [speedLine(yaxis)],
      },
    ];
    return own(trace).some((it) => it.speed_kmh !== null) ? [...rails, ...speed] : rails;
  }

  /** Write times as the table does. */
  function timeTicks([low, high]) {
    const least = (high - low) / Math.max(3, node.clientWidth / 110);
    const step = TICK_SECONDS.find((it) => it >= least) ?? 3600 * Math.ceil(least / 3600);
    const tickvals = [];
    for (let at = Math.max(0, Math.ceil(low / step)); at * step <= high; at++)
      tickvals.push(at * step);
    return { tickvals, ticktext: tickvals.map((it) => clock(it).replace(/\.0$/, "")) };
  }

  function stack(rows, range) {
    const total = rows.reduce((sum, row) => sum + row.size, 0);
    const title = charts.title(byChainage() ? "chainage, km" : "time in the recording");
    const ticks = {
      ticks: "outside",
      tickcolor: "#c5ced6",
      ...(byChainage() ? { exponentformat: "none" } : timeTicks(range)),
    };
    const layout = {
      height: total + HEIGHTS.axis,
      margin: { l: 32, r: 14, t: 0, b: HEIGHTS.axis },
      barmode: "overlay",
      annotations: [],
      xaxis: charts.axis({ range: [...range], title, anchor: "free", position: 0, ...ticks }),
    };
    const traces = [];
    let [top, axes] = [total, 0];
    for (const row of rows) {
      const domain = [(top - row.size) / total, top / total];
      top -= row.size;
      if (row.title) {
        const place = {
          xref: "paper",
          yref: "paper",
          x: 0,
          y: domain[0],
          xanchor: "left",
          yanchor: "bottom",
        };
        layout.annotations.push({ text: row.title, showarrow: false, ...place });
      } else if (row.traces) {
        const suffix = ++axes > 1 ? axes : "";
        layout[`yaxis${suffix}`] = charts.axis({
          domain,
          fixedrange: true,
          ...structuredClone(row.scale),
        });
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
      severalRecordings && `${picker.selectedOptions[0].text}.`,
      hasRails &&
        (byChainage() || !axisPicker.hidden) &&
        "Rails are named facing increasing chainage.",
      unplaced && "What has no chainage shows only by time, in its recording.",
      note,
    );
  }

  function zoom(range) {
    zoomed = range;
    draw();
  }

  function magnify(factor) {
    const [first, last] = wholeRun();
    const [placed] = own(view.selected ? [view.selected] : []).filter(within([first, last]));
    const [low, high] = charts.magnified(
      zoomed ?? [first, last],
      factor,
      placed ? centre(placed) : null,
    );
    zoom(high - low < last - first ? [low, high] : null);
  }

  function showRecording() {
    const [low, high] = charts.extent(own(stretches).flatMap((it) => [it.start_m, it.end_m]));
    axisPicker.hidden = showsAll() || !(low < high);
    axisPicker.value = showsAll() || low < high ? "m" : "s";
    zoomed = null;
  }

  /** Turn to the selected finding's recording, and to a view that holds it. */
  function follow() {
    const finding = view.selected;
    if (finding && (showsAll() ? finding.start_m === null : !own([finding]).length)) {
      picker.value = finding.recording;
      showRecording();
    }
    if (finding && from(finding) === null) [axisPicker.value, zoomed] = ["s", null];
    if (finding && zoomed && !within(zoomed)(finding)) {
      const half = (zoomed[1] - zoomed[0]) / 2;
      zoomed = [centre(finding) - half, centre(finding) + half];
    }
  }

  function showLegend() {
    const entry = (sign, text) => element("span", {}, sign, text);
    const swatch = (colour) =>
      element("span", { className: "swatch", style: `background:${colour}` });
    byId("legend").append(
      ...distinct(findings.map((it) => it.label)).map((label) => entry(symbolOf(label), label)),
      ...(findings.some((it) => it.expected) ? [entry("◇ ", "hollow: expected")] : []),
      ...Object.entries(BAND_SHADES).map(([name, shade]) => entry(swatch(shade), name)),
    );
  }

  if (report.one_line) picker.add(new Option("All recordings", "all"));
  report.recordings.forEach(({ name }, at) => picker.add(new Option(name, at)));
  picker.onchange = () => {
    showRecording();
    draw();
  };
  axisPicker.onchange = byId("strip-reset").onclick = () => zoom(null);
  byId("strip-in").onclick = () => magnify(3);
  byId("strip-out").onclick = () => magnify(1 / 3);
  whenever(["select"], follow);
  charts.redrawOn(["select", "filter", "mark"], draw);
  showLegend();
  showRecording();
  follow();
  draw();
  charts.listen(node, (ranges) => zoom(ranges?.x ?? null));
})();
