// The report's list: findings, each from one recording.
"use strict";

const findings = /** @type {Finding[]} */ (items);
const severalRecordings = data.sources.length > 1;

/** @type {Page} */
const page = (() => {
  const shared = cells.columns;
  /** @param {Finding} it */
  const recording = (it) => data.sources[it.recording].name;
  /** @param {Finding} it */
  const date = (it) => data.recordings[it.recording].date;
  /** @param {Finding} it */
  const extraDate = (it) => !recording(it).includes(date(it) ?? "") && date(it);
  /** @param {Finding} it */
  const peak = (it) => it.peak !== null && amount(it.peak, data.recordings[it.recording].unit);
  /** @param {Finding} it */
  const hasOwnName = (it) => it.label !== data.review.unknown;

  /** @type {(Column<Finding> | false)[]} */
  const columns = [
    shared.rank,
    shared.label,
    shared.rail,
    shared.km,
    shared.length,
    shared.between,
    shared.position,
    severalRecordings && { title: "Recording", kind: "text", value: recording, under: extraDate },
    {
      title: "Time",
      kind: "number",
      value: (it) => it.start_s,
      show: (it) => clock(it.start_s),
      under: (it) => !anyLength && `for ${fixed(it.end_s - it.start_s, 1)} s`,
    },
    !severalRecordings && findings.some(date) && { title: "Date", kind: "paper-only", value: date },
    anyHas("severity_db") && {
      title: "Severity, dB",
      kind: "number",
      falling: true,
      value: (it) => it.severity_db,
      show: (it) => fixed(it.severity_db, 1),
      under: (it) => peak(it) && `peak ${peak(it)}`,
    },
    findings.some(hasOwnName) && {
      title: "Confidence",
      kind: "number",
      falling: true,
      value: (it) => it.confidence,
      show: (it) => percent(it.confidence),
    },
    shared.review,
  ];
  const anyLength = Boolean(shared.length);

  /** @param {Finding} it */
  function facts(it) {
    const isReversed = isRail(it.rail) && it.rail !== it.channel;
    return {
      ...cells.placeFacts(it),
      ...(isReversed && { Rail: `${it.rail} (${it.channel} channel, run in reverse)` }),
      Peak: peak(it),
      "Worst at": listing(
        it.peak_m !== null && `km ${km(it.peak_m)}`,
        it.peak_s !== null && clock(it.peak_s),
      ),
      Amount: typeof it.amount === "number" && amount(it.amount, null),
      Confidence: hasOwnName(it) && percent(it.confidence),
      Wavelength: it.wavelength_mm !== null && `${fixed(it.wavelength_mm)} mm`,
      Speed: it.speed_kmh !== null && `${fixed(it.speed_kmh)} km/h`,
      Time: `${clock(it.start_s)} – ${clock(it.end_s)}`,
      Recording: listing(recording(it), extraDate(it)),
    };
  }

  function tiles() {
    const expected = findings.filter((it) => it.expected && !marks.isSettled(it)).length;
    const reviewed = findings.filter(marks.decision);
    const toCheck = findings.filter(cells.needsVisit).length;
    return [
      {
        title: "To check",
        figure: count(toCheck),
        note: listing(
          toCheck === 1 ? "finding" : "findings",
          expected && `and ${count(expected)} expected`,
          data.left_out && `and ${count(data.left_out)} more in findings.csv`,
        ),
        lists: { status: "to check" },
      },
      {
        title: "Reviewed",
        figure: count(reviewed.length),
        note: listing(
          ...[...grouped(reviewed, marks.status)].map(([name, it]) => `${it.length} ${name}`),
        ),
      },
    ];
  }

  /** @type {Page<Finding>} */
  const own = {
    noun: "finding",
    columns: present(columns),
    heading: (it) => `${it.index + 1}. ${marks.name(it)}`,
    where: (it) => (it.start_m === null ? clock(it.start_s) : `km ${km(it.start_m)}`),
    facts,
    tiles,
  };
  return own;
})();
