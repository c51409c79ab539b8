// The list: its totals, its filters, and its rows a sheet at a time.
"use strict";

(() => {
  const ROWS_ON_PAPER = 500;
  const STATUSES = ["to check", "unreviewed", "confirmed", "relabelled", "rejected", "repaired"];
  const table = /** @type {HTMLTableElement} */ (byId("items"));
  const [body] = table.tBodies;

  /** @type {(item: Item, column: Column) => HTMLElement} */
  function cell(item, column) {
    const under = column.under?.(item);
    const content = column.show ? [column.show(item)].flat() : [`${column.value(item) ?? ""}`];
    const below = under && element("small", {}, under);
    const node = element("td", { className: column.kind ?? "" }, ...content, below);
    node.dataset.title = column.title;
    return node;
  }

  /** @type {(item: Item, isTabStop: boolean) => HTMLElement} */
  function row(item, isTabStop) {
    const looks = {
      className: sentences(marks.status(item), marks.isSettled(item) && "settled"),
      ariaCurrent: `${item === view.open}`,
      tabIndex: isTabStop ? 0 : -1,
    };
    const node = element("tr", looks, ...page.columns.map((it) => cell(item, it)));
    node.addEventListener("click", () => reveal(item));
    node.addEventListener("keydown", (event) => event.key === "Enter" && reveal(item));
    return node;
  }

  function drawRows() {
    const size = state.paper ? ROWS_ON_PAPER : ROWS_ON_SCREEN;
    const first = state.paper ? 0 : state.sheet * size;
    const [shown, total] = [view.listed.slice(first, first + size), view.listed.length];
    const stop = Math.max(
      0,
      shown.findIndex((it) => it === view.open),
    );
    const hadFocus = body.contains(document.activeElement);
    body.replaceChildren(...shown.map((it, at) => row(it, at === stop)));
    if (hadFocus) body.rows[stop]?.focus({ preventScroll: true });
    const filters = listing(
      state.text && `“${state.text}”`,
      state.label,
      state.rail,
      state.standing,
      state.status,
    );
    byId("page-note").textContent = sentences(
      total
        ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(total)}`
        : `No ${page.noun} matches`,
      filters && `(filtered from ${count(items.length)}: ${filters})`,
    );
    control("page-back").disabled = first === 0;
    control("page-on").disabled = first + size >= total;
    control("page-back").hidden = control("page-on").hidden = total <= size;
  }

  const heads = page.columns.map(({ title, kind = "", falling = false }) => {
    const onclick = () =>
      update({ order: title, falling: title === state.order ? !state.falling : falling });
    return element("th", { className: kind, scope: "col" }, element("button", { onclick }, title));
  });
  table.tHead?.rows[0].append(...heads);

  /** @type {(name: keyof typeof NO_FILTER, all: string, values: string[]) => void} */
  function drawFilter(name, all, values) {
    const offered = [...new Set(present([...values, state[name]]))];
    offer(
      `filter-${name}`,
      [["", all], ...offered.map((it) => /** @type {[string, string]} */ ([it, it]))],
      state[name],
    );
    byId(`filter-${name}`).hidden = !offered.length;
  }

  function drawControls() {
    control("filter-text").value = state.text;
    drawFilter("label", "All labels", distinct(items.map(marks.name)));
    drawFilter("rail", "Both rails", distinct(present(items.map(cells.rail))));
    drawFilter("standing", "Any trend", distinct(present(items.map((it) => page.standing?.(it)))));
    drawFilter("status", "Any review", STATUSES);
    page.columns.forEach(({ title }, at) => {
      heads[at].ariaSort =
        title !== state.order ? null : state.falling ? "descending" : "ascending";
    });
  }

  /** @param {Partial<State>} filter */
  function listOnly(filter) {
    update({ ...NO_FILTER, ...filter });
    byId("list").scrollIntoView({ block: "start" });
    /** @type {HTMLElement | null} */ (body.querySelector("[tabindex='0']"))?.focus({
      preventScroll: true,
    });
  }

  /** @param {Tile} tile Its figure lists exactly what it counts. */
  function tileOf({ title, figure, note, lists }) {
    const asButton = {
      onclick: () => lists && listOnly(lists),
      ariaLabel: `${title}: ${figure}. List these`,
    };
    return element(
      "div",
      { className: "live" },
      element("dt", {}, title),
      element("dd", {}, lists && figure !== "0" ? element("button", asButton, figure) : figure),
      element("dd", { className: "note" }, note),
    );
  }

  let drawnTiles = "";
  function drawTiles() {
    const tiles = page.tiles();
    const tally = [...grouped(items.filter(cells.needsVisit), marks.name)].sort(
      (a, b) => b[1].length - a[1].length,
    );
    byId("tally").replaceChildren(
      ...tally.map(([name, some]) =>
        element(
          "span",
          {},
          cells.symbol(name),
          `${name} `,
          element("strong", {}, count(some.length)),
        ),
      ),
    );
    if (drawnTiles === JSON.stringify(tiles)) return; // One of them may have the focus.
    drawnTiles = JSON.stringify(tiles);
    for (const old of byId("tiles").querySelectorAll(".live")) old.remove();
    byId("tiles").prepend(...tiles.map(tileOf));
  }

  for (const name of Object.keys(NO_FILTER)) {
    byId(`filter-${name}`).oninput = () => update({ [name]: control(`filter-${name}`).value });
  }
  byId("page-back").onclick = () => update({ sheet: state.sheet - 1 });
  byId("page-on").onclick = () => update({ sheet: state.sheet + 1 });
  byId("to-list").onclick = () =>
    body.querySelector("[tabindex='0']")?.scrollIntoView({ block: "center" });
  [drawTiles, drawControls, drawRows].forEach(draws);
})();
