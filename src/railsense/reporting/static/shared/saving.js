// How safe the marks are, the download that carries them to the folder, and the commands for it.
"use strict";

(() => {
  const formula = new RegExp(`^(?:${data.review.formula})`);
  const isServed = Boolean(store.kept.folder);
  const folder = store.kept.folder ?? ownFolder();

  /** A page that was opened from the disk knows where it lies. */
  function ownFolder() {
    if (location.protocol !== "file:") return "DIR";
    const path = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "");
    return location.host ? `//${location.host}${path}` : path.replace(/^\/(?=[A-Za-z]:)/, "");
  }

  /** @param {string[]} words Quoted for the shell that goes with the folder's path. */
  function command(...words) {
    const isWindows = /^([A-Za-z]:|\\\\|\/\/)/.test(folder);
    /** @param {string} word */
    const quoted = (word) => (isWindows ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`);
    return ["railsense", ...words]
      .map((it) => (/^[\w./:-]+$/.test(it) ? it : quoted(it)))
      .join(" ");
  }

  /** @param {Mark[keyof Mark]} value Text that a spreadsheet would run gets an apostrophe. */
  function cell(value) {
    if (typeof value !== "string") return value ?? "";
    const text = formula.test(value) ? `'${value}` : value;
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  /** Named by its content, so that a second download is never mistaken for the first. */
  function fileName() {
    const text = store
      .all()
      .map((it) => it.id + Boolean(it.undone_at))
      .join();
    const digest = [...text].reduce((sum, it) => (sum * 31 + it.charCodeAt(0)) >>> 0, 0);
    return `marks-${digest.toString(16).padStart(8, "0")}.csv`;
  }

  function download() {
    const { columns } = data.review;
    const rows = [columns, ...store.all().map((mark) => columns.map((it) => mark[it]))];
    const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
    // Without the byte order mark, Excel misreads UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    element("a", { href, download: fileName() }).click();
  }

  function draw() {
    const [unsaved, { problem }] = [store.unsaved().length, store.kept];
    const where = store.isStored() ? "only in this browser" : "lost if you close this page";
    const waiting =
      unsaved > 0 && `${counted(unsaved, "mark")} ${unsaved > 1 ? "are" : "is"} ${where}.`;
    const trouble = sentences(problem, (problem || !store.isStored()) && waiting);
    Object.assign(byId("unsaved"), { textContent: trouble, hidden: !trouble });
    const safety = waiting || (store.all().length > 0 && "All marks are in marks.csv.");
    byId("saved").textContent = isServed && unsaved && !problem ? "Saving…" : safety || "";
    byId("progress").textContent = sentences(
      `${count(items.filter(marks.decision).length)} of ${counted(items.length, page.noun)} reviewed.`,
      marks.strays() &&
        `${counted(marks.strays(), "earlier mark")} on what is no longer listed will stay in marks.csv.`,
    );
    byId("offline").hidden = isServed && !(problem && unsaved);
    control("download").disabled = !unsaved;
    byId("import-command").hidden = !unsaved;
    byId("import-command").textContent = command("review", folder, "--import", fileName());
  }

  const length =
    Math.abs(data.review.window_s - 1) < 0.05 ? [] : ["--window", `${data.review.window_s}`];
  byId("review-command").textContent = command("review", folder);
  byId("command").textContent = command(
    "train",
    folder,
    "-o",
    `${folder}/reviewed.model`,
    ...length,
  );
  byId("download").onclick = download;
  draws(draw);
})();
