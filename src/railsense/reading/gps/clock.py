"""Putting a GPS log on a recording's clock."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.gps.log import GpsLog
from railsense.reading.times import DAY_S, parse_moment
from railsense.track.fixes import Fixes
from railsense.track.series import SHORT_GAP_S, SPARSE_GAP_S

ZONE_HOURS = (
    *range(-12, 15),
    -9.5,
    -3.5,
    -2.5,
    3.5,
    4.5,
    5.5,
    5.75,
    6.5,
    8.75,
    9.5,
    10.5,
    12.75,
    13.75,
)
"""The offsets from UTC that are in use."""


def parse_start(text: str) -> datetime | tzinfo:
    """Read what `--start` was given: a time, or only the zone of the recording's own clock."""
    text = text.strip()
    try:
        if re.fullmatch(r"(?i)(utc|gmt)?([-+][\d:]+)?|z", text) and text:
            return parse_moment(f"2000-01-01T00:00{text}").tzinfo or UTC
        return parse_moment(text) if re.match(r"\d.*[T ]\d", text) else ZoneInfo(text)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        raise RailsenseError(
            f"--start {text!r} is not understood. Give a time such as 2026-03-01T09:30:00+01:00, "
            "or the zone of the recording's own clock, such as +01:00 or Europe/Berlin."
        ) from None


def align(
    log: GpsLog,
    path: Path,
    *,
    name: str,
    start: datetime | None,
    duration_s: Callable[[], float],
    report: Callable[[str], None],
) -> Fixes:
    """Return the fixes with times counted from `start`, when the recording `name` began.

    `duration_s` may have to read the whole recording, so it is called only where it decides.
    """
    duration_s = cache(duration_s)
    if log.clock == "elapsed":
        zero_s = 0.0
    elif start is None and log.began_s is not None:
        zero_s = log.began_s
    elif start is None:
        raise RailsenseError(
            f"{name}: has no clock to match {path} to. Say when the recording began with --start; "
            f"the log runs {_span(log)}."
        )
    elif (start.tzinfo is None) == (log.clock == "local"):
        zero_s = _on_day(log, start.replace(tzinfo=start.tzinfo or UTC).timestamp())
    else:
        zero_s = _find_zone(log, path, name, start, duration_s(), report)
    fixes = log.fixes.shifted(-zero_s)
    later = fixes.time_s[fixes.time_s >= 0]
    if not len(later) or (later.min() > SHORT_GAP_S and later.min() > duration_s()):
        began = "at 0 s" if start is None or log.clock == "elapsed" else start.isoformat()
        raise RailsenseError(
            f"{name}: does not overlap {path} in time. The recording began {began} and the log "
            f"runs {_span(log)}. Check the file, or correct the clock and its zone with --start."
        )
    return fixes


def _on_day(log: GpsLog, start_s: float) -> float:
    """Return `start_s` on the log's count; a log without dates is of the day that fits best."""
    if log.dated:
        return start_s
    middle_s = (log.fixes.time_s.min() + log.fixes.time_s.max()) / 2
    return start_s - DAY_S * round((start_s - float(middle_s)) / DAY_S)


def _find_zone(
    log: GpsLog,
    path: Path,
    name: str,
    start: datetime,
    duration_s: float,
    report: Callable[[str], None],
) -> float:
    """Return the log's count at `start` where one clock has no zone and one zone alone fits."""
    times = np.sort(log.fixes.time_s)
    logged_s = np.r_[0, np.cumsum(np.minimum(np.diff(times), SPARSE_GAP_S))]
    start_s = start.replace(tzinfo=start.tzinfo or UTC).timestamp()
    sign = 1 if log.clock == "local" else -1
    fits: dict[float, tuple[timezone, float]] = {}
    for hours in sorted(ZONE_HOURS, key=abs):
        zero_s = _on_day(log, start_s + sign * 3600 * hours)
        shared_s = float(np.ptp(np.interp([zero_s, zero_s + duration_s], times, logged_s)))
        if shared_s > 0:
            fits.setdefault(zero_s, (timezone(timedelta(hours=hours)), shared_s))
    vague = path if log.clock == "local" else name
    if len(fits) == 1:
        ((zero_s, (zone, shared_s)),) = fits.items()
        if shared_s >= min(duration_s, logged_s[-1]) / 2:
            if zone != UTC:
                report(f"{vague}: has a clock without a zone; only {zone} makes the two overlap.")
            return zero_s
    zones = ", ".join(str(zone) for zone, _ in list(fits.values())[:4])
    cause = f"several zones fit ({zones})" if len(fits) > 1 else "in no zone do they overlap well"
    remedy = (
        "Give --start as the log's clock read it, without a zone"
        if log.clock == "local"
        else "State the zone with --start, such as --start=+01:00, or give the whole time"
    )
    raise RailsenseError(
        f"{vague}: has a clock without a zone, and {cause}: {name} began {start.isoformat()} and "
        f"{path} runs {_span(log)}. {remedy}."
    )


def _span(log: GpsLog) -> str:
    first, last = log.fixes.time_s.min(), log.fixes.time_s.max()
    if log.clock == "elapsed":
        return f"from {first:.0f} s to {last:.0f} s"
    ends = (str(np.datetime64(round(end), "s"))[0 if log.dated else 11 :] for end in (first, last))
    return "from " + " to ".join(end + ("Z" if log.clock == "utc" else "") for end in ends)
