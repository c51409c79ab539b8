// The comparison's list: sites, each with what the latest passes made of it.
"use strict";

const sites = /** @type {Site[]} */ (items);
const visits = grouped(/** @type {Visit[]} */ (toRows(data.visits ?? {})), (it) => it.item);
const STATES = {
  seen: "seen",
  clear: "clear",
  other: "another fault",
  not_assessed: "not assessed",
};

/** @param {number} at A pass is called by its date, and by its number too where that is not enough. */
function passName(at) {
  const { date } = data.passes[at];
  const isShared = [at - 1, at + 1].some((other) => data.passes[other]?.date === date);
  return !date ? `pass ${at + 1}` : isShared ? `${date} (${at + 1})` : date;
}

/** @type {Page} */
const page = (() => {
  /** In the order of the tiles: the meaning and the tone of each. @type {Record<string, string[]>} */
  const STANDINGS = {
    growing: ["stronger or longer than before", "bad"],
    new: ["not there on earlier passes", "warn"],
    returned: ["back after it was clear", "warn"],
    steady: ["no clear change"],
    improving: ["weaker or shorter than before", "good"],
    stale: ["the latest passes did not assess it", "warn"],
    "one pass": ["only one pass assessed it"],
    "clear once": ["clear on the last pass", "good"],
    gone: ["clear on the last two passes", "good"],
    repaired: ["as marked", "good"],
    rejected: ["as marked"],
  };
  const ALWAYS_COUNTED = ["growing", "new", "steady"];
  const SIGNS = { seen: "●", clear: "✓", other: "≠", not_assessed: "?" };
  const shared = cells.columns;

  /** @param {Site} it Its tile, its filter and its row all say this one word. */
  const standing = (it) => (marks.isSettled(it) ? marks.status(it) : (it.trend ?? "one pass"));
  /** @param {Site} it */
  const change = (it) => it.change_db !== null && `${signed(it.change_db)} dB`;
  /** @param {Site} it */
  const time = (it) => `${clock(it.start_s)} in ${data.passes[it.recording].name}`;

  /** @param {Visit} visit */
  function chip({ state: said, severity_db, recording }) {
    const text = said === "seen" && severity_db !== null ? fixed(severity_db) : SIGNS[said];
    return element(
      "span",
      { className: `chip ${said}`, title: `${passName(recording)}: ${STATES[said]}` },
      text,
    );
  }

  /** @type {(Column<Site> | false)[]} */
  const columns = [
    shared.rank,
    { title: "Site", kind: "id", value: (it) => it.site },
    shared.label,
    {
      title: "Trend",
      kind: "plain",
      value: (it) => Object.keys(STANDINGS).indexOf(standing(it)),
      show: (it) => cells.tag(standing(it), STANDINGS[standing(it)]?.[1]),
      under: change,
    },
    shared.rail,
    shared.km,
    shared.length,
    shared.between,
    !data.has_chainage && {
      title: "Time",
      kind: "number",
      value: (it) => it.from,
      show: (it) => clock(it.start_s),
    },
    shared.position,
    {
      title: "Seen",
      kind: "number",
      falling: true,
      value: (it) => it.seen,
      show: (it) => `${it.seen} of ${it.passes}`,
      under: (it) => passName(it.recording),
    },
    {
      title: "Passes, dB",
      kind: "passes",
      falling: true,
      value: (it) => it.severity_db,
      show: (it) =>
        element("span", { className: "chips" }, ...(visits.get(it.index) ?? []).map(chip)),
    },
    shared.review,
  ];

  /** @param {Site} it */
  const facts = (it) => ({
    Trend: `${standing(it)}: ${STANDINGS[standing(it)]?.[0]}`,
    ...cells.placeFacts(it),
    Change: change(it) && `${change(it)} against earlier passes`,
    Seen: `on ${it.seen} of ${it.passes} passes`,
    "First seen": it.first_seen,
    "Last seen": it.last_seen,
    "Last heard at": time(it),
    "Also seen as": it.also,
  });

  function tiles() {
    const groups = grouped(sites, standing);
    const shown = Object.keys(STANDINGS).filter(
      (it) => groups.has(it) || ALWAYS_COUNTED.includes(it),
    );
    const all = listing(
      `${count(sites.filter(marks.decision).length)} reviewed`,
      data.left_out && `and ${count(data.left_out)} more in sites.csv`,
    );
    return [
      { title: "Sites", figure: count(sites.length), note: all, lists: {} },
      ...shown.map((name) => {
        const some = groups.get(name) ?? [];
        const expected = some.filter((it) => it.expected).length;
        return {
          title: name[0].toUpperCase() + name.slice(1),
          figure: count(some.length),
          note: sentences(STANDINGS[name][0], expected && `(${expected} expected)`),
          lists: { standing: name },
        };
      }),
    ];
  }

  /** @type {Page<Site>} */
  const own = {
    noun: "site",
    columns: present(columns),
    heading: (it) => `${it.site}: ${marks.name(it)}`,
    where: (it) => (it.start_m === null ? (it.between ?? time(it)) : `km ${km(it.start_m)}`),
    facts,
    tiles,
    standing,
  };
  return own;
})();
