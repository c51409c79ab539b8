// The open item: its facts, its marks, and the controls that add one.
"use strict";

(() => {
  const { normal, reserved, unknown } = data.review;
  const [label, note, date] = ["new-label", "new-note", "repaired-on"].map(control);
  /** @type {Map<Item | undefined, string[]>} What was typed for an item, but not yet saved. */
  const drafts = new Map();
  /** @type {Item | undefined} */
  let shown;

  /** @param {HTMLInputElement} box */
  const typed = (box) =>
    box.value
      .normalize()
      .replace(/[\p{Cc}\p{Cs}\s]+/gu, " ")
      .trim();

  /** @param {Mark} mark */
  function told({ mark, label: name, repaired_on, note: text, marked_at }) {
    const said = {
      confirmed: name
        ? `Confirmed as ${name}.`
        : "Confirmed. Give it a name, and it can train a model.",
      relabelled: `Relabelled as ${name}.`,
      rejected: `Rejected: it will train as ${normal}.`,
      repaired: `Repaired on ${repaired_on}.`,
      noted: "",
    }[mark];
    const when = element("time", {}, day(new Date(marked_at)));
    return element("li", {}, when, " ", sentences(said, text && `“${text}”`));
  }

  /** @param {Item} item */
  function drawItem(item) {
    byId("detail-title").replaceChildren(cells.symbol(marks.name(item)), page.heading(item));
    const warning = sentences(
      item.expected && `Expected here: ${item.expected}.`,
      marks.isOverruled(item) && `It was marked ${marks.status(item)}, but later passes disagree.`,
    );
    Object.assign(byId("detail-expected"), { textContent: warning, hidden: !warning });
    byId("facts").replaceChildren(
      ...Object.entries(page.facts(item))
        .filter(([, value]) => value)
        .map(([name, value]) =>
          element("div", {}, element("dt", {}, name), element("dd", {}, value)),
        ),
    );
    const said = marks.on(item).map(told);
    const hint =
      item.label === unknown ? "It has no learnt name: confirm it, name it, or reject it." : "";
    if (!said.length) said.push(element("li", {}, sentences("Not reviewed yet.", hint)));
    byId("verdict-note").replaceChildren(...said);
    control("undo").disabled = !marks.on(item).length;
  }

  function draw() {
    const item = view.open;
    if (item !== shown) {
      drafts.set(shown, [label.value, note.value]);
      [label.value, note.value] = drafts.get(item) ?? ["", ""];
      shown = item;
    }
    byId("refusal").hidden = true;
    byId("detail-body").hidden = !item;
    control("verdict").disabled = !item;
    control("previous").disabled = !neighbour(-1);
    control("next").disabled = !neighbour(1);
    if (item) drawItem(item);
    else byId("detail-title").textContent = `No ${page.noun} is listed`;
  }

  /** @type {(reason: string, box: HTMLElement) => void} */
  function refuse(reason, box) {
    Object.assign(byId("refusal"), { textContent: reason, hidden: false });
    box.focus();
  }

  /** @param {Status} wanted Whichever button is pressed, what was typed is saved with it. */
  function mark(wanted) {
    const item = view.open;
    if (!item) return;
    const given = marks.spelling(typed(label));
    if (reserved.includes(given)) return refuse(`“${given}” is reserved. Type what it is.`, label);
    if (wanted === "relabelled" && !given) return refuse("Type a label first.", label);
    if (wanted === "noted" && !given && !typed(note)) return refuse("Type a note first.", note);
    if (wanted === "repaired" && !date.checkValidity())
      return refuse("Give the day of the repair.", date);
    const name = given || marks.name(item);
    const isNote = wanted === "noted" && !given;
    let status = wanted;
    if (name === normal) status = "rejected";
    else if (!isNote && wanted !== "rejected" && wanted !== "repaired") {
      status = name === foundName(item) ? "confirmed" : "relabelled";
    }
    const isNamed =
      name !== unknown && name !== normal && !isNote && (status !== "rejected" || given);
    const repaired_on = status === "repaired" ? date.value : null;
    const made = marks.make(item, {
      mark: status,
      label: isNamed ? name : "",
      note: typed(note),
      repaired_on,
    });
    for (const box of [label, note, date]) box.blur();
    label.value = note.value = "";
    keep(item, made);
  }

  /** @type {(item: Item, mark: Mark) => void} */
  function keep(item, made) {
    state.held = item.index;
    store.add(made);
  }

  function undo() {
    const last = view.open && marks.on(view.open).at(-1);
    if (view.open && last) keep(view.open, { ...last, undone_at: new Date().toISOString() });
  }

  /** @param {number} by */
  const neighbour = (by) => view.open && view.listed[view.listed.indexOf(view.open) + by];

  /** @type {[string, Status, HTMLElement?][]} */
  const BUTTONS = [
    ["confirm", "confirmed"],
    ["reject", "rejected"],
    ["relabel", "relabelled", label],
    ["save-note", "noted", note],
    ["repair", "repaired", date],
  ];
  for (const [id, status, box] of BUTTONS) {
    byId(id).onclick = () => mark(status);
    box?.addEventListener(
      "keydown",
      (event) => event.key === "Enter" && !event.isComposing && mark(status),
    );
  }
  byId("undo").onclick = undo;
  byId("previous").onclick = () => update({ open: neighbour(-1)?.index });
  byId("next").onclick = () => update({ open: neighbour(1)?.index });
  label.onfocus = () =>
    byId("known-labels").replaceChildren(...marks.known().map((it) => new Option("", it)));
  date.value = day(new Date());
  draws(draw);
})();
