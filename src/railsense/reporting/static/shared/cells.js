// How an item looks wherever it appears, and the columns and facts that both pages have.
"use strict";

/** Names differ in shape as well as colour, for grey print and for colour-blind readers. */
const styleOf = (() => {
  const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#c2579a", "#b8860b", "#3d9fd6", "#7f5539"];
  const SHAPES = [
    ["circle", "●"],
    ["square", "■"],
    ["triangle-up", "▲"],
    ["triangle-down", "▼"],
    ["star", "★"],
  ];
  const { classes, normal, unknown } = data.review;
  const names = [
    ...new Set([
      ...classes,
      ...distinct(items.map((it) => it.label)),
      ...distinct(items.map(foundName)),
    ]),
  ].filter((it) => it !== normal && it !== unknown);
  /** @param {string} name */
  return (name) => {
    if (name === unknown) return { colour: "#6b4fbb", shape: "diamond", glyph: "◆" };
    if (!names.includes(name)) names.push(name);
    const at = names.indexOf(name);
    const [shape, glyph] = SHAPES[at % SHAPES.length];
    return { colour: COLOURS[at % COLOURS.length], shape, glyph };
  };
})();

const cells = (() => {
  /** @type {Record<string, string>} */
  const TONES = { confirmed: "warn", relabelled: "warn", repaired: "good" };

  /** @param {string} name */
  function symbol(name) {
    const { colour, glyph } = styleOf(name);
    const looks = { className: "symbol", style: `color:${colour}`, ariaHidden: "true" };
    return element("span", looks, glyph);
  }

  /** @type {(text: string, tone?: string) => HTMLElement} */
  const tag = (text, tone = "") => element("span", { className: `tag ${tone}` }, text);
  /** @param {Item} it */
  const length = (it) => (it.start_m === null || it.end_m === null ? null : it.end_m - it.start_m);
  /** @param {Item} it */
  const position = (it) =>
    it.latitude === null ? null : `${it.latitude.toFixed(5)}, ${it.longitude?.toFixed(5)}`;
  /** @param {Item} it */
  const error = (it) => it.error_m !== null && `± ${fixed(it.error_m)} m`;
  /** @param {Item} it */
  const rail = (it) =>
    isRail(it.rail) ? it.rail : isRail(laneOf(it)) ? `${laneOf(it)} channel` : null;
  /** @param {Item} it */
  const needsVisit = (it) => !it.expected && !marks.isSettled(it);

  /** @param {Item} it */
  function verdict(it) {
    const mark = marks.decision(it);
    if (!mark) return null;
    return marks.isOverruled(it)
      ? tag(`${mark.mark}, but back`, "bad")
      : tag(mark.mark, TONES[mark.mark]);
  }

  /** @type {Record<string, Column | false>} */
  const columns = {
    rank: { title: "Rank", kind: "number rank", value: (it) => it.index + 1 },
    label: {
      title: "Label",
      kind: "text name",
      value: marks.name,
      show: (it) => [symbol(marks.name(it)), marks.name(it)],
      under: (it) =>
        listing(
          marks.name(it) !== foundName(it) && `was ${foundName(it)}`,
          it.expected && `expected: ${it.expected}`,
        ),
    },
    rail: items.some(rail) && { title: "Rail", value: rail },
    km: anyHas("start_m") && {
      title: "km",
      kind: "number",
      value: (it) => it.start_m,
      show: (it) => km(it.start_m),
      under: error,
    },
    length: anyHas("start_m") && {
      title: "Length, m",
      kind: "number",
      falling: true,
      value: length,
      show: (it) => fixed(length(it)),
    },
    between: anyHas("between") && { title: "Between", kind: "text", value: (it) => it.between },
    position: anyHas("latitude") && { title: "Position", kind: "paper-only", value: position },
    review: {
      title: "Review",
      kind: "text verdict",
      value: (it) => marks.decision(it)?.mark,
      show: verdict,
      under: (it) => listing(marks.decision(it)?.repaired_on, ...marks.notes(it)),
    },
  };

  /** @param {Item} it */
  function placeFacts(it) {
    const along = `km ${km(it.start_m)} – ${km(it.end_m)} (${fixed(length(it))} m)`;
    return {
      Chainage: it.start_m !== null && along,
      "Place may be off by": error(it),
      Between: it.between,
      Rail: rail(it),
      Position: position(it),
      Kind: it.kind !== marks.name(it) && it.kind,
      Severity:
        it.severity_db !== null &&
        `${fixed(Math.abs(it.severity_db), 1)} dB ${it.severity_db < 0 ? "below" : "above"} normal`,
    };
  }

  return { columns, needsVisit, placeFacts, rail, symbol, tag };
})();
