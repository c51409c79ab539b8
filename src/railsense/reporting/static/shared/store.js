// Where marks are kept. A new one goes into the browser's storage at once, and stays there until
// it is known to be in the folder's marks.csv: sent to `railsense review`, or imported.
"use strict";

const store = (() => {
  // One entry for each mark, so that two tabs cannot overwrite each other's work.
  const PREFIX = "railsense:mark:";
  const POLL_MS = 3000;
  /** @type {Kept} */
  const kept = JSON.parse(byId("kept").textContent ?? "");
  /** @type {Mark[]} */
  let unsaved = [];
  let isStored = true;
  let exchange = Promise.resolve();
  let changed = () => {};

  /** @param {(storage: Storage) => void} use */
  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      isStored = false;
    }
  }

  /** Gather the marks from everywhere, and let go of the browser's copy of those that are saved. */
  function gather() {
    withStorage((storage) => {
      const names = Object.keys(storage).filter((it) => it.startsWith(PREFIX));
      unsaved.push(...names.map((it) => JSON.parse(storage[it])).filter(marks.belongsHere));
    });
    const saved = marks.merged([...data.review.inherited, ...kept.marks]);
    const savedById = new Map(saved.map((it) => [it.id, it]));
    unsaved = marks.merged(unsaved).filter(({ id, undone_at }) => {
      const isSaved = savedById.has(id) && (!undone_at || savedById.get(id)?.undone_at);
      if (isSaved) withStorage((storage) => storage.removeItem(PREFIX + id));
      return !isSaved;
    });
    marks.take([...saved, ...unsaved]);
    changed();
  }

  /** @returns {Promise<Partial<Kept>>} */
  async function ask() {
    const body = JSON.stringify({ folder: kept.folder, marks: unsaved });
    const sending = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    try {
      const answer = await (await fetch("/marks", unsaved.length ? sending : {})).json();
      if (answer.problem || answer.folder === kept.folder) return { problem: null, ...answer };
      return { problem: `This address now serves another folder, ${answer.folder}.` };
    } catch {
      return { problem: "railsense review does not answer. Start it again." };
    }
  }

  /** Send what is unsaved, and hear what others have marked. One exchange runs at a time. */
  function sync() {
    if (!kept.folder) return;
    exchange = exchange.then(async () => {
      const before = JSON.stringify(kept);
      Object.assign(kept, await ask());
      if (JSON.stringify(kept) !== before) gather();
    });
  }

  /** @param {Mark} mark A new one, or an old one with `undone_at`. */
  function add(mark) {
    unsaved.push(mark);
    withStorage((storage) => storage.setItem(PREFIX + mark.id, JSON.stringify(mark)));
    gather();
    sync();
  }

  async function poll() {
    if (unsaved.length || !document.hidden) sync();
    await exchange;
    setTimeout(poll, POLL_MS);
  }

  /** @param {() => void} react Is called whenever the marks change, or how safe they are. */
  function start(react) {
    changed = react;
    gather();
    addEventListener("storage", gather);
    addEventListener("beforeunload", (event) => {
      if (unsaved.length && !isStored) event.preventDefault();
    });
    if (kept.folder) poll();
  }

  return {
    add,
    start,
    kept,
    unsaved: () => unsaved,
    all: () => marks.merged([...kept.marks, ...unsaved]),
    isStored: () => isStored,
  };
})();
