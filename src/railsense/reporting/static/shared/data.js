// What Python put into the page. None of it ever changes.
"use strict";

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/**
 * Turn an object of columns into an array of rows, each with its `index`.
 * @template Row
 * @param {Columns} columns
 * @returns {Row[]}
 */
function toRows(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, index) => {
    /** @type {Record<string, unknown>} */
    const row = { index };
    for (const name of names) row[name] = columns[name][index];
    return /** @type {Row} */ (row);
  });
}

/** @type {Item[]} */
const items = toRows(data.items);
/** @type {Span[]} Where a mark can find an item: its own stretch, and a site's earlier sightings. */
const spans = [
  ...items.map((it) => ({ ...it, item: it.index })),
  .../** @type {(Span & {state: string})[]} */ (toRows(data.visits ?? {})).filter(
    (it) => it.state === "seen",
  ),
];
/** @type {Point[]} */
const course = toRows(data.course);

/** @param {Item} item What has no learnt name is called by its kind. */
const foundName = (item) =>
  item.label === data.review.unknown ? (item.kind ?? item.label) : item.label;
/** @param {Item} item Without a direction there is no rail, and the channel stands in. */
const laneOf = (item) => item.rail ?? item.channel;
/** @param {string | null} name */
const isRail = (name) => data.review.rails.includes(name ?? "");
/** @param {keyof Item} field */
const anyHas = (field) => items.some((it) => (it[field] ?? null) !== null);

/**
 * Put a null between recordings, so that a chart's line breaks there.
 * @template {{recording?: number}} Row
 * @param {Row[]} rows
 */
const broken = (rows) =>
  rows.flatMap((it, at) => (at && it.recording !== rows[at - 1].recording ? [null, it] : [it]));
