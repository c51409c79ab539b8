// The review as a manifest that `railsense train` reads.
"use strict";

(() => {
  const { review, recordings } = report;
  const HEADER = ["file", "label", "run", "start_s", "end_s", "channel", "source"];
  const formula = new RegExp(`^(?:${review.formula})`);
  const samples = toRows(review.normal_samples);
  const hasFile = (finding) => recordings[finding.recording].path !== null;
  const isRejected = (finding) => marks.status(finding) === "rejected";
  const reviewed = () => findings.filter((finding) => marks.labelOf(finding) !== undefined);
  const railOf = (span) => (review.rails.includes(span.channel) ? span.channel : "");

  /** An empty run is the file, or the run that other DATA puts it in: a name here could split it. */
  function row(span, label, source) {
    return [
      recordings[span.recording].path,
      label,
      "",
      span.start_s,
      span.end_s,
      railOf(span),
      source,
    ];
  }

  /** Return the parts of a rejected finding that no other finding claims: only they are normal. */
  function unclaimed(rejected) {
    let parts = [rejected];
    for (const other of findings) {
      const overlaps = other.start_s < rejected.end_s && other.end_s > rejected.start_s;
      const sameRail = other.recording === rejected.recording && railOf(other) === railOf(rejected);
      if (!overlaps || !sameRail || isRejected(other)) continue;
      parts = parts
        .flatMap((part) => [
          { ...part, end_s: Math.min(part.end_s, other.start_s) },
          { ...part, start_s: Math.max(part.start_s, other.end_s) },
        ])
        .filter((part) => part.end_s - part.start_s > 0.99 * review.window_s);
    }
    return parts;
  }

  function rows() {
    const marked = reviewed()
      .filter(hasFile)
      .flatMap((finding) => {
        const spans = isRejected(finding) ? unclaimed(finding) : [finding];
        return spans.map((span) => row(span, marks.labelOf(finding), marks.status(finding)));
      });
    return [...marked, ...samples.map((span) => row(span, review.normal, "model-labelled"))];
  }

  /** Quote text, with an apostrophe before any that a spreadsheet would run. */
  function cell(value) {
    if (typeof value === "number") return value;
    const text = formula.test(value) ? `'${value}` : value;
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  function download() {
    const lines = new Set([HEADER, ...rows()].map((cells) => `${cells.map(cell).join(",")}\r\n`));
    // Without the byte order mark, Excel misreads UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    element("a", { href, download: review.file_name }).click();
  }

  function showProgress() {
    const done = reviewed();
    const fileless = done.filter((finding) => !hasFile(finding)).length;
    byId("progress").textContent = sentences(
      `${count(done.length)} of ${counted(findings.length, "finding")} reviewed.`,
      `The manifest holds those, with the rejected ones as ${review.normal}.`,
      samples.length &&
        `It adds ${counted(samples.length, "window")} away from any finding as ${review.normal}, ` +
          "marked model-labelled.",
      fileless && `It leaves out ${counted(fileless, "finding")} in recordings that have no file.`,
    );
    byId("download").disabled = done.length - fileless + samples.length === 0;
  }

  byId("download").onclick = download;
  whenever(["mark"], showProgress);
  showProgress();
})();
