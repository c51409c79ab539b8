// Clips side by side, on common scales: each as an outline, a spectrogram and a sound.
"use strict";

const clips = (() => {
  const RANGE_DB = 50;
  const [ROWS, OUTLINE_WIDTH, OUTLINE_HEIGHT] = [160, 512, 112];
  /** From faint to strong. */
  const SHADES = [
    [68, 1, 84],
    [59, 82, 139],
    [33, 145, 140],
    [94, 201, 98],
    [253, 231, 37],
  ];
  const player = /** @type {HTMLAudioElement} */ (byId("player"));
  /** @typedef {{top_db: number, peak: number, hz: Extent}} Scale */
  /** @typedef {{title: string, text?: string, clip?: Clip, key?: "p" | "n"}} Shown */

  /** @param {number} share */
  function shade(share) {
    const at = Math.min(Math.max(share, 0), 0.999) * (SHADES.length - 1);
    const [low, high] = SHADES.slice(Math.floor(at));
    return [...low.map((it, channel) => it + (high[channel] - it) * (at % 1)), 255];
  }

  /** @type {(clip: Clip, scale: Scale) => HTMLElement} */
  function spectrogram(clip, { top_db, hz: [lowest, highest] }) {
    const levels = bytesOf(clip.levels);
    const frames = levels.length / (clip.edges_hz.length - 1);
    const picture = new ImageData(frames, ROWS);
    for (let row = 0; row < ROWS; row++) {
      const hz = highest * (lowest / highest) ** ((row + 0.5) / ROWS);
      const band = clip.edges_hz.findIndex((edge) => edge > hz) - 1;
      for (let frame = 0; frame < frames && band >= 0; frame++) {
        const level = clip.top_db - levels[band * frames + frame] * clip.step_db;
        picture.data.set(shade(1 + (level - top_db) / RANGE_DB), 4 * (row * frames + frame));
      }
    }
    const canvas = element("canvas", { width: frames, height: ROWS });
    canvas.getContext("2d")?.putImageData(picture, 0, 0);
    /** @param {number} hz */
    const height = (hz) => Math.log(hz / lowest) / Math.log(highest / lowest);
    const steps = highest / lowest > 300 ? [1] : [1, 3];
    const ticks = [1, 10, 100, 1e3, 1e4]
      .flatMap((decade) => steps.map((it) => it * decade))
      .filter((hz) => height(hz) > 0.05 && height(hz) < 0.96)
      .map((hz) =>
        element(
          "span",
          { style: `bottom:${100 * height(hz)}%` },
          hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`,
        ),
      );
    return element("div", { className: "spectrogram" }, canvas, ...ticks);
  }

  /** @type {(clip: Clip, scale: Scale) => HTMLElement} */
  function outline(clip, { peak }) {
    const canvas = element("canvas", {
      width: OUTLINE_WIDTH,
      height: OUTLINE_HEIGHT,
      className: "outline",
    });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const values = bytesOf(clip.outline);
    values.forEach((value, at) => {
      const share = ((value / 127 - 1) * clip.peak) / peak;
      pen.lineTo(
        (OUTLINE_WIDTH * (at >> 1)) / (values.length / 2 - 1),
        (OUTLINE_HEIGHT / 2) * (1 - share),
      );
    });
    Object.assign(pen, { strokeStyle: charts.colour("navy"), lineWidth: 2, lineJoin: "round" });
    pen.stroke();
    return canvas;
  }

  /** @type {(clip: Clip, scale: Scale) => void} Each is stored at full scale. */
  function play(clip, { peak }) {
    player.src = clip.sound;
    player.volume = clip.peak / peak;
    player.play().catch((error) => {
      if (error.name !== "AbortError") throw error; // That only says that another clip took over.
    });
  }

  /** @type {(shown: Shown, scale: Scale) => HTMLElement} */
  function figure({ title, text, clip, key }, scale) {
    const caption = element("figcaption", {}, element("strong", {}, title), " ", text);
    if (!clip) return element("figure", { className: "empty" }, caption);
    const picture = { role: "img", ariaLabel: `Signal and spectrogram: ${title}` };
    const button = element(
      "button",
      { onclick: () => play(clip, scale), ariaLabel: `Play ${title}`, className: "screen-only" },
      "Play ",
      key && element("kbd", {}, key.toUpperCase()),
    );
    if (key) button.id = key === "p" ? "play-finding" : "play-normal";
    const facts = `${clip.axis}, ${clip.seconds} s, peak ${amount(clip.peak, clip.unit)}`;
    return element(
      "figure",
      {},
      caption,
      element("div", picture, outline(clip, scale), spectrogram(clip, scale)),
      element("div", { className: "under" }, button, element("span", { className: "note" }, facts)),
    );
  }

  /** @param {(item: Item) => {shown: Shown[], note: string}} choose What to show for an item. */
  function show(choose) {
    /** @type {Item | undefined} */
    let drawn;
    draws(() => {
      if (view.open === drawn) return;
      drawn = view.open;
      player.pause();
      const { shown, note } = drawn ? choose(drawn) : { shown: [], note: "" };
      const all = present(shown.map((it) => it.clip));
      const scale = {
        top_db: Math.max(...all.map((it) => it.top_db)),
        peak: Math.max(...all.map((it) => it.peak)),
        hz: charts.extent(all.flatMap((it) => it.edges_hz)),
      };
      const shift_hz = Math.max(...all.map((it) => it.shift_hz));
      byId("clips").replaceChildren(...shown.map((it) => figure(it, scale)));
      byId("excerpt-note").textContent = sentences(
        note,
        all.length && `The pictures share their scales, from dark to yellow over ${RANGE_DB} dB.`,
        shift_hz > 0 && `To make it audible, ${shift_hz} Hz is added to every frequency.`,
      );
    });
  }

  return { show };
})();
