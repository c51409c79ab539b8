"""Units as people spell them, and their factors to SI."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace

from railsense.track.units import KMH

GRAVITY = 9.80665
KNOT = 1852 / 3600
DEGREE = math.pi / 180

ACCELERATION, ROTATION, TIME, SPEED, DISTANCE, ANGLE = "m/s^2", "rad/s", "s", "m/s", "m", "deg"

# SI unit, then each factor with its spellings as `_plain` leaves them.
_SPELLINGS: dict[str, dict[float, str]] = {
    ACCELERATION: {
        1: "m/s2 m/s/s ms-2 mps2 ms2 mss m_s2 m/sec2",
        GRAVITY: "g gs g's gn",
        GRAVITY / 1e3: "mg millig",
        GRAVITY / 1e6: "ug",
        1e-2: "cm/s2 gal",
        1e-3: "mm/s2",
        0.3048: "ft/s2",
    },
    ROTATION: {
        1: "rad/s rad/sec rads-1 rads radps rad_s radians/s",
        1e-3: "mrad/s",
        DEGREE: "deg/s deg/sec dps °/s °/sec degs degps deg_s degrees/s degree/s",
        DEGREE / 1e3: "mdps mdeg/s",
        math.tau / 60: "rpm",
    },
    TIME: {
        1: "s sec secs second seconds",
        1e-3: "ms msec millis millisec millisecond milliseconds",
        1e-6: "us usec micros microsec microsecond microseconds",
        1e-9: "ns nsec nanos nanosec nanosecond nanoseconds",
        60: "min minutes",
    },
    SPEED: {
        1: "m/s mps m/sec m_s ms-1",
        1 / KMH: "km/h kmh kph kmph km/hr km_h",
        0.44704: "mph",
        KNOT: "kn kt kts knots",
    },
    DISTANCE: {
        1: "m metres meters",
        1e3: "km",
        1e-3: "mm",
        0.3048: "ft",
        1609.344: "mi miles",
    },
    ANGLE: {1: "deg ° degree degrees"},
    "FS": {1: "fs"},
}
EXAMPLES = {
    ACCELERATION: "m/s^2, g, mg",
    ROTATION: "rad/s, deg/s, mdps",
    TIME: "s, ms, us, ns",
    SPEED: "m/s, km/h, mph, kn",
    DISTANCE: "m, km, mi",
    ANGLE: "deg",
}


@dataclass(frozen=True)
class Unit:
    """A value times `factor` is in the unit `name`, which is SI wherever that is known."""

    name: str
    factor: float = 1.0


_UNITS = {
    spelling: Unit(name, factor)
    for name, factors in _SPELLINGS.items()
    for factor, spellings in factors.items()
    for spelling in spellings.split()
}


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).lower().replace("μ", "u").replace("−", "-")
    return re.sub(r"[\s^*·]|/(lsb|count|digit)$", "", folded)


def parse_unit(text: str) -> Unit | None:
    """Return the unit that `text` names, with any scale before it ("0.122mg"), or None."""
    parts = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)?(.*)", _plain(text))
    if parts is None or parts[2] not in _UNITS:
        return None
    unit, scale = _UNITS[parts[2]], float(parts[1] or 1)
    return replace(unit, factor=unit.factor * scale) if 0 < abs(scale) < math.inf else None
