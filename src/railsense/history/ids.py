"""Ids that stay with their sites, by a register in the comparison's folder.

The register keeps when some passes met each site. Those times hold whatever becomes of chainage,
of the model or of the other passes.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from railsense.errors import RailsenseError
from railsense.history.grouping import JOIN_M
from railsense.history.passes import Traversal
from railsense.history.visits import Story

REGISTER = "sites.json"
LETTERS, DIGITS = "CGHKLPRTVWXYZ", "23456789"
"""An id such as `K7TR4` is neither a number, a date nor a word, and is hard to misread."""
ANCHORS = 4


class _Anchor(BaseModel):
    recording: str
    channel: str
    start_s: float
    end_s: float


class _Entry(BaseModel):
    site: str
    label: str
    rail: str
    span: tuple[float, float]
    frame: str | None
    """The route or distance column that `span` is measured by, if any."""
    anchors: list[_Anchor]
    """The latest first."""


class Register(BaseModel):
    """Every id that was ever given, so that none is given twice and a site can get its own."""

    format_version: int = 1
    sites: list[_Entry] = []

    @classmethod
    def read(cls, folder: Path) -> "Register":
        path = folder / REGISTER
        try:
            register = cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            raise RailsenseError(
                f"{path}: is damaged, so the sites' ids cannot be kept. Restore it, or move it "
                "away to give new ids; marks then find their sites by time."
            ) from error
        if register.format_version > cls().format_version:
            raise RailsenseError(f"{path}: was written by a newer railsense. Upgrade railsense.")
        return register

    def write(self, folder: Path) -> None:
        (folder / REGISTER).write_text(self.model_dump_json(), encoding="utf-8")

    def name(
        self, stories: Sequence[Story], passes: Sequence[Traversal], marked: Collection[str]
    ) -> list[str]:
        """Return and enter each site's id. Where two sites have become one, a marked id stays."""
        frame = _frame(passes)
        ids = [""] * len(stories)
        entries, given = {it.site: it for it in self.sites}, set()
        pairs = sorted(
            self._pairs(stories, passes, frame), key=lambda it: (it[1] not in marked, it)
        )
        for _, site, at in pairs:
            if not ids[at] and site not in given:
                ids[at] = site
                given.add(site)
        for at, story in enumerate(stories):
            anchors = _anchors(story, passes)
            ids[at] = ids[at] or _new_id(anchors[-1], entries)
            entries[ids[at]] = _Entry(
                site=ids[at],
                label=story.group.label,
                rail=story.group.rail,
                span=story.span,
                frame=frame,
                anchors=anchors,
            )
        self.sites = list(entries.values())
        return ids

    def _pairs(
        self, stories: Sequence[Story], passes: Sequence[Traversal], frame: str | None
    ) -> Iterator[tuple[float, str, int]]:
        """Yield each id with each site that lies at its place, and how unlike the two are."""
        rails = np.array([story.group.rail for story in stories])
        starts, ends = np.array([story.group.reach for story in stories]).reshape(-1, 2).T
        runs = defaultdict(list)
        for run in passes:
            runs[run.ride.key].append(run)
        for entry in self.sites:
            stored = (entry.rail, *entry.span) if frame and entry.frame == frame else None
            if not (place := next(_places(entry, runs), stored)):
                continue
            rail, start, end = place
            near = (rails == rail) & (starts <= end + JOIN_M) & (start - JOIN_M <= ends)
            for at in np.flatnonzero(near).tolist():
                low, high = stories[at].span
                shared = min(high, end) - max(low, start) + JOIN_M
                likeness = shared / (max(high, end) - min(low, start) + JOIN_M)
                same = entry.anchors == _anchors(stories[at], passes)
                yield -likeness - (entry.label == stories[at].group.label) - same, entry.site, at


def _places(entry: _Entry, runs: dict[str, list[Traversal]]) -> Iterator[tuple[str, float, float]]:
    for anchor in entry.anchors:
        for run in runs.get(anchor.recording, ()):
            ((start, end),) = run.spans(np.array([[anchor.start_s, anchor.end_s]]))
            for rail, channel in run.channels.items():
                if np.isfinite(start) and (channel == anchor.channel or len(run.channels) == 1):
                    yield rail, start, end


def _frame(passes: Sequence[Traversal]) -> str | None:
    scans = [run.ride.scan for run in passes]
    frames = (f"{it.route} {it.start_km or 0}" for it in scans if it.route or it.basis == "column")
    return next(frames, None)


def _anchors(story: Story, passes: Sequence[Traversal]) -> list[_Anchor]:
    """Return the latest sightings, and last the first one."""
    visits = sorted({seen.visit for seen in story.group.sightings}, reverse=True)
    return [
        _Anchor(
            recording=passes[at].ride.key,
            channel=story.history[at].channel or "",
            start_s=story.history[at].start_s or 0,
            end_s=story.history[at].end_s or 0,
        )
        for at in dict.fromkeys(visits[: ANCHORS - 1] + visits[-1:])
    ]


def _new_id(first: _Anchor, taken: Collection[str]) -> str:
    """Derive an id from the first sighting, so that a fresh folder gives the same, if it can."""
    seed = hashlib.sha256(first.model_dump_json().encode()).digest()
    for attempt in count():
        digest = hashlib.sha256(seed + str(attempt).encode()).digest()
        alphabets = [LETTERS, DIGITS, LETTERS] + [LETTERS + DIGITS] * (2 + attempt // 8)
        site = "".join(it[byte % len(it)] for it, byte in zip(alphabets, digest, strict=False))
        if site not in taken:
            break
    return site
