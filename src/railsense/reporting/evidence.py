"""Each pass's clip at each site: kept from the last page, cut from its recording, or its scan's."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.history.marks import Span
from railsense.history.results import Pass, Site, Visit
from railsense.history.sources import Source
from railsense.reading.formats import open_recording
from railsense.recording.recording import Channel, Recording
from railsense.reporting.clips import (
    Clip,
    least_weight,
    main_channel,
    paint,
    source_key,
    weight,
)
from railsense.reporting.pages import REPORT, stored_clips
from railsense.scanning.fingerprint import fingerprint
from railsense.scanning.results import IMPACT

CLIP_S = 3.0
MAX_BYTES = 12_000_000
READING_S = 6.0
"""No further recording is opened after this long. The next `compare` goes on from there."""

Key = tuple[int, int]
"""The indices of a site and of a pass."""


def gather_evidence(
    sites: Sequence[Site], passes: Sequence[Pass], wanted: Iterable[Key], last_page: Path | None
) -> dict[Key, Clip]:
    """Return as many of the `wanted` clips as fit in a page, in the order given."""
    spans = {
        (site, run): span
        for site, run in wanted
        if (span := _span(sites[site], sites[site].history[run], passes[run]))
    }
    by_source = _by_source(stored_clips(last_page) if last_page else [])
    deadline = time.monotonic() + READING_S
    found: dict[Key, Clip] = {}
    sizes: dict[Key, int] = {}
    for run in sorted({run for _, run in spans}, reverse=True):
        # The clips of one pass tell how many sites will fit, so no more are cut than that.
        usual = sum(sizes.values()) // len(sizes) if sizes else 0
        keys = _fitting(spans, [sizes.get(key, usual) for key in spans])
        own = {key: spans[key] for key in keys if key[1] == run}
        kept = by_source[source_key(passes[run].source)]
        clips = {key: clip for key, span in own.items() if (clip := _around(kept, span))}
        lacking = {key: span for key, span in own.items() if key not in clips}
        if lacking and time.monotonic() < deadline:
            clips |= _cut(passes[run].source, lacking)
        if lacking.keys() - clips.keys() and (folder := passes[run].folder):
            kept += _by_source(stored_clips(Path(folder) / REPORT))[source_key(passes[run].source)]
        for key in lacking.keys() - clips.keys():
            if clip := _around(kept, spans[key], slack_s=CLIP_S / 2):
                clips[key] = clip
        found |= clips
        sizes |= {key: weight(clip) for key, clip in clips.items()}
    keys = _fitting(spans, [sizes.get(key, 0) for key in spans])
    return {key: found[key] for key in keys if key in found}


def _fitting(keys: Iterable[Key], sizes: Sequence[int]) -> list[Key]:
    return [key for key, total in zip(keys, np.cumsum(sizes), strict=True) if total <= MAX_BYTES]


def _span(site: Site, visit: Visit, run: Pass) -> Span | None:
    """Return the seconds about the worst of a site, or about that place on a clear pass."""
    if visit.channel is None or visit.start_s is None or visit.end_s is None:
        return None
    peaked = (it for it in (visit, *site.history[::-1]) if it.span and it.peak is not None)
    worst, share = next(peaked, visit), 0.5
    if worst.span and worst.peak is not None and worst.length_m:
        share = float(np.clip((worst.peak - worst.span[0]) / worst.length_m, 0, 1))
    ends = (visit.start_s, visit.end_s)[:: run.direction or 1]
    # The worst of a long stretch may lie at its very end, and the clip should hold the stretch.
    margin_s = 0 if site.kind == IMPACT else min(CLIP_S, visit.end_s - visit.start_s) / 2
    middle_s = np.clip(
        np.interp(share, (0, 1), ends), visit.start_s + margin_s, visit.end_s - margin_s
    )
    start_s = max(0.0, float(middle_s) - CLIP_S / 2)
    return Span(run.source, visit.channel, start_s, start_s + CLIP_S)


def _by_source(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    by_source = defaultdict(list)
    for clip in clips:
        by_source[clip["source"]].append(clip)
    return by_source


def _around(clips: Sequence[Clip], span: Span, slack_s: float = -CLIP_S / 4) -> Clip | None:
    """Return a clip that holds the middle of a span, or comes within `slack_s` of it."""
    middle = (span.start_s + span.end_s) / 2
    holding = (it for it in clips if it["start_s"] - slack_s <= middle <= it["end_s"] + slack_s)
    return next((it for it in holding if it["channel"] == span.channel and it["end_s"] > 0), None)


def _cut(source: Source, spans: dict[Key, Span]) -> dict[Key, Clip]:
    """Return no more than was read, if the file is gone, changed or broken. Its scan said why."""
    clips: dict[Key, Clip] = {}
    with suppress(RailsenseError, OSError):
        if not source.path or source.fingerprint not in (None, fingerprint(Path(source.path))):
            return clips
        recording = open_recording(Path(source.path), source.reading)
        keys = _fitting(spans, [least_weight(CLIP_S, recording.rate)] * len(spans))
        for key, samples in _stretches(recording, {key: spans[key] for key in keys}):
            signal, channel = _named_channel(samples, recording.channels, spans[key].channel)
            clips[key] = paint(signal, recording.rate, channel, spans[key])
    return clips


def _stretches(recording: Recording, spans: dict[Key, Span]) -> Iterator[tuple[Key, Floats]]:
    """Yield each span's samples, with NaN in gaps, from one pass that stops after the last."""
    length = round(CLIP_S * recording.rate)
    firsts = {key: round(span.start_s * recording.rate) for key, span in spans.items()}
    begun: dict[Key, Floats] = {}
    for block in recording.blocks():
        for key, first in list(firsts.items()):
            low, high = max(first, block.start), min(first + length, block.end)
            if low < high:
                empty = np.full((len(block.samples), length), np.nan, np.float32)
                part = block.samples[:, low - block.start : high - block.start]
                begun.setdefault(key, empty)[:, low - first : high - first] = part
            if first + length <= block.end:
                del firsts[key]
                if key in begun:
                    yield key, begun.pop(key)
        if not firsts:
            return
    yield from begun.items()


def _named_channel(
    samples: Floats, channels: Sequence[Channel], name: str
) -> tuple[Floats, Channel]:
    """Return the channel of that name; of a stack such as `ax+ay+az`, its main one."""
    rows = [at for at, it in enumerate(channels) if it.name in name.split("+")]
    rows = rows or list(range(len(channels)))
    return main_channel(samples[rows], [channels[at] for at in rows])
