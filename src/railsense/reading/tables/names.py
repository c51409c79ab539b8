"""What a column's name says about it. To teach railsense a new name, add it to a pattern here."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from railsense.reading import units
from railsense.recording.recording import AXES, RAILS

TIME, SPEED, DISTANCE, LATITUDE, LONGITUDE = "time", "speed", "distance", "latitude", "longitude"
PLACE_ROLES = (SPEED, DISTANCE, LATITUDE, LONGITUDE)
NORTH_SOUTH, EAST_WEST, ACCURACY, HDOP = "north_south", "east_west", "accuracy", "hdop"
SATELLITES, HAS_FIX = "satellites", "has_fix"
LATITUDE_PARTS, LONGITUDE_PARTS = ("latmin", "latsec"), ("lonmin", "lonsec")
FIX_ROLES: tuple[str, ...] = (NORTH_SOUTH, EAST_WEST, ACCURACY, HDOP, SATELLITES, HAS_FIX)
FIX_ROLES += LATITUDE_PARTS + LONGITUDE_PARTS
"""What else a receiver says about a position."""
NO_SIGNAL = "no signal"
OTHER = "other"

# Patterns match a whole name, in lower case, without its unit and without punctuation.
_ACCELEROMETER = r"acceler(?:ation|ometer)|accel|accl|acc|ac|a|gforce|gf|beschleunigung"
_GYROSCOPE = r"gyroscope|gyro|gyr|gy|g|w|as|omega|ang(?:ular)?(?:velocity|vel|rate)|rotationrate"
_WITHOUT_GRAVITY = r"linear|lin|user|free|without.?g"
_FILLER = (
    rf"(?:{_WITHOUT_GRAVITY}|imu|sensor|field|motion|total|withg|includinggravity|raw|axis"
    r"|corrected|accelerometer|rotation){0,4}"
)
_GPS = r"(?:gps|gnss|location|position)?"
STEPS = r"dt|delta(?:t|time)|time(?:delta|step|diff(?:erence)?)|(?:time|sample)?interval"
"""Names of the time from one row to the next."""
_ROLES = {
    ACCURACY: rf"{_GPS}(?:h|hor|horizontal)?accuracy|hacc|eph",
    HDOP: rf"{_GPS}hdop",
    SATELLITES: rf"{_GPS}(?:n|no|num|number)?(?:of)?(?:sats?|satellites?)(?:used|inuse|inrange)?"
    r"|numsv",
    HAS_FIX: rf"{_GPS}(?:fix(?:quality|type|mode|status)?|valid)",
    NORTH_SOUTH: r"ns(?:indicator)?|northsouth|lat(?:itude)?(?:dir(?:ection)?|hem\w*|ref)",
    EAST_WEST: r"ew(?:indicator)?|eastwest|lon(?:g|gitude)?(?:dir(?:ection)?|hem\w*|ref)",
    **{
        part: rf"{_GPS}{part[:3]}(?:g|g?itude)?{part[3:]}(?:utes|onds)?"
        for part in LATITUDE_PARTS + LONGITUDE_PARTS
    },
    TIME: r".*time(?:stamp|fine|utc|in)?|time(?:stamp|since|elapsed|of).*|t|ts|stamp|date|epoch"
    r"|unix|xvalue|utc|(?:seconds)?elapsed|ticks?|clock|cts|zeit|temps|tiempo|tijd"
    rf"|s|secs?|seconds|ms|us|(?:milli|micro|nano)(?:s|seconds)|{STEPS}",
    SPEED: r"(?!.*accuracy).*speed.*|(?:gps|gnss|vehicle|train)?(?:velocity|vel)|v|sog|kmh|kph|mph"
    r"|geschwindigkeit|vitesse",
    DISTANCE: r"(?:track|route)?(?:distance|dist|chainage|position|pos|km)|odometer|odo|mileage"
    r"|milepost|kilometrage|(?:kilo)?met(?:er|re)s?|strecke",
    LATITUDE: rf"{_GPS}(?:stop)?(?:latitude|lat)(?:ns|dd|ddmm)?",
    LONGITUDE: rf"{_GPS}(?:stop)?(?:longitude|long|lon|lng)(?:ew|dd|dddmm)?",
    "left": r"(?:acc|accel|mic|rail|vib)?left(?:rail|wheel|axlebox|acc|accel|mic)?",
    "right": r"(?:acc|accel|mic|rail|vib)?right(?:rail|wheel|axlebox|acc|accel|mic)?",
    NO_SIGNAL: (
        # Magnitudes; row numbers; labels; what else a GPS receiver reports.
        rf"absolute.*|.*magnitude.*|resultant|total|norm|tgf|(?:{_ACCELEROMETER}|{_GYROSCOPE})"
        r"(?:abs|mag|norm|total|t)"
        r"||unnamed\d*|i|n|no|nr|id|idx|index|row|seq|sequence|count|counter|indexlevel\d"
        r"|(?:sample|packet|frame|row|record)s?(?:no|nr|num|number|id|index|count|counter)?"
        r"|label|class|target|fold|run|fault|(?:label|class|run)id"
        r"|(?:gps|gnss|location).*|alt|altitude.*|ele|elevation|height|bearing.*|heading"
        r"|course|direction|.*accuracy.*|[vp]dop|easting|northing|comment|(?:utc|local)date"
    ),
}
QUANTITIES = {
    TIME: units.TIME,
    SPEED: units.SPEED,
    DISTANCE: units.DISTANCE,
    LATITUDE: units.ANGLE,
    LONGITUDE: units.ANGLE,
    ACCURACY: units.DISTANCE,
    **{axis: units.ACCELERATION if axis[0] == "a" else units.ROTATION for axis in AXES},
}
"""The SI unit that each role is measured in."""

LIST_COLUMNS = {
    "file": "file filename path filepath recording",
    "label": "label class",
    "text": "label class annotation text name description kind type event category fault defect "
    "comment note",
    "run": "run",
    "fold": "fold",
    "start": "start starttime tstart begin begintime beginning onset from startsec startseconds "
    "timestart timefrom fromtime tmin t0",
    "end": "end endtime tend stop stoptime finish offset to until endsec endseconds "
    "timeend timeto totime tmax t1",
    "duration": "duration length",
    "rail": "channel rail side railside",
    "speed": "speed",
    "name": "name stopname stop station asset label type kind id",
    "type": "type kind railway",
    "chainage": "chainage start from position distance km m",
}
"""For manifests, label tracks and lists of places: each column's names, the best first."""

_SENSORS = {"a": _ACCELEROMETER, "g": _GYROSCOPE}
_SENSOR_WORDS = re.compile(r"magnet|orientation|^gravity$|gyro|linear|user|without.?g")
_JOINT = r"\s+in\s+|[\s_/,.-]+|(?<=[a-z])(?=[A-Z])|\B(?=(?i:degrees|meters|mps|millis|nanos)$)"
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


@functools.lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Reduce a name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def sensor_of(file_stem: str) -> str:
    """Return the words of a file's name that tell which sensor a bare x, y or z is."""
    return "".join(_SENSOR_WORDS.findall(file_stem.lower()))


@functools.lru_cache(maxsize=4096)
def parse_name(header: str, sensor: str = "") -> Name:
    """Read a header. `sensor` is from `sensor_of`."""
    text, unit = _split_unit(header.strip()[:200])
    plain = key(text)
    if text == "ns":  # Nanoseconds; north or south is written N/S or NS.
        return Name(text, TIME, text)
    raw = bool(_COUNTS.fullmatch(unit)) or plain.endswith("raw") or plain.startswith("raw")
    name = Name(text, _role(plain), "" if _COUNTS.fullmatch(unit) else unit, raw)
    if re.fullmatch(r"(?:axis)?[xyz](?:axis)?", plain):
        plain = sensor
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


def _bare_role(axis: str, sensor: str) -> str:
    if re.search("magnet|orientation|gravity", sensor):
        return OTHER
    return ("g" if "gyro" in sensor else "a") + axis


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


def spellings(header: str) -> Iterator[tuple[str, str]]:
    """Yield each way to take a header as a name and a unit, the likeliest first.

    They are as in `ax (g)`, `ax[g]`, `ax_g`, `ax / g`, `ax in g`, `timeMs`, and a name alone.
    """
    bracketed = re.fullmatch(r"(.+?)\s*[(\[{\uff08]([^(\[{]*)[)\]}\uff09]", header)
    if bracketed and key(bracketed[2]) not in ("x", "y", "z", *RAILS):
        yield bracketed[1], bracketed[2].strip()
    for joint in re.finditer(_JOINT, header):
        text, rest = header[: joint.start()], header[joint.end() :]
        if _COUNTS.fullmatch(rest) or (text and not rest[:1].isdigit() and units.parse_unit(rest)):
            yield text, rest
    yield header, ""


def _split_unit(header: str) -> tuple[str, str]:
    """A unit without brackets counts only where it suits the name: `acc_g`, but not `gain_g`."""
    for text, rest in spellings(header):
        role = "ax" if key(text) in ("x", "y", "z") else _role(key(text))
        unit = units.parse_unit(rest)
        suits = role in (*AXES, *RAILS) or (unit and unit.name == QUANTITIES.get(role))
        if suits or not header.endswith(rest) or not rest:
            return text, rest
    return header, ""
