"""Finding a quantity among the columns of a small table, and reading it in SI units."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from railsense.arrays import Floats
from railsense.reading.rows import Row
from railsense.reading.units import Unit, parse_unit

LATITUDE = ("latitude", "lat", "gpslatitude", "gpslat", "locationlatitude")
LONGITUDE = ("longitude", "lon", "lng", "long", "gpslongitude", "gpslon", "locationlongitude")
MISSING = ("", "nan", "na", "n/a", "null", "none", "-")

_UNIT_APART = re.compile(r"(.*?)\s*(?:[(\[](.*)[)\]]|[\s_]([^\s_]+|m_s|km_h))")


@dataclass(frozen=True)
class Column:
    header: str
    unit: Unit | None

    def number(self, row: Row) -> float:
        """Return a row's value in SI units, or as it stands if the column states no unit."""
        value = None if row[self.header].lower() in MISSING else row.number(self.header)
        return np.nan if value is None else value * (self.unit.factor if self.unit else 1)

    def numbers(self, rows: Sequence[Row]) -> Floats:
        return np.array([self.number(row) for row in rows])


def find_column(headers: Collection[str], names: Iterable[str]) -> Column | None:
    """Return the column with the first of `names` that is there, with or without a unit."""
    found = {}
    for header in headers:
        if parts := _UNIT_APART.fullmatch(unicodedata.normalize("NFKC", header)):
            unit = parse_unit(parts[2] or parts[3] or "")
            if unit or parts[2] or parts[3] == "utc":
                found[_letters(parts[1])] = Column(header, unit)
    found |= {_letters(header): Column(header, None) for header in headers}
    return next((found[name] for name in names if name in found), None)


def read_degrees(rows: Sequence[Row]) -> tuple[Floats, Floats] | None:
    """Return the rows' latitudes and longitudes, or None if there are no such columns."""
    north, east = (find_column(rows[0].cells, names) for names in (LATITUDE, LONGITUDE))
    if north is None or east is None:
        return None
    latitude, longitude = north.numbers(rows), east.numbers(rows)
    wrong = np.flatnonzero((abs(latitude) > 90) | (abs(longitude) > 360))
    if len(wrong) > np.isfinite(latitude).sum() / 2:
        row = rows[wrong[0]]
        raise row.error(
            f"{row[north.header]}, {row[east.header]} is no latitude and longitude. "
            "Write them in decimal degrees."
        )
    latitude[wrong] = longitude[wrong] = np.nan
    return latitude, longitude


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text)
