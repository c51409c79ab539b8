// What each pass heard at the open site, the latest first.
"use strict";

clips.show((site) => {
  const all = (visits.get(site.index) ?? []).toReversed();
  const heard = all.filter((it) => it.clip !== null);
  const sighting = heard.find((it) => it.state === "seen");
  const contrast =
    heard.find((it) => it.state === "clear") ?? heard.findLast((it) => it !== sighting);
  const shown = all.map((visit) => ({
    title: passName(visit.recording),
    text: listing(
      visit.state === "seen" && visit.severity_db !== null
        ? `${fixed(visit.severity_db, 1)} dB`
        : STATES[visit.state],
      visit.state === "seen" && data.has_chainage && `${fixed(visit.length_m)} m`,
      visit.change_db !== null && `change ${signed(visit.change_db)}`,
      visit.start_s !== null && `at ${clock(visit.start_s)}`,
    ),
    clip: visit.clip === null ? undefined : data.clips[visit.clip],
    key: /** @type {"p" | "n" | undefined} */ (
      visit === sighting ? "p" : visit === contrast ? "n" : undefined
    ),
  }));
  const lacks = all.some((it) => it.start_s !== null && it.clip === null);
  return {
    shown: [...shown.filter((it) => it.clip), ...shown.filter((it) => !it.clip)],
    note: lacks
      ? "Only the latest passes at the most urgent sites have a picture, and only if their recordings were found."
      : "",
  };
});
