"""Dates and times as people and loggers write them. Every reader parses them here."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

DAY_S = 86_400

_STAMP = re.compile(
    r"(?:(?P<date>\w[\w ,./-]{4,30}?)(?:T|[ _,]+))?"
    r"(?:(?P<hours>\d{1,4}):)?(?P<minutes>\d{1,4}):(?P<seconds>\d\d?)(?:[.,:](?P<fraction>\d+))?"
    r" *(?P<half>[AP]M)? *"
    r"\(?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)? *(?P<sign>[+-])(?P<zh>\d\d?)(?::?(?P<zm>\d\d))?)?\)?",
    re.ASCII,
)
_DATE = re.compile(r"(\d{4}|\d\d?)([-/. ])(\d\d?|[A-Z]{3})\2(\d{4}|\d\d?)", re.ASCII)
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_BASIC_ISO = re.compile(r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)")


@dataclass(frozen=True)
class Stamp:
    """A date, a time, or both."""

    day: date | None
    """None also where the order of day and month is anyone's guess, as in 01/02/2026."""
    seconds: float | None = None
    """Since midnight, or a duration."""
    zone: timezone | None = None
    day_first: bool | None = None
    """The order that the date shows, for reading others of its kind."""
    to_the_minute: bool = False

    @property
    def moment(self) -> datetime | None:
        if self.day is None or self.seconds is None:
            return None
        return datetime.combine(self.day, time(), self.zone) + timedelta(seconds=self.seconds)

    def count(self, *, dated: bool) -> float:
        """Return seconds since 1970 if `dated`, else since midnight; in UTC if it has a zone."""
        days = (self.day - date(1970, 1, 1)).days if dated and self.day else 0
        ahead = self.zone.utcoffset(None).total_seconds() if self.zone else 0
        return days * DAY_S + (self.seconds or 0) - ahead


@lru_cache(maxsize=1024)
def parse_stamp(text: str, day_first: bool | None = None) -> Stamp | None:
    """Read ISO 8601 and its usual relatives; None if the text is no date and no time."""
    text = _BASIC_ISO.sub(r"\1-\2-\3T\4:\5:\6", text.strip().upper()[:80])
    found = _STAMP.fullmatch(text)
    try:
        day, day_first = _day(text if found is None else found["date"] or "", day_first)
        if found is None:
            return Stamp(day, day_first=day_first) if day else None
        fields = [int(found[name] or 0) for name in ("hours", "minutes", "seconds")]
        to_the_minute = not found["hours"] and bool(found["date"] or found["half"])
        hours, minutes, seconds = [*fields[1:], 0] if to_the_minute else fields
        if found["half"]:
            hours = hours % 12 + 12 * (found["half"] == "PM")
        if seconds > 60 or (day and (hours > 24 or minutes > 59)):
            return None
        total = 3600 * hours + 60 * minutes + seconds + float(f"0.{found['fraction'] or 0}")
        ahead = timedelta(hours=int(found["zh"] or 0), minutes=int(found["zm"] or 0))
        zone = timezone(-ahead if found["sign"] == "-" else ahead) if ahead else UTC
    except ValueError:
        return None
    return Stamp(day, total, zone if found["zone"] else None, day_first, to_the_minute)


def _day(text: str, day_first: bool | None) -> tuple[date | None, bool | None]:
    found = _DATE.fullmatch(text)
    if found is None or len(found[1] + found[4]) not in (5, 6) or "9999" in text:
        return None, None
    first, mark, middle, last = found.groups()
    month = int(middle) if middle.isdigit() else _MONTHS.split().index(middle) + 1
    if len(first) == 4:
        return date(int(first), month, int(last)), None
    if mark == "." or middle.isalpha() or int(first) > 12 or month > 12:
        day_first = month <= 12
    elif day_first is None and int(first) != month:
        return None, None
    day, month = (month, int(first)) if day_first is False else (int(first), month)
    return date(int(last), month, day), day_first


def parse_moment(text: str) -> datetime:
    """Read a date with a time. Raise ValueError for anything else."""
    if moment := (stamp := parse_stamp(text)) and stamp.moment:
        return moment
    raise ValueError(f"{text!r} is no date and time")


def to_seconds(cells: "pl.Series", like: Stamp) -> "pl.Series":
    """Count the seconds of cells that are written `like` a stamp; null for any that is not.

    Each minute is parsed once, and its rows add their seconds to it.
    """
    import polars as pl

    def count(text: str) -> float | None:
        stamp = parse_stamp(text, like.day_first)
        if stamp is None or bool(stamp.zone) != bool(like.zone) or (like.day and not stamp.day):
            return None
        return stamp.count(dated=bool(like.day))

    minutes, within = cells, pl.Series([0.0])
    if like.seconds is not None:
        parts = cells.str.extract_groups(r"^([^:]+:(?:[0-9]+:)?)([0-9]+)(?:[.,:]([0-9]+))?(.*)")
        before, seconds, fraction, after = parts.struct.unnest()
        minutes = before + "00" + after
        within = (seconds + "." + fraction.fill_null("0")).cast(pl.Float64)
    distinct = minutes.drop_nulls().unique()
    counts = pl.Series([count(text) for text in distinct], dtype=pl.Float64)
    return minutes.replace_strict(distinct, counts, default=None, return_dtype=pl.Float64) + within
