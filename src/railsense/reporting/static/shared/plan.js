// The route from above, north up, drawn from the recordings' own positions.
"use strict";

(() => {
  const PAPER_HEIGHT = 240;
  const LEAST_DEGREES = 0.0005;
  const MARGIN = { l: 58, r: 8, t: 4, b: 24 };
  const node = byId("plan");
  /** @typedef {{latitude: number, longitude: number}} Located */
  /** @type {<T extends {latitude: Maybe}>(it: T) => it is T & Located} */
  const isLocated = (it) => it.latitude !== null;
  const everything = [...course, ...items].filter(isLocated);
  byId("plan-section").hidden = !everything.length;
  if (!everything.length) return;

  const route = {
    x: broken(course).map((it) => it?.longitude),
    y: broken(course).map((it) => it?.latitude),
    mode: "lines",
    line: { color: "#9aa7b3", width: 2.5 },
    hoverinfo: "skip",
  };

  /** @param {number[]} values */
  function padded(values) {
    const [low, high] = charts.extent(values);
    return charts.about((low + high) / 2, (high - low) * 1.16 + 2 * LEAST_DEGREES);
  }

  const whole = {
    x: padded(everything.map((it) => it.longitude)),
    y: padded(everything.map((it) => it.latitude)),
  };
  const scaleratio = 1 / Math.cos(((whole.y[0] + whole.y[1]) / 2) * (Math.PI / 180));
  /** @param {Extent} extent */
  const span = ([low, high]) => high - low;
  /** @type {(it: Located, area: typeof whole) => boolean} */
  const isIn = (it, { x, y }) => charts.holds(it.longitude, x) && charts.holds(it.latitude, y);
  /** @type {(it: Located, area: typeof whole, factor?: number) => typeof whole} */
  const around = (it, { x, y }, factor = 1) => ({
    x: charts.about(it.longitude, span(x) / factor),
    y: charts.about(it.latitude, span(y) / factor),
  });

  /** @param {typeof whole} area Return the point of the route that is nearest to its middle. */
  function nearest({ x, y }) {
    /** @param {Located} it */
    const away = (it) =>
      Math.hypot(
        it.longitude - x[0] - span(x) / 2,
        (it.latitude - y[0] - span(y) / 2) * scaleratio,
      );
    return everything.reduce((best, it) => (away(it) < away(best) ? it : best));
  }

  /** @param {typeof whole | null} area One that holds no track moves to the nearest. */
  function zoom(area) {
    const isBlank = area && !everything.some((it) => isIn(it, area));
    update({ area: isBlank ? around(nearest(area), area) : area });
  }

  /** @param {number} factor */
  function magnify(factor) {
    const [area, open] = [state.area ?? whole, view.open];
    if (factor > 1 && Math.max(span(area.x), span(area.y)) < LEAST_DEGREES) return;
    const next = around(
      open && isLocated(open) && isIn(open, area) ? open : nearest(area),
      area,
      factor,
    );
    zoom(span(next.x) > 0.99 * span(whole.x) && span(next.y) > 0.99 * span(whole.y) ? null : next);
  }

  function draw() {
    const height = state.paper ? PAPER_HEIGHT : node.clientHeight;
    const asked = state.area ?? whole;
    // The plan keeps its shape, so one of the two ranges widens to fill the chart.
    const [wide, high] = [charts.width(node) - MARGIN.l - MARGIN.r, height - MARGIN.t - MARGIN.b];
    const pixels = Math.min(wide / span(asked.x), high / span(asked.y) / scaleratio);
    const x = charts.about(asked.x[0] + span(asked.x) / 2, wide / pixels);
    const y = charts.about(asked.y[0] + span(asked.y) / 2, high / pixels / scaleratio);
    const located = view.listed.filter(isLocated);
    const inView = located.filter((it) => isIn(it, { x, y }));
    const drawn = charts.apart(inView, (it) => [
      it.longitude * pixels,
      it.latitude * pixels * scaleratio,
    ]);
    const unlocated = view.listed.length - located.length;
    byId("plan-note").textContent = sentences(
      "North is up.",
      unlocated && `No position for ${counted(unlocated, page.noun)}.`,
      charts.hiddenNote(inView.length - drawn.length),
    );
    const degrees = { ticksuffix: "°", nticks: 4, exponentformat: "none" };
    const xaxis = charts.axis({ range: x, ...degrees });
    const yaxis = charts.axis({ range: y, ...degrees });
    const markers = charts.markers(
      drawn,
      (it) => it.longitude,
      (it) => it.latitude,
    );
    charts.draw(node, [route, ...markers], { height, margin: MARGIN, xaxis, yaxis }, zoom);
  }

  byId("plan-in").onclick = () => magnify(3);
  byId("plan-out").onclick = () => magnify(1 / 3);
  byId("plan-reset").onclick = () => zoom(null);
  follows((it) => {
    if (state.area && isLocated(it) && !isIn(it, state.area)) state.area = around(it, state.area);
  });
  charts.redraws(draw);
})();
