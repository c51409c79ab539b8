// The route from above, north up, drawn from the recordings' own positions.
"use strict";

(() => {
  const PAPER_HEIGHT = 260;
  const LEAST_DEGREES = 0.001;
  const node = byId("plan");
  if (byId("plan-section").hidden) return;
  let zoomed = null;

  const points = broken(trace);
  const route = {
    x: points.map((it) => it.longitude),
    y: points.map((it) => it.latitude),
    mode: "lines",
    line: { color: "#9aa7b3", width: 2.5 },
    hoverinfo: "skip",
  };

  function padded(values) {
    const [low, high] = charts.extent(values);
    const pad = Math.max((high - low) * 0.08, LEAST_DEGREES / 2);
    return [low - pad, high + pad];
  }

  const whole = {
    x: padded([...route.x, ...findings.map((it) => it.longitude)]),
    y: padded([...route.y, ...findings.map((it) => it.latitude)]),
  };
  const scaleratio = 1 / Math.cos(((whole.y[0] + whole.y[1]) / 2) * (Math.PI / 180));
  const between = (value, [low, high]) => value >= low && value <= high;

  function draw() {
    const { x, y } = zoomed ?? whole;
    const located = view.listed.filter((it) => it.latitude !== null);
    const { drawn, note } = charts.thin(
      located.filter((it) => between(it.longitude, x) && between(it.latitude, y)),
    );
    const unlocated = view.listed.length - located.length;
    byId("plan-note").textContent = sentences(
      "North is up.",
      unlocated && `No position for ${counted(unlocated, "finding")}.`,
      note,
    );
    const degrees = { ticksuffix: "°", nticks: 4, exponentformat: "none" };
    charts.draw(
      node,
      [
        route,
        ...charts.markers(
          drawn,
          (it) => it.longitude,
          (it) => it.latitude,
        ),
      ],
      {
        height: charts.isOnPaper() ? PAPER_HEIGHT : node.clientHeight,
        margin: { l: 58, r: 8, t: 4, b: 24 },
        xaxis: charts.axis({ range: [...x], ...degrees }),
        yaxis: charts.axis({ range: [...y], scaleanchor: "x", scaleratio, ...degrees }),
      },
    );
  }

  function zoom(ranges) {
    zoomed = ranges;
    draw();
  }

  function magnify(factor) {
    const { x, y } = zoomed ?? whole;
    const { longitude, latitude } = view.selected ?? {};
    zoom({ x: charts.magnified(x, factor, longitude), y: charts.magnified(y, factor, latitude) });
  }

  byId("plan-in").onclick = () => magnify(3);
  byId("plan-out").onclick = () => magnify(1 / 3);
  byId("plan-reset").onclick = () => zoom(null);
  charts.redrawOn(["select", "filter", "mark"], draw);
  draw();
  charts.listen(node, zoom);
})();
