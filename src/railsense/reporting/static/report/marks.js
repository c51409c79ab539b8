// The reader's marks. A mark is the label that a finding truly has; normal means rejected.
"use strict";

const marks = (() => {
  const { key, normal, reserved, classes } = report.review;
  // One entry for each finding, so that two tabs cannot overwrite each other's work.
  const prefix = `railsense:${key}:`;
  const labels = new Map();

  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      byId("unsaved").hidden = false;
    }
  }

  function load() {
    withStorage((storage) => {
      labels.clear();
      for (const [name, label] of Object.entries(storage)) {
        if (name.startsWith(prefix)) labels.set(Number(name.slice(prefix.length)), label);
      }
    });
  }

  function set(finding, label) {
    labels.set(finding.index, label);
    withStorage((storage) => storage.setItem(prefix + finding.index, label));
    announce("mark");
  }

  function clear(finding) {
    labels.delete(finding.index);
    withStorage((storage) => storage.removeItem(prefix + finding.index));
    announce("mark");
  }

  function status(finding) {
    const label = labels.get(finding.index);
    if (label === undefined) return "unreviewed";
    if (label === normal) return "rejected";
    return label === finding.label ? "confirmed" : "relabelled";
  }

  const known = () => distinct([...classes, normal, ...labels.values()]);
  const loosely = (text) => text.toLowerCase().replace(/[\s_-]+/g, "_");

  /** Return a typed label in the spelling that it already has, so that one class stays one. */
  function spelling(typed) {
    const text = typed.normalize().trim().replace(/\s+/g, " ");
    const names = [...reserved, ...known()];
    return names.includes(text)
      ? text
      : (names.find((name) => loosely(name) === loosely(text)) ?? text);
  }

  load();
  addEventListener("storage", () => {
    load();
    announce("mark");
  });
  return { set, clear, status, known, spelling, labelOf: (finding) => labels.get(finding.index) };
})();
