// The page's one state. A control only calls `update`. Every view, the controls included, is then
// drawn from `state`, `view` and the marks, and keeps no choice of its own. So none can disagree.
"use strict";

const NO_FILTER = { text: "", label: "", rail: "", status: "", standing: "" };
const ROWS_ON_SCREEN = 15;

/** @type {State} */
const state = {
  ...NO_FILTER,
  order: "Rank",
  falling: false,
  sheet: 0,
  open: -1,
  held: -1,
  recording: "all",
  axis: "m",
  along: null,
  area: null,
  paper: false,
};

/** @type {{listed: Item[], open: Item | undefined}} What follows from the state. */
const view = { listed: [], open: undefined };

const { update, draws, follows, restore } = (() => {
  /** @type {(() => void)[]} */
  const drawers = [];
  /** @type {((item: Item, isChosen: boolean) => void)[]} */
  const followers = [];

  /** @param {Item} item */
  function passes(item) {
    const { label, rail, status, standing } = state;
    return (
      (!label || marks.name(item) === label) &&
      (!rail || cells.rail(item) === rail) &&
      (!standing || page.standing?.(item) === standing) &&
      (!status || (status === "to check" ? cells.needsVisit(item) : marks.status(item) === status))
    );
  }

  /** @param {Item} item */
  function isFound(item) {
    const wanted = state.text.trim().toLowerCase();
    if (!wanted) return true;
    const { site, kind, between, expected, recording } = item;
    const words = [site, marks.name(item), foundName(item), kind, between, ...marks.notes(item)];
    words.push(expected && `expected ${expected}`, site ? "" : data.sources[recording].name);
    return words.join("\n").toLowerCase().includes(wanted);
  }

  /** What is unknown goes last, whichever way the column is sorted. */
  function sortedList() {
    const column = page.columns.find((it) => it.title === state.order) ?? page.columns[0];
    return items
      .filter((it) => it.index === state.held || (passes(it) && isFound(it)))
      .map((item) => ({ item, key: column.value(item) ?? null }))
      .sort(({ key: a }, { key: b }) => {
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        return (Number(a > b) - Number(a < b)) * (state.falling ? -1 : 1);
      })
      .map((it) => it.item);
  }

  /** @param {Partial<State>} change Nothing, if only the marks or the page's width have changed. */
  function update(change = {}) {
    const filters = Object.keys(NO_FILTER).some((name) => name in change);
    Object.assign(state, change);
    if (filters || state.held !== state.open) state.held = -1;
    const [before, listed] = [view.open, sortedList()];
    // Only what is listed can be open, so nothing is marked unseen.
    const open =
      listed.find((it) => it.index === state.open) ??
      listed.find((it) => it.recording === state.recording) ??
      listed[0];
    Object.assign(view, { listed, open });
    if (open && (open !== before || filters || "open" in change || "order" in change)) {
      const isChosen = change.open === open.index || !before;
      state.open = open.index;
      state.sheet = Math.floor(listed.indexOf(open) / ROWS_ON_SCREEN);
      for (const follow of followers) follow(open, isChosen && !filters);
    }
    state.sheet = Math.max(0, Math.min(state.sheet, Math.ceil(listed.length / ROWS_ON_SCREEN) - 1));
    for (const draw of drawers) draw();
    remember();
  }

  /** @param {Item} it It stays the same when the page is written anew with more items. */
  const keyOf = (it) => it.site || `${data.sources[it.recording].name} ${it.channel} ${it.start_s}`;

  /** Back and Reload return to the same list, with the same item open. */
  function remember() {
    const { text, label, rail, status, standing, order, falling } = state;
    const chosen = { text, label, rail, status, standing, order, falling };
    try {
      history.replaceState({ chosen, open: view.open && keyOf(view.open) }, "");
    } catch {
      // Browsers limit how often this may be called; the next call makes up for it.
    }
  }

  /** An address that ends in a site's id, as in sites.html#K7F2, opens that site. */
  function restore() {
    const { chosen, open } = history.state ?? { open: location.hash.slice(1) };
    Object.assign(state, chosen, { open: items.findIndex((it) => keyOf(it) === open) });
  }

  return {
    update,
    restore,
    /** @param {() => void} draw */
    draws: (draw) => void drawers.push(draw),
    /**
     * Before any view is drawn, `follow` may move the state's zoom to the item that is now open.
     * It is told whether the reader chose that item, or a filter did.
     * @param {(item: Item, isChosen: boolean) => void} follow
     */
    follows: (follow) => void followers.push(follow),
  };
})();

/** @param {Item} item Open it, and bring its details into view. */
function reveal(item) {
  update({ open: item.index });
  byId("detail").scrollIntoView({ block: "nearest" });
}

/**
 * Give a list its options and its value. Options that are the same stay, as it may be unfolded.
 * @param {string} id
 * @param {[value: string, text: string][]} options
 * @param {string} value
 */
function offer(id, options, value) {
  const list = control(id);
  if (
    JSON.stringify([...list.options].map((it) => it.value)) !==
    JSON.stringify(options.map(([it]) => it))
  ) {
    list.replaceChildren(...options.map(([key, text]) => new Option(text, key)));
  }
  list.value = value;
}
