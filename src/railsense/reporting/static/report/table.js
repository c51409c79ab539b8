// The findings as a table: filtered, sorted, and shown a page at a time.
"use strict";

(() => {
  const ROWS_ON_SCREEN = 15;
  const ROWS_ON_PAPER = 500;
  const TONES = { unreviewed: "", confirmed: "good", relabelled: "warn", rejected: "bad" };
  const table = byId("findings");
  const filters = Object.fromEntries(
    ["text", "label", "rail", "status"].map((it) => [it, byId(`filter-${it}`)]),
  );
  const any = (field) => findings.some((it) => it[field] !== null);
  const tag = (text, tone = "") => element("span", { className: `tag ${tone}` }, text);

  function labelCell(finding) {
    return [symbolOf(finding.label), finding.label, " ", finding.expected && tag("expected")];
  }

  function reviewCell(finding) {
    const status = marks.status(finding);
    if (status === "unreviewed") return "";
    return tag(status === "relabelled" ? `→ ${marks.labelOf(finding)}` : status, TONES[status]);
  }

  // A phone leaves out the columns of kind "minor". Those with `falling` sort high to low at first.
  const columns = [
    { title: "Rank", kind: "number", value: (it) => it.index + 1 },
    severalRecordings && { title: "Recording", kind: "text minor", value: recordingName },
    { title: "Label", kind: "text", value: (it) => it.label, show: labelCell },
    { title: "Rail", value: (it) => it.rail },
    any("start_m") && {
      title: "km",
      kind: "number",
      value: (it) => it.start_m,
      show: (it) => km(it.start_m),
    },
    any("start_m") &&
      !severalRecordings && {
        title: "Length, m",
        kind: "number minor",
        falling: true,
        digits: 0,
        value: (it) => (it.start_m === null ? null : it.end_m - it.start_m),
      },
    {
      title: "Time",
      kind: any("start_m") ? "number minor" : "number",
      value: (it) => it.start_s,
      show: (it) => clock(it.start_s),
    },
    any("severity_db") && {
      title: "Severity, dB",
      kind: "number",
      falling: true,
      digits: 1,
      value: (it) => it.severity_db,
    },
    {
      title: "Confidence",
      kind: "number minor",
      falling: true,
      value: (it) => it.confidence,
      show: (it) => percent(it.confidence),
    },
    { title: "Review", value: marks.status, show: reviewCell },
  ].filter(Boolean);

  let order = { column: columns[0], falling: false };
  let page = 0;

  /** What is unknown goes last, whichever way the column is sorted. */
  function compare(one, other) {
    const [a, b] = [order.column.value(one), order.column.value(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return ((a > b) - (a < b)) * (order.falling ? -1 : 1);
  }

  function passes(finding) {
    const { text, label, rail, status } = filters;
    const labels = [finding.label, marks.labelOf(finding)];
    const words = [
      recordingName(finding),
      ...labels,
      finding.expected && `expected ${finding.expected}`,
    ];
    return (
      (!label.value || labels.includes(label.value)) &&
      (!rail.value || finding.rail === rail.value) &&
      (!status.value || marks.status(finding) === status.value) &&
      words.join("\n").toLowerCase().includes(text.value.trim().toLowerCase())
    );
  }

  function relist() {
    view.listed = findings.filter(passes).sort(compare);
    page = 0;
    if (view.listed.length && !view.listed.includes(view.selected)) select(view.listed[0]);
    announce("filter");
  }

  function row(finding) {
    const cells = columns.map(({ kind = "", value, show, digits }) => {
      const content =
        show?.(finding) ?? (digits === undefined ? value(finding) : fixed(value(finding), digits));
      return element("td", { className: kind }, ...[content].flat());
    });
    const onkeydown = (event) => event.key === "Enter" && reveal(finding);
    const state = { className: marks.status(finding), ariaCurrent: `${finding === view.selected}` };
    return element(
      "tr",
      { ...state, tabIndex: 0, onclick: () => reveal(finding), onkeydown },
      ...cells,
    );
  }

  function draw() {
    const [first, size] = charts.isOnPaper()
      ? [0, ROWS_ON_PAPER]
      : [page * ROWS_ON_SCREEN, ROWS_ON_SCREEN];
    const [body] = table.tBodies;
    const [shown, total] = [view.listed.slice(first, first + size), view.listed.length];
    const hadFocus = body.contains(document.activeElement);
    body.replaceChildren(...shown.map(row));
    if (hadFocus) body.rows[shown.indexOf(view.selected)]?.focus({ preventScroll: true });
    for (const column of columns) {
      column.head.ariaSort =
        column !== order.column ? null : order.falling ? "descending" : "ascending";
    }
    byId("page-note").textContent = sentences(
      total
        ? `${count(first + 1)} to ${count(first + shown.length)} of ${count(total)}`
        : "No finding matches",
      total < findings.length && `(filtered from ${count(findings.length)})`,
    );
    byId("page-back").disabled = first === 0;
    byId("page-on").disabled = first + size >= total;
  }

  function turnTo(number) {
    page = number;
    draw();
  }

  function sortBy(column) {
    order = { column, falling: column === order.column ? !order.falling : Boolean(column.falling) };
    relist();
  }

  function offer(filter, values) {
    const offered = new Set([...filter.options].map((option) => option.value));
    for (const value of values) if (!offered.has(value)) filter.add(new Option(value, value));
  }

  function offerLabels() {
    const given = findings.map(marks.labelOf).filter((label) => label !== undefined);
    offer(filters.label, distinct([...findings.map((it) => it.label), ...given]));
  }

  for (const column of columns) {
    const button = element("button", { onclick: () => sortBy(column) }, column.title);
    column.head = element("th", { className: column.kind ?? "", scope: "col" }, button);
    table.tHead.rows[0].append(column.head);
  }
  offerLabels();
  offer(filters.rail, distinct(findings.map((it) => it.rail)));
  offer(filters.status, Object.keys(TONES));
  for (const filter of Object.values(filters)) filter.oninput = relist;
  byId("page-back").onclick = () => turnTo(page - 1);
  byId("page-on").onclick = () => turnTo(page + 1);
  whenever(["select"], () =>
    turnTo(Math.floor(Math.max(0, view.listed.indexOf(view.selected)) / ROWS_ON_SCREEN)),
  );
  whenever(["filter", "mark", "layout"], draw);
  whenever(["mark"], offerLabels);
  draw();
})();
