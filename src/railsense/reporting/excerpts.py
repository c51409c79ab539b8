"""The clips of a scan's worst findings, each beside one of normal track."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.history.marks import Span
from railsense.history.subject import Subject
from railsense.model.card import Card
from railsense.reporting.clips import Clip, band_levels, paint, weight
from railsense.scanning.results import Finding, Scan

MAX_FINDINGS = 100
MAX_BYTES = 8_000_000


def gather_excerpts(
    findings: Sequence[Finding], scans: Sequence[Scan], cards: Mapping[str, Card], subject: Subject
) -> dict[str, Any]:
    """Return the `clips` of as many findings as fit, and their `pairs` by finding's index.

    A pair has the indices of its `finding` and `normal` clips, and the `recording` of the latter.
    `cards` are by recording, and the subject's targets are the findings.
    """
    sources = {source.name: source for source in subject.sources}
    references = {
        (scan.recording, channel): samples
        for scan in scans
        for channel, samples in scan.normal_excerpts.items()
    }
    clips: list[Clip] = []
    normal_clips: dict[tuple[str, str, int], int] = {}
    pairs: dict[int, dict[str, Any]] = {}
    size = 0
    for index, finding in enumerate(findings):
        if finding.excerpt is None:
            continue
        if size > MAX_BYTES or len(pairs) == MAX_FINDINGS:
            break
        card, first = cards[finding.recording], len(clips)
        key = finding.recording, finding.channel
        if key not in references:
            alike = (other for other in references if cards[other[0]] is card)
            key = max(
                alike,
                key=lambda it: (it[0] == finding.recording, it[1] == finding.channel),
                default=key,
            )
        normal = references.get(key)
        axis = _telling_axis(finding.excerpt, normal, card.rate_hz)
        how = card.rate_hz, card.channels[axis]
        clips.append(paint(finding.excerpt[axis], *how, subject.targets[index].spans[0]))
        if normal is not None and (*key, axis) not in normal_clips:
            normal_clips[*key, axis] = len(clips)
            clips.append(paint(normal[axis], *how, Span(sources[key[0]], key[1], -1, -1)))
        pairs[index] = {
            "finding": first,
            "normal": normal_clips.get((*key, axis)),
            "recording": key[0],
        }
        size += sum(map(weight, clips[first:]))
    return {"clips": clips, "pairs": pairs}


def _telling_axis(window: Floats, normal: Floats | None, rate: float) -> int:
    """Return the channel of a stack whose spectrum departs most from normal track."""
    if len(window) == 1 or normal is None or normal.shape != window.shape:
        return int(window.std(axis=-1).argmax())
    found, usual = (
        np.log((10 ** (band_levels(it, rate)[0] / 10)).mean(axis=-1)) for it in (window, normal)
    )
    return int(np.square(found - usual).mean(axis=-1).argmax())
