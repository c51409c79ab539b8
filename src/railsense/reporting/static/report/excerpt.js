// The open finding's clip, beside one of normal track.
"use strict";

clips.show((finding) => {
  const pair = data.pairs[finding.index];
  if (!pair) {
    const note =
      "This page holds no picture and no sound of it; only the worst findings have them. " +
      "To hear it, open its recording in Audacity and import its track from the folder labels.";
    return { shown: [], note };
  }
  const own = { title: "finding", clip: data.clips[pair.finding], key: /** @type {const} */ ("p") };
  if (pair.normal === null) return { shown: [own], note: "No window of this scan was normal." };
  const text =
    pair.recording === data.sources[finding.recording].name ? "" : `from ${pair.recording}`;
  return {
    shown: [own, { title: "normal track", text, clip: data.clips[pair.normal], key: "n" }],
    note: "",
  };
});
