"""`sites.html`: every site with its history and evidence, and the level by place and pass."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from railsense.history.marks import rulings
from railsense.history.marks_file import read_marks
from railsense.history.results import Comparison, LevelMap, Pass, Site
from railsense.history.subject import Subject
from railsense.reporting.clips import encoded
from railsense.reporting.evidence import gather_evidence
from railsense.reporting.marking import as_rows, marking_data
from railsense.reporting.pages import SITES, review_scripts, write_page

MAX_SITES = 5000
"""The most urgent; `sites.csv` holds all."""
MAX_VISITS, MAX_CLIPS, MAX_MAPPED = 12, 6, 400
"""How many of the latest passes are listed at a site, are heard there, and are in the map."""
STEPS, STEP_DB = 1000, 0.5
"""The map's level is a byte: 0 where not assessed, and else 128 plus so many steps."""


def write_compare_page(
    comparison: Comparison, path: Path, *, simulated: bool = False, folder: Path | None = None
) -> None:
    """Write the page, and beside it what `review` and `train` need.

    `folder` is where they will end up. It holds the marks, and the last page with its clips.
    """
    passes, sites = comparison.passes, comparison.sites[:MAX_SITES]
    own = read_marks([folder] if folder else [])
    subject = Subject.of_comparison(comparison, own)
    subject.write(path.parent)
    subject = Subject(subject.sources, subject.targets[:MAX_SITES], subject.inherited)
    listed = [_listed(site) for site in sites]
    wanted = ((at, run) for at, runs in enumerate(listed) for run in _heard(sites[at], runs))
    clips = gather_evidence(sites, passes, wanted, folder and folder / SITES)
    numbers = {key: number for number, key in enumerate(clips)}
    said = rulings(comparison.marks, subject.targets)
    items = [
        _item(site, len(passes)) | {"overruled": site.overruled and ruling and ruling.latest.id}
        for site, ruling in zip(sites, said, strict=True)
    ]
    visits = [
        {"item": at, "recording": run, "clip": numbers.get((at, run))} | _visit(sites[at], run)
        for at, runs in enumerate(listed)
        for run in runs
    ]
    levels = comparison.levels or _levels_of_findings(comparison)
    course = comparison.course[np.isfinite(comparison.course).all(axis=1)].round(6)
    write_page(
        "sites.html",
        path,
        styles=["review.css"],
        scripts=review_scripts("sites", "strip", "evidence"),
        data={
            **marking_data(subject, own, (), passes[-1].source.window_s),
            "items": _columns(items),
            "left_out": len(comparison.sites) - len(sites),
            "course": {"latitude": course[:, 0].tolist(), "longitude": course[:, 1].tolist()},
            "clips": list(clips.values()),
            "visits": _columns(visits),
            "passes": [_pass(run) for run in passes],
            "has_chainage": comparison.has_chainage,
            "stops": [(name, float(place)) for name, place in comparison.stops],
            "levels": _map(levels),
        },
        kept={"marks": as_rows(own), "problem": None},
        simulated=simulated,
        comparison=comparison,
        sites=sites,
        line=(levels.start, levels.end),
        rails=sorted({rail for run in passes for rail in run.assessed}),
    )


def _seen(site: Site) -> list[int]:
    return [at for at, visit in enumerate(site.history) if visit.state == "seen"]


def _listed(site: Site) -> list[int]:
    """Return the latest passes; and the last that saw the site, however long ago."""
    return sorted({*range(len(site.history))[-MAX_VISITS:], *_seen(site)[-1:]})


def _heard(site: Site, listed: Sequence[int]) -> list[int]:
    went = [run for run in listed if site.history[run].start_s is not None]
    return sorted({*went[-MAX_CLIPS:], *_seen(site)[-1:]})


def _item(site: Site, passes: int) -> dict[str, Any]:
    """Return a site as it was found, with the stretch of its latest sighting for marks to name."""
    run = (_seen(site) or [passes - 1])[-1]
    visit = site.history[run]
    return site.row() | {
        "label": site.found_label or site.label,
        "from": round(float(site.span[0]), 1),
        "to": round(float(site.span[1]), 1),
        "recording": run,
        "channel": visit.channel or "",
        "start_s": visit.start_s or 0,
        "end_s": visit.end_s or 0,
    }


def _visit(site: Site, run: int) -> dict[str, Any]:
    visit = site.history[run]
    figures = ("start_s", "end_s", "severity_db", "change_db", "length_m")
    values = ((name, getattr(visit, name)) for name in figures)
    rounded = {name: value if value is None else round(float(value), 2) for name, value in values}
    return {"state": visit.state, "channel": visit.channel, **rounded}


def _pass(run: Pass) -> dict[str, Any]:
    return {
        "name": run.name,
        "date": run.start and f"{run.start:%Y-%m-%d}",
        "direction": int(run.direction),
    }


def _columns(rows: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """NaN, which JSON cannot hold, is the one value that differs from itself."""
    names = rows[0] if rows else ()
    return {name: [row[name] if row[name] == row[name] else None for row in rows] for name in names}


def _map(levels: LevelMap) -> dict[str, Any]:
    rails = {}
    for rail, level_db in levels.level_db.items():
        steps = (128 + level_db[-MAX_MAPPED:] / STEP_DB).round().clip(1, 255)
        rails[rail] = [encoded(row) for row in np.nan_to_num(steps).astype(np.uint8)]
    return {"from": levels.start, "to": levels.end, "step_db": STEP_DB, "rails": rails}


def _levels_of_findings(comparison: Comparison) -> LevelMap:
    """Scans of format 1 hold no levels: their map is 0 dB where assessed, but for the sightings."""
    passes, sites = comparison.passes, comparison.sites
    spans = [it for run in passes for it in run.assessed.values()] + [[it.span for it in sites]]
    places = np.concatenate([np.ravel(it) for it in spans])
    start, end = float(places.min()), float(max(places.max(), places.min() + 1))
    rails = {rail for run in passes for rail in run.assessed} | {site.rail for site in sites}
    levels = {rail: np.full((len(passes), STEPS), np.nan) for rail in sorted(rails)}

    def steps(low: float, high: float) -> slice:
        first, last = (int(STEPS * (place - start) / (end - start)) for place in (low, high))
        return slice(first, last + 1)

    for at, run in enumerate(passes):
        for rail, stretches in run.assessed.items():
            for low, high in stretches.tolist():
                levels[rail][at, steps(low, high)] = 0
    for site in sites:
        for at in _seen(site):
            visit = site.history[at]
            levels[site.rail][at, steps(*(visit.span or site.span))] = visit.severity_db or 0
    return LevelMap(start, end, levels)
