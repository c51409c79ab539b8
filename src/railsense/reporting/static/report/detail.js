// The selected finding: its facts, and the controls that review it.
"use strict";

(() => {
  const { normal, reserved, unknown } = report.review;
  const [input, note] = ["new-label", "verdict-note"].map(byId);
  if (!findings.length) return;

  function facts(it) {
    const swapped = it.rail !== it.channel;
    return Object.entries({
      Chainage: it.start_m !== null && `km ${km(it.start_m)} – ${km(it.end_m)}`,
      Rail: swapped ? `${it.rail} (${it.channel} channel, run in reverse)` : it.rail,
      Position: it.latitude !== null && `${fixed(it.latitude, 5)}, ${fixed(it.longitude, 5)}`,
      Severity:
        it.severity_db !== null &&
        `${fixed(Math.abs(it.severity_db), 1)} dB ${it.severity_db < 0 ? "below" : "above"} normal`,
      Confidence: percent(it.confidence),
      Wavelength: it.wavelength_mm !== null && `${fixed(it.wavelength_mm, 0)} mm`,
      Speed: it.speed_kmh === null ? "unknown" : `${fixed(it.speed_kmh, 0)} km/h`,
      Time: `${clock(it.start_s)} – ${clock(it.end_s)}`,
      Recording: recordingName(it),
    }).filter(([, value]) => value);
  }

  function say(text, refused = false) {
    note.textContent = text;
    note.classList.toggle("refused", refused);
  }

  function showVerdict() {
    const finding = view.selected;
    const status = marks.status(finding);
    say(
      {
        unreviewed:
          finding.label === unknown
            ? "Unlike anything in training. Name it, or reject it."
            : "Not reviewed yet.",
        confirmed: `Confirmed as ${finding.label}.`,
        relabelled: `Relabelled as ${marks.labelOf(finding)}.`,
        rejected: `Rejected: it will train as ${normal}.`,
      }[status],
    );
    byId("undo").disabled = status === "unreviewed";
    byId("known-labels").replaceChildren(...marks.known().map((label) => new Option("", label)));
  }

  function show() {
    const finding = view.selected;
    byId("detail-title").replaceChildren(
      symbolOf(finding.label),
      `${finding.index + 1}. ${finding.label}`,
    );
    byId("detail-expected").hidden = !finding.expected;
    byId("detail-expected").textContent = `Expected here: ${finding.expected}.`;
    byId("facts").replaceChildren(
      ...facts(finding).map(([name, value]) =>
        element("div", {}, element("dt", {}, name), element("dd", {}, value)),
      ),
    );
    input.value = "";
    showVerdict();
  }

  function mark(label) {
    if (!label || reserved.includes(label)) {
      say(
        label
          ? `“${label}” is reserved and cannot be trained. Type what it is.`
          : "Type a label first.",
        true,
      );
      input.focus();
      return;
    }
    input.value = "";
    input.blur();
    marks.set(view.selected, label);
  }

  function step(by) {
    const neighbour = view.listed[view.listed.indexOf(view.selected) + by];
    if (neighbour) select(neighbour);
  }

  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("confirm").onclick = () => mark(view.selected.label);
  byId("reject").onclick = () => mark(normal);
  byId("undo").onclick = () => marks.clear(view.selected);
  byId("verdict").onsubmit = (event) => {
    event.preventDefault();
    mark(marks.spelling(input.value));
  };
  whenever(["select"], show);
  whenever(["mark"], showVerdict);
  show();
})();
