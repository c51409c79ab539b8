// Elements and figures. A user's text enters a page only as text nodes, never as markup.
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id Of a button, a box to type in, or a list to choose from. */
const control = (id) => /** @type {HTMLInputElement & HTMLSelectElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {Content[]} children
 */
function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  node.append(...present(children));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(node, properties));
}

/**
 * @template T
 * @param {(T | null | undefined | false)[]} values
 */
const present = (values) => /** @type {T[]} */ (values.filter(Boolean));

/**
 * @template T
 * @param {Iterable<T>} values
 */
const distinct = (values) => [...new Set(values)].sort();

/**
 * @template T, Key
 * @param {T[]} values
 * @param {(value: T) => Key} keyOf
 */
function grouped(values, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}

/** @param {string} encoded */
const bytesOf = (encoded) => Uint8Array.from(atob(encoded), (it) => it.charCodeAt(0));

/** @param {unknown[]} parts */
const sentences = (...parts) => parts.filter(Boolean).join(" ");
/** @param {unknown[]} parts */
const listing = (...parts) => parts.filter(Boolean).join(", ");
/** @param {number} number */
const count = (number) => number.toLocaleString("en");
/** @type {(number: number, noun: string) => string} */
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
/** @type {(value: Maybe, digits?: number) => string} */
const fixed = (value, digits = 0) =>
  value === null ? "–" : (+value.toFixed(digits)).toFixed(digits).replace("-", "−");
/** @param {number} value */
const signed = (value) => `${value >= 0.05 ? "+" : ""}${fixed(value, 1)}`;
/** @param {Maybe} metres */
const km = (metres) => fixed(metres === null ? null : metres / 1000, 3);
/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}%`;
/** @param {number} number */
const twoDigits = (number) => `${number}`.padStart(2, "0");

/** @type {(value: number, unit: string | null) => string} */
function amount(value, unit) {
  return sentences(`${+value.toPrecision(3)}`, unitName(unit));
}

/** @param {string | null} unit */
const unitName = (unit) => (unit === "unstated" ? "" : (unit ?? "").replace("^2", "²"));

/** @param {number} seconds */
function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}`;
  return `${head}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** @param {Date} moment Its day where the reader is, as 2026-03-01. */
const day = (moment) =>
  `${moment.getFullYear()}-${twoDigits(moment.getMonth() + 1)}-${twoDigits(moment.getDate())}`;
