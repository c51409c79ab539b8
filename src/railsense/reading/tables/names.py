"""What a column's name says about it. To teach railsense a new name, add it to a pattern here."""

import functools
import re
import unicodedata
from dataclasses import dataclass, replace

from railsense.reading import units
from railsense.recording.recording import AXES, RAILS

TIME, SPEED, DISTANCE, LATITUDE, LONGITUDE = "time", "speed", "distance", "latitude", "longitude"
PLACE_ROLES = (SPEED, DISTANCE, LATITUDE, LONGITUDE)
NO_SIGNAL = "no signal"
OTHER = "other"

# Patterns match a whole name, in lower case, without its unit and without punctuation.
_ACCELEROMETER = r"acceler(?:ation|ometer)|accel|accl|acc|ac|a|gforce|gf|beschleunigung"
_GYROSCOPE = r"gyroscope|gyro|gyr|gy|g|w|as|omega|ang(?:ular)?(?:velocity|vel|rate)|rotationrate"
_WITHOUT_GRAVITY = r"linear|lin|user|free|withoutg"
_FILLER = (
    rf"(?:{_WITHOUT_GRAVITY}|imu|sensor|field|motion|total|withg|includinggravity|raw|axis"
    r"|accelerometer|rotation){0,4}"
)
_ROLES = {
    TIME: r".*time(?:stamp|fine|utc)?|time(?:stamp|since|elapsed|of).*|t|ts|stamp|date|epoch|unix"
    r"|xvalue|utc|(?:seconds)?elapsed|ticks?|clock|zeit|temps|tiempo|tijd"
    r"|s|secs?|seconds|ms|us|ns|(?:milli|micro|nano)(?:s|seconds)",
    SPEED: r".*speed.*|(?:gps|gnss|vehicle|train)?(?:velocity|vel)|v|sog|kmh|kph|mph"
    r"|geschwindigkeit|vitesse",
    DISTANCE: r"(?:track|route)?(?:distance|dist|chainage|position|pos|km)|odometer|odo|mileage"
    r"|milepost|kilometrage|(?:kilo)?met(?:er|re)s?|strecke",
    LATITUDE: r"(?:gps|gnss|location)?(?:latitude|lat)",
    LONGITUDE: r"(?:gps|gnss|location)?(?:longitude|long|lon|lng)",
    "left": r"(?:acc|accel|mic|rail|vib)?left(?:rail|wheel|axlebox|acc|accel|mic)?",
    "right": r"(?:acc|accel|mic|rail|vib)?right(?:rail|wheel|axlebox|acc|accel|mic)?",
    NO_SIGNAL: (
        # Magnitudes; row numbers; labels; what else a GPS receiver reports.
        rf"absolute.*|.*magnitude.*|resultant|total|norm|tgf|(?:{_ACCELEROMETER}|{_GYROSCOPE})"
        r"(?:abs|mag|norm|total|t)"
        r"||unnamed\d*|i|n|no|nr|id|idx|index|row|seq|sequence|count|counter|indexlevel\d"
        r"|(?:sample|packet|frame|row|record)s?(?:no|nr|num|number|id|index|count|counter)?"
        r"|label|class|target|fold|run|fault|(?:label|class|run)id"
        r"|(?:gps|gnss|location).*|alt|altitude.*|ele|elevation|height|bearing|heading|course"
        r"|direction|.*accuracy|[hvp]dop|sats|satellites|fix|fixquality|easting|northing"
    ),
}
QUANTITIES = {
    TIME: units.TIME,
    SPEED: units.SPEED,
    DISTANCE: units.DISTANCE,
    LATITUDE: units.ANGLE,
    LONGITUDE: units.ANGLE,
    **{axis: units.ACCELERATION if axis[0] == "a" else units.ROTATION for axis in AXES},
}
"""The SI unit that each role is measured in."""

_SENSORS = {"a": _ACCELEROMETER, "g": _GYROSCOPE}
_COUNTS = re.compile(r"lsb|raw|counts?|adc|digits?|-|a\.?u\.?", re.IGNORECASE)


@dataclass(frozen=True)
class Name:
    """A column's header, taken apart."""

    text: str
    """The header without its unit."""
    role: str
    """A fixed channel name, a kind of context, `NO_SIGNAL` or `OTHER`."""
    unit: str = ""
    """As the header spells it."""
    raw: bool = False
    linear: bool = False
    """Whether the name claims that gravity was removed."""
    bare: bool = False
    """Whether it is only x, y or z."""


def key(name: str) -> str:
    """Reduce a name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


@functools.lru_cache(maxsize=4096)
def parse_name(header: str, source: str = "") -> Name:
    """Read a header. `source`, the name of the file, tells which sensor a bare x, y or z is."""
    text, unit = _split_unit(header.strip()[:200])
    plain = key(text)
    raw = bool(_COUNTS.fullmatch(unit)) or plain.endswith("raw") or plain.startswith("raw")
    name = Name(text, _role(plain), "" if _COUNTS.fullmatch(unit) else unit, raw)
    if re.fullmatch(r"(?:axis)?[xyz](?:axis)?", plain):
        plain = key(source)
        name = replace(name, role=_bare_role(key(text).replace("axis", ""), plain), bare=True)
    if name.role in AXES:
        return _settle_axis(name, plain)
    spelled = units.parse_unit(plain)
    if not unit and spelled and spelled.name == QUANTITIES.get(name.role) and "met" not in plain:
        return replace(name, unit=plain)  # "millis", "km"; a column named Meter may hold km.
    if not unit and plain == "secondselapsed":
        return replace(name, unit="s")
    return name


def _role(plain: str) -> str:
    for letter, sensor in _SENSORS.items():
        before, after = rf"{_FILLER}(?:{sensor}){_FILLER}", rf"([xyz]){_FILLER}"
        found = re.fullmatch(before + after, plain) or re.fullmatch(after + before, plain)
        if found and not re.fullmatch(r"[xyz](?:a|g|w|as|ac|gy)", plain):
            return letter + found[1]
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, plain)), OTHER)


def _bare_role(axis: str, source: str) -> str:
    if re.search("magnet|orientation|^gravity$", source):
        return OTHER
    return ("g" if "gyro" in source else "a") + axis


def _settle_axis(name: Name, plain: str) -> Name:
    """A stated unit outranks the name: `gx (g)` is an acceleration, and `x (m)` no axis at all."""
    name = replace(name, linear=bool(re.search(_WITHOUT_GRAVITY, plain)))
    if not name.unit:
        return replace(name, unit="g") if re.fullmatch(r"gf(?:orce)?[xyz]", plain) else name
    unit = units.parse_unit(name.unit)
    if unit is None:
        return replace(name, role=OTHER) if name.bare else name
    letter = {units.ACCELERATION: "a", units.ROTATION: "g"}.get(unit.name)
    if letter is None:
        return replace(name, role=NO_SIGNAL if unit.name == units.DISTANCE else OTHER)
    return replace(name, role=letter + name.role[1])


def _split_unit(header: str) -> tuple[str, str]:
    """Split `ax (g)`, `ax[g]`, `ax_g`, `ax / g`, `ax in g` or `timeMs`."""
    bracketed = re.fullmatch(r"(.+?)\s*[(\[{\uff08]\s*(.*?)\s*[)\]}\uff09]", header)
    if bracketed and key(bracketed[2]) not in ("x", "y", "z", *RAILS):
        return bracketed[1], bracketed[2]
    for joint in re.finditer(r"\s+in\s+|[\s_/,.-]+|(?<=[a-z])(?=[A-Z])", header):
        text, rest = header[: joint.start()], header[joint.end() :]
        unit = units.parse_unit(rest) if text and not rest[:1].isdigit() else None
        if unit is None and not _COUNTS.fullmatch(rest):
            continue
        role = "ax" if key(text) in ("x", "y", "z") else _role(key(text))
        if role in (*AXES, *RAILS) or (unit and unit.name == QUANTITIES.get(role)):
            return text, rest
    return header, ""
