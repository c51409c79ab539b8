"""What a file says about itself, above its rows or in its metadata.

To teach railsense a new logger, add a row to `_PATTERNS`. A pattern's named groups are facts, and
so is what its row implies. A later match outranks an earlier one.

rate, kilo       samples a second, and whether they are thousands
step, step_unit  the time from row to row
date, time       the start; `dmy` for a date whose day comes first
units            a cell for each column, or one for all
unit NAME        the unit of one column
counter          the column that counts samples, lost ones too
names            the header, where it could not be told from the lines around it
rows             a pattern that the table's rows start with, among lines of other kinds
slow_timecode    whether timecode takes 1.001 s for each second
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from railsense.reading.times import parse_stamp
from railsense.reading.units import parse_unit

_ROWS = re.compile(rb'^(?:[ \t",;]*[-+.]?\d.*\n){3}', re.MULTILINE)
_KEY = r"(?:^|[,;|\t])[^\w\n]{0,8}"
_IS = r"[ \t\"',;:=|]{1,8}"
_NUMBER = r"(?![1-9]\d{0,2},\d{3}\b)\d+(?:[.,]\d+)?(?:e[-+]?\d+)?(?![\d:]|\.\d)"  # Not 1,000.
_RATE = rf"(?P<rate>{_NUMBER})[ \t\",;]*(?P<kilo>k)?"
_DATE = r"(?P<date>\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4})"
_TIME = (
    r"(?P<time>\d\d?:\d\d:\d\d(?:[.,]\d+(?![\d:]))?(?: ?[ap]m)?"
    r"(?: ?(?:z\b|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc|gmt))?)"
)
_START = r"(?:recording|measurement|log)?[ _]?(?:start(?:ed)?|recorded)(?: at| on)?[ _]?"
_NTSC = r"(?:\d+/1001|23\.?9[78]|29\.?97|59\.?94)"
_SAMPLING = r"(?:acc\w* |sensor |imu )?(?:sampl(?:e|ing)|update|output(?: data)?|data)[ _]?"

_USUAL_HZ = [base * 2.0**power for base in (1, 10, 100, 375) for power in range(15)]

_PATTERNS: tuple[tuple[str, Mapping[str, str]], ...] = (
    # Many loggers, among them Gulf Coast's and Xsens's
    (rf"{_KEY}(?:fs|odr|rate){_IS}{_RATE}hz", {}),
    (rf"{_KEY}{_SAMPLING}(?:rate|freq(?:uency)?){_IS}{_RATE}(?:hz|sps|s/s|(?! *[a-z]))", {}),
    (rf"{_KEY}{_SAMPLING}(?:rate|freq\w*)\W{{0,2}}_?(?P<kilo>k)?hz\W?{_IS}(?P<rate>{_NUMBER})", {}),
    (
        rf"{_KEY}(?:sampl(?:e|ing)[ _]?(?:interval|period)|dt){_IS}(?P<step>{_NUMBER})"
        r"[ \t\",;]*(?P<step_unit>[mµu]?s)(?:ec\w*)?\b",
        {},
    ),
    (rf"^\W{{0,8}}(?:{_START})?date{_IS}{_DATE}", {}),
    (rf"^\W{{0,8}}(?:{_START})?time{_IS}{_TIME}", {}),
    (rf"^\W{{0,8}}(?:{_START}(?:time|date)?|date(?:\W*time)?){_IS}{_DATE}(?:t|{_IS}){_TIME}", {}),
    (r"^\W{0,8}(?:y_unit_label|units?)\"?[ :=]*[,;\t]?(?<=\W)(?P<units>.+)", {}),
    (rf"actigraph.{{0,120}} at {_RATE}hz", {}),
    # LabVIEW. A step of 1 is what it writes when it was told none.
    (
        rf"^\"?delta_x{_IS}(?!1(?:[.,]0*)?(?![\d.,]))(?P<step>{_NUMBER})",
        {"step_unit": "s", "unit x_value": "s"},
    ),
    (r"^(?P<names>\"?x_value\W.*)", {"rows": r"[-+\t,;\" ]*(?:[\d.]|NaN|Inf)"}),
    # Xsens MT Manager
    (r"\A\"?//[\s\S]*^\"?(?P<counter>(?:packet)?counter)\W.*acc_x", {}),
    (r"\A(?![\s\S]*hz)\"?//[\s\S]*sampletimefine", {"unit sampletimefine": "0.1ms"}),
    # Android's GNSS Logger, less the positions that it took from the network
    (
        r"^\"?# *(?P<names>fix\W+provider\W.*)",
        {"rows": r"[\" ]*(?i:fix\b(?!\W+(?:nlp|network)))", "unit speed": "m/s"},
    ),
    (r"\bseconds.?elapsed\b", {"unit speed": "m/s"}),  # Sensor Logger
    # WAV: AudioMoth, GUANO, iXML, Sound Devices
    (r"recorded at (?P<time>[\d:.]+) (?P<dmy>\d\d/\d\d/\d{4}) \(?(?P<zone>utc[-+\d:]*)?", {}),
    (rf"^timestamp: *{_DATE}[t ]{_TIME}", {"zone": "", "dmy": ""}),
    (rf"\A(?![\s\S]*<timecode_flag>df)[\s\S]*<timecode_rate>{_NTSC}", {"slow_timecode": "yes"}),
    (rf"speed=0?{_NTSC}\d*-?nd", {"slow_timecode": "yes"}),
)


@dataclass(frozen=True)
class Stated:
    """The facts that this module's docstring lists."""

    rate: float | None = None
    start: datetime | None = None
    units: str = ""
    unit_of: Mapping[str, str] = field(default_factory=dict)
    """By a column's name, in lower case."""
    names: str = ""
    rows: str = ""
    slow_timecode: bool = False


@lru_cache(maxsize=64)
def read_stated(text: str) -> Stated:
    """Find what the lines above a table, or the notes in a sound file, say."""
    facts: dict[str, str] = {}
    for pattern, implied in _PATTERNS:
        for found in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE):
            facts |= {**found.groupdict(""), **implied}
    rate = _number(facts.get("rate")) * (1000 if facts.get("kilo") else 1)
    unit, step = parse_unit(facts.get("step_unit", "")), _number(facts.get("step"))
    if not rate and unit and step * unit.factor:
        rate = _rate_of(step * unit.factor)
    if rate and "counter" in facts:
        facts[f"unit {facts['counter'].lower()}"] = f"{1 / rate}s"
    day = facts.get("dmy") or facts.get("date", "")
    start = f"{day} {facts.get('time', '')}{facts.get('zone', '')}"
    stamp = parse_stamp(start, True if facts.get("dmy") else None)
    return Stated(
        rate or None,
        stamp.moment if stamp else None,
        facts.get("units", "").rstrip("\r"),
        {name[5:]: unit for name, unit in facts.items() if name.startswith("unit ")},
        facts.get("names", ""),
        facts.get("rows", ""),
        "slow_timecode" in facts,
    )


def preamble(head: bytes) -> str:
    """Return what stands above the first few lines that start with numbers."""
    rows = _ROWS.search(head, 0, 16_384)
    return head[: rows.start() if rows else 16_384].decode(errors="replace")


def _rate_of(step_s: float) -> float:
    """LabVIEW rounds the step to microseconds, so that 6400 Hz would read as 6410 Hz."""
    rate = float(f"{1 / step_s:.7g}")
    meant = (usual for usual in _USUAL_HZ if round(1 / usual, 6) == step_s)
    return rate if rate.is_integer() else next(meant, rate)


def _number(text: str | None) -> float:
    return float((text or "0").replace(",", "."))
