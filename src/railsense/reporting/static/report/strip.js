// Along the track: for each rail its findings over a band of coverage and its level; then speed.
"use strict";

(() => {
  const node = byId("strip");
  const bySeverity = anyHas("severity_db");
  /** @param {Finding} it */
  const height = (it) => (bySeverity ? (it.severity_db ?? 0) : it.confidence);
  /** @param {Item} it */
  const placeOf = (it) => (ride.own([it]).length ? ride.place(it) : null);

  /** @returns {Lane[]} */
  function speed() {
    const points = ride.own(course);
    if (points.every((it) => it.speed_kmh === null)) return [];
    const color = charts.colour("muted");
    const line = {
      x: broken(points).map(
        (it) => it && (state.axis === "s" ? it.at_s : it.at_m && it.at_m / 1000),
      ),
      y: broken(points).map((it) => it?.speed_kmh),
      mode:
        points.length === distinct(points.map((it) => it.recording)).length ? "markers" : "lines",
      marker: { color, size: 4 },
      line: { color, width: 1.2 },
      hovertemplate: "%{y:.0f} km/h<extra></extra>",
    };
    const scale = { rangemode: "tozero", nticks: 3 };
    return [
      lanes.title("speed", "km/h"),
      { size: 46, scale, traces: (yaxis) => [{ ...line, yaxis }] },
    ];
  }

  function draw() {
    const [axis, pixels] = [ride.axis(node), lanes.plotWidth(node)];
    const cellsAlong = lanes.grid(axis.range, pixels);
    const listed = ride.own(/** @type {Finding[]} */ (view.listed));
    const inView = listed.filter((it) => lanes.within(ride.place(it), axis.range));
    const how = {
      height,
      place: /** @type {(it: Finding) => Stretch} */ (ride.place),
      heights: charts.extent([0, bySeverity ? 6 : 1, ...ride.own(findings).map(height)]),
    };
    let hidden = 0;
    const rows = ride.rails().flatMap((rail) => {
      const lane = lanes.ofItems(
        inView.filter((it) => laneOf(it) === rail),
        how,
        { ...axis, pixels },
      );
      hidden += lane.hidden;
      const title = lanes.title(ride.laneName(rail), bySeverity ? "severity, dB" : "confidence");
      return [
        title,
        lane,
        ride.band(rail, cellsAlong),
        ...profile.level(rail, cellsAlong),
        { size: 6 },
      ];
    });
    lanes.draw(node, [...rows, ...speed()], axis);
    byId("legend").replaceChildren(...lanes.markerKey(listed), ...ride.bandKey());
    const elsewhere = view.listed.length - listed.length;
    byId("strip-note").textContent = sentences(
      severalRecordings && `${control("strip-recording").selectedOptions[0].text}.`,
      elsewhere &&
        `Other recordings have ${listed.length ? `${count(elsewhere)} more of the` : "all the"} listed findings.`,
      findings.some((it) => isRail(it.rail)) && "Rails are named facing increasing chainage.",
      ride.hasUnplaced() && "What has no chainage shows only by time, in its recording.",
      charts.hiddenNote(hidden),
    );
  }

  /** @type {(recording: number | "all") => Partial<State>} */
  const turnedTo = (recording) => ({
    recording,
    axis: ride.hasChainage(recording) ? "m" : "s",
    along: null,
  });

  /** @type {[string, string][]} */
  const choices = data.sources.map(({ name }, at) => [`${at}`, name]);
  if (data.one_line) choices.unshift(["all", "All recordings"]);
  Object.assign(state, turnedTo(data.one_line ? "all" : (findings[0]?.recording ?? 0)));

  control("strip-recording").onchange = () => {
    const { value } = control("strip-recording");
    const first = view.listed.find(
      (it) => `${it.recording}` === value && `${view.open?.recording}` !== value,
    );
    update({
      ...turnedTo(value === "all" ? value : Number(value)),
      ...(first && { open: first.index }),
    });
  };
  control("strip-axis").onchange = () =>
    update({ axis: control("strip-axis").value === "m" ? "m" : "s", along: null });
  // Opening a finding turns the chart to it. A filter never does.
  follows((it, isChosen) => {
    if (!isChosen || placeOf(it)) return;
    if (state.recording !== it.recording) Object.assign(state, turnedTo(it.recording));
    if (!placeOf(it)) Object.assign(state, { axis: "s", along: null });
  });
  lanes.zoomable(ride.whole, placeOf);
  draws(() => {
    offer("strip-recording", choices, `${state.recording}`);
    control("strip-axis").value = state.axis;
    control("strip-axis").hidden = state.recording === "all" || !ride.hasChainage(state.recording);
  });
  charts.redraws(draw);
})();
