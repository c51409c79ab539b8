// What concerns the whole page: the keyboard, a change of width, printing, and the first drawing.
"use strict";

(() => {
  /** @type {Record<string, string | undefined>} */
  const KEYS = {
    j: "next",
    k: "previous",
    c: "confirm",
    x: "reject",
    u: "undo",
    l: "new-label",
    t: "new-note",
    r: "repaired-on",
    p: "play-finding",
    n: "play-normal",
  };
  /** @type {typeof KEYS} */
  const KEYS_IN_TABLE = { ...KEYS, arrowdown: "next", arrowup: "previous" };

  addEventListener("keydown", (event) => {
    const [key, target] = [event.key?.toLowerCase(), /** @type {HTMLElement} */ (event.target)];
    if (key === "escape" && target.matches("input")) {
      event.preventDefault(); // A search box would empty itself, and tell nobody.
      target.blur();
    }
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
    const isInTable = Boolean(target.closest("#items"));
    const id = (isInTable ? KEYS_IN_TABLE : KEYS)[key];
    const pressed = id && view.open && byId(id);
    if (!pressed) return;
    event.preventDefault();
    if (event.repeat && id !== "next" && id !== "previous") return;
    // Nothing is marked unseen.
    if (!isInTable) byId("verdict").scrollIntoView({ block: "nearest" });
    if (pressed.matches("input")) pressed.focus();
    else pressed.click();
    if (isInTable) document.activeElement?.scrollIntoView({ block: "nearest" });
  });

  const NARROWEST_TABLE_PX = 560;
  function fitTables() {
    for (const table of document.querySelectorAll("table")) {
      const room = table.parentElement?.clientWidth ?? 0;
      table.classList.remove("cards");
      table.classList.toggle("cards", room < NARROWEST_TABLE_PX || table.offsetWidth > room);
    }
  }
  draws(fitTables);
  document.addEventListener("toggle", fitTables, true);

  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    update();
  });

  /** @type {Element[]} */
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open], .screen-only)")];
    for (const list of folded) list.toggleAttribute("open", true);
    update({ paper: true });
  });
  addEventListener("afterprint", () => {
    for (const list of folded) list.toggleAttribute("open", false);
    update({ paper: false });
  });

  addEventListener("hashchange", () => {
    const site = items.find((it) => `#${it.site}` === location.hash);
    if (site) update({ ...NO_FILTER, open: site.index });
  });

  restore();
  store.start(update);
})();
