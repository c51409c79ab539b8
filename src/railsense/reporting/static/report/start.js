// What concerns the whole page: the keyboard, a change of width, and printing.
"use strict";

(() => {
  const KEYS = {
    j: "next",
    k: "previous",
    c: "confirm",
    x: "reject",
    u: "undo",
    l: "new-label",
    p: "play-finding",
    n: "play-normal",
  };
  const KEYS_IN_TABLE = { arrowdown: "next", arrowup: "previous" };

  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (key === "escape") event.target.blur();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select"))
      return;
    const control = byId(KEYS[key] ?? (event.target.closest("#findings") && KEYS_IN_TABLE[key]));
    if (!control) return;
    event.preventDefault();
    // Nothing is marked unseen.
    if (!event.target.closest("#findings")) byId("detail").scrollIntoView({ block: "nearest" });
    if (control.matches("input")) control.focus();
    else control.click();
  });

  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    announce("layout");
  });

  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open], #recordings)")];
    for (const list of folded) list.open = true;
    charts.fitTo(true);
  });
  addEventListener("afterprint", () => {
    for (const list of folded) list.open = false;
    charts.fitTo(false);
  });

  for (const entry of byId("tally").children) entry.prepend(symbolOf(entry.dataset.label));
})();
