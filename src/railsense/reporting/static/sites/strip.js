// Along the line: for each rail its sites, over a map of level by place and date.
"use strict";

(() => {
  const PX_PER_LETTER = 6.5;
  const node = byId("strip");
  const { levels, has_chainage } = data;
  const left = 16 + PX_PER_LETTER * Math.max(...data.passes.map((_, at) => passName(at).length));
  /** @param {Stretch} it */
  const inKm = (it) => ({ from: it.from / 1000, to: it.to / 1000 });
  /** @param {Item} it */
  const place = (it) => inKm(/** @type {Site} */ (it));
  /** @param {Site} it */
  const height = (it) => it.severity_db ?? it.change_db ?? 0;
  const heights = charts.extent([0, 6, ...sites.map(height)]);
  const whole = charts.extent([levels, ...sites].map(inKm).flatMap((it) => [it.from, it.to]));

  /** @param {string} encoded One pass along one rail. */
  function steps(encoded) {
    const [bytes, { from, to }] = [bytesOf(encoded), inKm(levels)];
    const step = (to - from) / bytes.length;
    return Array.from(bytes, (byte, at) => ({
      from: from + at * step,
      to: from + (at + 1) * step,
      value: byte ? (byte - 128) * levels.step_db : null,
    }));
  }

  /** The latest pass is at the top, next to the sites. */
  const maps = new Map(Object.entries(levels.rails).map(([rail, rows]) => [rail, rows.map(steps)]));

  /** @type {(range: Extent, pixels: number) => Lane[]} As many names of stops as have room. */
  function stopNames(range, pixels) {
    let free = -Infinity;
    const named = data.stops.filter(([name, at]) => {
      const [x, half] = [
        ((at / 1000 - range[0]) * pixels) / (range[1] - range[0]),
        (name.length * PX_PER_LETTER) / 2,
      ];
      const fits = charts.holds(at / 1000, range) && x - half > free;
      if (fits) free = x + half + PX_PER_LETTER;
      return fits;
    });
    const [x, y] = [named.map(([, at]) => at / 1000), named.map(() => 0)];
    const textposition = x.map((it) => {
      const share = (it - range[0]) / (range[1] - range[0]);
      return share > 1 - 50 / pixels ? "middle left" : "middle center";
    });
    const names = {
      x,
      y,
      textposition,
      text: named.map(([name]) => charts.plain(name)),
      mode: "text",
    };
    const looks = { hoverinfo: "skip", cliponaxis: false, textfont: { size: 11 } };
    const lane = { size: 22, scale: { visible: false } };
    return named.length ? [{ ...lane, traces: (yaxis) => [{ ...names, ...looks, yaxis }] }] : [];
  }

  const stopLines = data.stops.map(([, at]) => ({
    ...{ type: "line", x0: at / 1000, x1: at / 1000, yref: "paper", y0: 0, y1: 0.95 },
    ...{ layer: "below", line: { color: "#c5ced6", width: 1 } },
  }));

  function draw() {
    const [range, pixels] = [state.along ?? whole, lanes.plotWidth(node, left)];
    const cellsAlong = lanes.grid(range, pixels);
    const inView = /** @type {Site[]} */ (view.listed).filter((it) =>
      lanes.within(place(it), range),
    );
    let hidden = 0;
    const rows = distinct([...maps.keys(), ...sites.map((it) => it.rail)]).flatMap((rail) => {
      const room = { range, pixels, named: (/** @type {Site} */ it) => it.site };
      const lane = lanes.ofItems(
        inView.filter((it) => it.rail === rail),
        { place, height, heights },
        room,
      );
      hidden += lane.hidden;
      const map = maps.get(rail) ?? [];
      const names = map.map((_, at) => passName(data.passes.length - map.length + at));
      return present([
        lanes.title(isRail(rail) ? `${rail} rail` : rail, "severity, dB"),
        lane,
        map.length > 0 && lanes.ofLevels(cellsAlong, map.map(cellsAlong.highest), names),
        { size: 6 },
      ]);
    });
    const name = has_chainage ? "chainage, km" : "along the line; no distances are known";
    const ticks = has_chainage ? {} : { showticklabels: false, ticks: "", showgrid: false };
    lanes.draw(node, [...stopNames(range, pixels), ...rows], {
      range,
      name,
      ticks,
      left,
      shapes: stopLines,
    });
    byId("legend").replaceChildren(
      ...lanes.markerKey(view.listed),
      ...lanes.levelKey("not assessed"),
    );
    byId("strip-note").textContent = sentences(
      "Each row is one pass, the latest on top: its level against its ordinary track.",
      sites.some((it) => isRail(it.rail)) && "Rails are named facing increasing chainage.",
      charts.hiddenNote(hidden),
    );
  }

  lanes.zoomable(() => whole, place);
  charts.redraws(draw);
})();
