// The selected finding's spectrogram and sound, beside normal track's.
"use strict";

(() => {
  const RANGE_DB = 60;
  const { clips, pairs, times_s, edges_hz, step_db, shift_hz } = report.excerpts;
  const player = byId("player");
  const pair = () => pairs[view.selected?.index];
  const shown = () => [pair().finding, pair().normal].filter(Boolean).map((key) => clips[key]);

  function heatmap(clip, at) {
    const levels = Array.from(
      atob(clip.levels),
      (steps) => clip.top_db - steps.charCodeAt(0) * step_db,
    );
    const z = edges_hz
      .slice(1)
      .map((_, band) => levels.slice(band * times_s.length, (band + 1) * times_s.length));
    return {
      type: "heatmap",
      x: times_s,
      y: edges_hz,
      z,
      xaxis: at ? "x2" : "x",
      coloraxis: "coloraxis",
      hovertemplate: "%{x:.2f} s, %{y:.0f} Hz: %{z:.0f} dB<extra></extra>",
    };
  }

  function layout(both) {
    const cmax = Math.max(...both.map((clip) => clip.top_db));
    const domains =
      both.length > 1
        ? [
            [0, 0.485],
            [0.515, 1],
          ]
        : [[0, 1]];
    const ticked = { fixedrange: true, showgrid: false, ticks: "outside", ticklen: 3 };
    const [xaxis, xaxis2] = domains.map((domain) =>
      charts.axis({ domain, nticks: 6, tickangle: 0, title: charts.title("time, s"), ...ticked }),
    );
    const above = {
      xref: "paper",
      yref: "paper",
      y: 1,
      xanchor: "left",
      yanchor: "bottom",
      showarrow: false,
    };
    const tickvals = [0.1, 1, 10, 100, 1e3, 1e4].flatMap((decade) => [decade, 3 * decade]);
    return {
      height: 270,
      margin: { l: 48, r: 50, t: 20, b: 46 },
      xaxis,
      ...(xaxis2 && { xaxis2 }),
      yaxis: charts.axis({
        type: "log",
        title: charts.title("frequency, Hz"),
        ...ticked,
        tickvals,
        ticktext: tickvals.map((hz) => (hz < 1000 ? `${+hz.toFixed(1)}` : `${hz / 1000}k`)),
      }),
      coloraxis: {
        colorscale: "Viridis",
        cmin: cmax - RANGE_DB,
        cmax,
        colorbar: { thickness: 10, outlinewidth: 0, xpad: 2, ypad: 0, title: { text: "dB" } },
      },
      annotations: domains.map(([x], at) => ({
        text: at ? "<b>normal track</b>" : "<b>finding</b>",
        x,
        ...above,
      })),
    };
  }

  function draw() {
    byId("excerpt").hidden = !pair();
    byId("no-excerpt").hidden = Boolean(pair());
    if (!pair()) return;
    const [finding, normal] = shown();
    charts.draw(byId("spectrograms"), shown().map(heatmap), layout(shown()));
    byId("play-normal").disabled = !normal;
    byId("excerpt-note").textContent = sentences(
      normal
        ? "Its loudest window, on one scale with normal track."
        : "Its loudest window. No window of this scan was normal.",
      normal && normal.recording !== finding.recording && `That is from ${normal.recording}.`,
      pair().axis && `The channel is ${pair().axis}, which stands out most.`,
      shift_hz &&
        `To make it audible, ${shift_hz} Hz is added to every frequency; timing is unchanged.`,
    );
  }

  /** Each clip is stored at full scale, so the volume restores the difference between the two. */
  function play(at) {
    const clip = pair() && shown()[at];
    if (!clip) return;
    player.src = clip.sound;
    player.volume = clip.peak / Math.max(...shown().map((it) => it.peak));
    player.play().catch((error) => {
      if (error.name !== "AbortError") throw error; // That only says that another clip took over.
    });
  }

  byId("play-finding").onclick = () => play(0);
  byId("play-normal").onclick = () => play(1);
  whenever(["select", "layout"], draw);
  whenever(["select"], () => player.pause());
  draw();
})();
