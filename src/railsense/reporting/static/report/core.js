// The report's data, what the reader has chosen, and helpers for the other scripts.
// A user's text enters the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

/** Turn an object of columns into an array of rows, each with its `index`. */
function toRows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => {
    const row = { index };
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

const findings = toRows(report.findings);
const stretches = toRows(report.stretches);
const trace = toRows(report.trace);
const severalRecordings = report.recordings.length > 1;
const recordingName = (row) => report.recordings[row.recording].name;

/** Put a point without values between recordings, so that a chart's line breaks there. */
const broken = (points) =>
  points.flatMap((it, at) => (at && it.recording !== points[at - 1].recording ? [{}, it] : [it]));

/** The findings that pass the filters, in the table's order, and the one that is open. */
const view = { listed: findings, selected: findings[0] };

/** Events: "filter", "select", "mark", and "layout" when charts must fit a new width. */
const announce = (event) => document.dispatchEvent(new Event(`report:${event}`));

function whenever(events, react) {
  for (const event of events) document.addEventListener(`report:${event}`, () => react());
}

function select(finding) {
  view.selected = finding;
  announce("select");
}

/** Select a finding, and bring its details into view. */
function reveal(finding) {
  select(finding);
  byId("detail").scrollIntoView({ block: "nearest" });
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

const distinct = (values) => [...new Set(values)].sort();
const sentences = (...parts) => parts.filter(Boolean).join(" ");
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const fixed = (value, digits) => (value === null ? "–" : (+value.toFixed(digits)).toFixed(digits));
const km = (metres) => fixed(metres === null ? null : metres / 1000, 3);
const percent = (share) => `${Math.round(100 * share)}%`;

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const head =
    minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}`;
  return `${head}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// Labels differ in shape as well as colour, for grey print and for colour-blind readers.
const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#c2579a", "#b8860b", "#3d9fd6", "#7f5539"];
const SHAPES = [
  ["circle", "●"],
  ["square", "■"],
  ["triangle-up", "▲"],
  ["triangle-down", "▼"],
  ["star", "★"],
];
const namedLabels = report.review.classes.filter((label) => label !== report.review.normal);

function styleOf(label) {
  const at = namedLabels.indexOf(label);
  if (at < 0) return { colour: "#6b4fbb", shape: "diamond", glyph: "◆" };
  const [shape, glyph] = SHAPES[at % SHAPES.length];
  return { colour: COLOURS[at % COLOURS.length], shape, glyph };
}

function symbolOf(label) {
  const { colour, glyph } = styleOf(label);
  return element(
    "span",
    { className: "symbol", style: `color:${colour}`, ariaHidden: "true" },
    glyph,
  );
}
