// What marks mean: which item each belongs to, and what they add up to. See history/marks.py.
"use strict";

const marks = (() => {
  const { classes, normal, reserved, placed, slack_s, least_likeness } = data.review;
  const sites = new Map(items.filter((it) => it.site).map((it) => [it.site, it.index]));
  const byRecording = grouped(spans, (it) => it.recording);
  /** @type {Map<string, number[]>} */
  const places = new Map(Object.entries(placed));
  /** @type {Map<number, Mark[]>} */
  let standing = new Map();
  let strays = 0;

  /** @type {(mark: Mark, source: Source) => boolean} */
  function isOf(mark, { fingerprint, file, name }) {
    if (mark.fingerprint && fingerprint) return mark.fingerprint === fingerprint;
    return mark.file ? mark.file === file : mark.recording === name;
  }

  /** @type {(mark: Mark, span: Span) => number} */
  function likeness(mark, span) {
    const shared = Math.min(mark.end_s, span.end_s) - Math.max(mark.start_s, span.start_s);
    const covered = Math.max(mark.end_s, span.end_s) - Math.min(mark.start_s, span.start_s);
    const apart = mark.channel !== span.channel && isRail(mark.channel) && isRail(span.channel);
    const peak_s = span.peak_s ?? NaN;
    const hasPeak = mark.start_s <= peak_s && peak_s <= mark.end_s;
    const isPart = span.end_s - span.start_s - shared > 2 * slack_s;
    const least = hasPeak && !(isPart && mark.mark === "rejected") ? least_likeness : 0;
    return shared < 0 || apart
      ? 0
      : Math.max(least, (shared + 2 * slack_s) / (covered + 2 * slack_s));
  }

  /** @param {Mark} mark */
  function likest(mark) {
    const site = sites.get(mark.site);
    if (site !== undefined) return [site];
    const near = data.sources
      .flatMap((source, at) => (isOf(mark, source) && byRecording.get(at)) || [])
      .filter((span) => likeness(mark, span) >= least_likeness);
    const best = Math.max(...near.map((span) => likeness(mark, span)));
    return distinct(near.filter((span) => likeness(mark, span) === best).map((span) => span.item));
  }

  /** @param {Mark} mark */
  function placesOf(mark) {
    if (!places.has(mark.id)) places.set(mark.id, likest(mark));
    return places.get(mark.id) ?? [];
  }

  /** @param {Mark[]} rows Each once, oldest first. One that is undone anywhere is undone. */
  function merged(rows) {
    const copies = [...grouped(rows, (it) => it.id).values()];
    return copies
      .map((same) => same.find((it) => it.undone_at) ?? same[0])
      .sort((a, b) => Date.parse(a.marked_at) - Date.parse(b.marked_at) || (a.id < b.id ? -1 : 1));
  }

  /** @param {Mark[]} rows All that are known. */
  function take(rows) {
    const live = merged(rows).filter((it) => !it.undone_at);
    standing = new Map();
    for (const mark of live) {
      for (const at of placesOf(mark)) standing.set(at, [...(standing.get(at) ?? []), mark]);
    }
    strays = live.filter((it) => !placesOf(it).length).length;
  }

  /** @param {Item} item */
  const on = (item) => standing.get(item.index) ?? [];
  /** @param {Item} item A note alone leaves an earlier decision standing. */
  const decision = (item) => on(item).findLast((it) => it.mark !== "noted");
  /** @param {Item} item */
  const status = (item) => decision(item)?.mark ?? "unreviewed";
  /** @param {Item} item */
  const name = (item) => on(item).findLast((it) => it.label)?.label ?? foundName(item);
  /** @param {Item} item */
  const notes = (item) => present(on(item).map((it) => it.note));

  /** @param {Item} item Whether passes since have proved its rejection or its repair wrong. */
  function isOverruled(item) {
    const mark = decision(item);
    const seen = /^\d{4}-\d\d-\d\d/.exec(item.last_seen ?? "")?.[0] ?? "";
    return Boolean(mark && (mark.id === item.overruled || seen > (mark.repaired_on ?? seen)));
  }

  /** @param {Item} item */
  const isSettled = (item) => ["rejected", "repaired"].includes(status(item)) && !isOverruled(item);

  /**
   * Return a new mark, later than any on its item even if this computer's clock is behind.
   * @param {Item} item
   * @param {Pick<Mark, "mark" | "label" | "note" | "repaired_on">} said
   * @returns {Mark}
   */
  function make(item, said) {
    const { name: recording, ...file } = data.sources[item.recording];
    const { site = "", rail, start_m, channel, start_s, end_s } = item;
    const moment = Math.max(Date.now(), ...on(item).map((it) => Date.parse(it.marked_at) + 1));
    const [random] = crypto.getRandomValues(new BigUint64Array(1));
    return {
      ...said,
      ...{ site, rail: rail ?? "", start_m, recording, channel, start_s, end_s },
      ...file,
      marked_at: new Date(moment).toISOString(),
      undone_at: null,
      id: `m${random.toString(16).padStart(16, "0")}`,
    };
  }

  const known = () =>
    distinct([...classes, normal, ...items.map(foundName), ...items.map(name)]).filter(
      (label) => !reserved.includes(label),
    );
  /** @param {string} text */
  const loosely = (text) => text.toLowerCase().replace(/[\s_-]+/g, "_");

  /** @param {string} text Return it as it is already spelt, so that one class stays one. */
  function spelling(text) {
    const names = [...reserved, ...known()];
    return names.includes(text)
      ? text
      : (names.find((it) => loosely(it) === loosely(text)) ?? text);
  }

  return {
    decision,
    isOverruled,
    isSettled,
    known,
    make,
    merged,
    name,
    notes,
    on,
    spelling,
    status,
    take,
    strays: () => strays,
    /** @param {Mark} mark */
    belongsHere: (mark) => sites.has(mark.site) || data.sources.some((it) => isOf(mark, it)),
  };
})();
