"""GPX: tracks as logs, tracks and routes as lines, waypoints as places.

It is parsed as a stream. A tree of objects, as GPX libraries build, takes ten times the memory.
"""

import codecs
import math
from array import array
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.gps.policy import located
from railsense.reading.tables import names
from railsense.reading.text import Text, utf8
from railsense.reading.times import parse_stamp
from railsense.track.assets import Asset
from railsense.track.fixes import Fixes

_NUMBERS = {"speed": names.SPEED, "hdop": names.HDOP, "sat": names.SATELLITES}
_ROLES = (names.LONGITUDE, names.LATITUDE, names.TIME, names.HAS_FIX, *_NUMBERS.values())


@dataclass(frozen=True)
class Gpx:
    """What a GPX file holds."""

    tracks: list[Floats]
    """Longitude and latitude, shape (points, 2), like `routes`."""
    routes: list[Floats]
    waypoints: list[Asset]
    fixes: Fixes
    """The track points that have a time and a usable fix. GPX times are UTC by definition."""
    is_timed: bool
    problems: tuple[str, ...]


def read_gpx(path: Path) -> Gpx:
    """Read a file, as far as it goes if it was cut off."""
    points, parser = _Points(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = points.start, points.end
    parser.CharacterDataHandler = points.text.append
    problems: tuple[str, ...] = ()
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    try:
        for number, piece in enumerate(utf8(Text.of(path).read(), None)):
            text = decode(piece).replace("\0", "")
            parser.Parse(text if number else text.lstrip())
        parser.Parse("", True)
    except (expat.ExpatError, ValueError, KeyError) as error:
        if not points.values["trk"]:
            raise RailsenseError(f"{path}: is not valid GPX ({error}). Export it again.") from None
        problems = (f"it is cut off or damaged ({error}); the points before that are used",)
    track, route = (
        np.frombuffer(points.values[it]).reshape(-1, len(_ROLES)) for it in ("trk", "rte")
    )
    columns = dict(zip(_ROLES, track.T, strict=True))
    if not np.any(columns[names.SATELLITES] > 0) and len(np.unique(track[:, 0])) > 2:
        del columns[names.SATELLITES]  # The logger never fills them in.
    return Gpx(
        [line for line in np.split(track[:, :2], points.breaks["trk"]) if len(line)],
        [line for line in np.split(route[:, :2], points.breaks["rte"]) if len(line)],
        points.waypoints,
        located(columns[names.TIME], columns),
        bool(np.isfinite(columns[names.TIME]).any()),
        problems,
    )


class _Points:
    """Gathers points as the parser meets their elements."""

    def __init__(self) -> None:
        self.values = {"trk": array("d"), "rte": array("d")}
        self.breaks: dict[str, list[int]] = {"trk": [], "rte": []}
        self.waypoints: list[Asset] = []
        self.text: list[str] = []
        self._point: dict[str, str] = {}

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.text.clear()
        if "lat" in attributes:
            self._point = attributes

    def end(self, name: str) -> None:
        name, point = name.rpartition(":")[2], self._point
        if name in ("trkpt", "rtept"):
            stamp = parse_stamp(point.get("time", ""))
            time_s = stamp.count(dated=True) if stamp and stamp.day else math.nan
            place = float(point["lon"]), float(point["lat"]), time_s, point.get("fix") != "none"
            self.values[name[:3]].extend([*place, *(_number(point.get(it)) for it in _NUMBERS)])
        elif name == "wpt":
            latitude, longitude = float(point["lat"]), float(point["lon"])
            name, kind = point.get("name", ""), point.get("type", "")
            self.waypoints.append(Asset(name, latitude=latitude, longitude=longitude, type=kind))
        elif name in self.breaks:
            self.breaks[name].append(len(self.values[name]) // len(_ROLES))
        else:
            point.setdefault(name, "".join(self.text).strip())


def _number(text: str | None) -> float:
    try:
        return float(text) if text else math.nan
    except ValueError:
        return math.nan
