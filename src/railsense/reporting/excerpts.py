"""The clips of a scan's worst findings, each beside one of normal track."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from railsense.arrays import Floats
from railsense.history.marks import Span
from railsense.history.subject import Subject
from railsense.model.card import Card
from railsense.model.labels import UNKNOWN
from railsense.recording.recording import Channel
from railsense.reporting.clips import Clip, band_levels, main_channel, paint, weight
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
    normal_clips: dict[tuple[str, str, str], int] = {}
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
        signal, usual, channel = _telling_channel(finding, finding.excerpt, normal, card)
        clips.append(paint(signal, card.rate_hz, channel, subject.targets[index].spans[0]))
        if usual is not None and (*key, channel.name) not in normal_clips:
            normal_clips[*key, channel.name] = len(clips)
            clips.append(paint(usual, card.rate_hz, channel, Span(sources[key[0]], key[1], -1, -1)))
        beside = normal_clips.get((*key, channel.name))
        pairs[index] = {"finding": first, "normal": beside, "recording": key[0]}
        size += sum(map(weight, clips[first:]))
    return {"clips": clips, "pairs": pairs}


def _telling_channel(
    finding: Finding, window: Floats, normal: Floats | None, card: Card
) -> tuple[Floats, Floats | None, Channel]:
    """Return the same channel of a finding's window and of normal track's.

    A blow or a rough stretch was measured on the main channel. What a model has named may show in
    any, so that is the one whose spectrum departs most.
    """
    channels = card.channels
    if len(window) == 1:
        channel = replace(channels[0], name=finding.channel)
        return window[0], None if normal is None else normal[0], channel
    signal, channel = main_channel(window, channels)
    if normal is None:
        return signal, None, channel
    if finding.label == UNKNOWN and finding.kind:
        if channel in channels:
            return signal, normal[channels.index(channel)], channel
        return signal, main_channel(normal, channels)[0], channel
    found, usual = (
        np.log((10 ** (band_levels(it, card.rate_hz)[0] / 10)).mean(axis=-1))
        for it in (window, normal)
    )
    axis = int(np.square(found - usual).mean(axis=-1).argmax())
    return window[axis], normal[axis], channels[axis]
