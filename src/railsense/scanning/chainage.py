"""One chainage for scans that have positions but no route."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Floats
from railsense.scanning.results import Finding, Scan
from railsense.track.geodesy import to_points
from railsense.track.rails import rail_of
from railsense.track.retracing import BESIDE_M, SHORTEST_M, SPACING_M
from railsense.track.route import Route

STEADY = 9
"""The points over which a median takes the noise out of two scans' difference in chainage."""


class _Line(NamedTuple):
    """Points about SPACING_M apart, by rising chainage."""

    metres: Floats
    latitude: Floats
    longitude: Floats


def share_chainage(scans: Sequence[Scan]) -> tuple[Scan, ...]:
    """Return the scans, each measured along the oldest one whose track it shares.

    On its own, a scan without a route counts metres from its own start. Then a pass the other way
    would give the same defect another chainage, and the other rail.
    """
    result = list(scans)
    rows = [at for at, scan in enumerate(scans) if scan.basis == "travelled"]
    starts = {at: start.replace(tzinfo=None) for at in rows if (start := scans[at].start)}
    lines: list[tuple[str, _Line, Route]] = []
    for at in sorted(rows, key=starts.__getitem__) if len(starts) == len(rows) else rows:
        if len(rows) < 2 or len((own := _line_of(scans[at])).metres) < STEADY:
            continue
        for number, (name, line, route) in enumerate(lines):
            if (shift := _Shift.between(own, line, route)) is not None:
                result[at] = shift.scan(scans[at], name)
                if (longer := _extended(line, own, shift.of(own.metres))) is not line:
                    lines[number] = name, longer, Route(*longer[1:])
                break
        else:
            lines.append((scans[at].recording, own, Route(*own[1:])))
    return tuple(result)


def _line_of(scan: Scan) -> _Line:
    middle = ((pl.col("start_m") + pl.col("end_m")) / 2).alias("metres")
    points = (
        scan.windows.select(middle, "latitude", "longitude")
        .drop_nulls()
        .filter((pl.col("metres") // SPACING_M).is_first_distinct())
        .unique(["latitude", "longitude"], keep="first", maintain_order=True)
        .sort("metres")
    )
    return _Line(*points.to_numpy().T)


def _extended(line: _Line, other: _Line, metres: Floats) -> _Line:
    """Return a line with the points of another that lie beyond its ends, at these chainages."""
    beyond = (metres < line.metres[0] - BESIDE_M) | (metres > line.metres[-1] + BESIDE_M)
    if not beyond.any():
        return line
    points = np.hstack([line, np.stack([metres, *other[1:]])[:, beyond]])
    return _Line(*points[:, points[0].argsort()])


@dataclass(frozen=True)
class _Shift:
    """Near each of a scan's own `metres`, the shared chainage is `sign * own + offset`."""

    metres: Floats
    signs: Floats
    offsets: Floats

    @classmethod
    def between(cls, own: _Line, line: _Line, route: Route) -> "_Shift | None":
        """Return None unless the two run along each other for a while."""
        points = to_points(own.latitude, own.longitude)
        along = route.locate(points, 0 * points, within_m=BESIDE_M)[0]
        shared = np.interp(along, route.marks_m, line.metres, np.nan, np.nan)
        slopes = _median(np.gradient(shared, own.metres))
        beside = np.isfinite(shared) & (abs(abs(slopes) - 1) < 0.25)
        if beside.sum() < STEADY or np.ptp(own.metres[beside]) < SHORTEST_M:
            return None
        metres, signs = own.metres[beside], np.sign(slopes[beside])
        return cls(metres, signs, _median(shared[beside] - signs * metres))

    def of(self, metres: Floats) -> Floats:
        sign, offset = self._near(metres)
        return np.asarray(sign * metres + offset)

    def scan(self, scan: Scan, along: str) -> Scan:
        told = (f"its chainage is that of {along}, which alone begins at --start-km.",)
        moved = (
            scan.start_km is not None and abs(self.of(self.metres) - self.metres).max() > BESIDE_M
        )
        return replace(
            scan,
            findings=tuple(map(self._finding, scan.findings)),
            windows=self._table(scan.windows),
            profile=None if scan.profile is None else self._table(scan.profile),
            ticks=None if scan.ticks is None else self._table(scan.ticks),
            problems=scan.problems + told * bool(moved),
        )

    def _near(self, metres: Floats) -> tuple[Floats, Floats]:
        rows = np.searchsorted((self.metres[1:] + self.metres[:-1]) / 2, metres)
        return self.signs[rows], self.offsets[rows]

    def _finding(self, found: Finding) -> Finding:
        if found.start_m is None or found.end_m is None:
            return found
        sign, offset = map(float, self._near(np.array((found.start_m + found.end_m) / 2)))
        low, high = sorted(round(sign * it + offset, 1) for it in (found.start_m, found.end_m))
        direction = found.direction and int(sign) * found.direction
        return replace(
            found,
            start_m=low,
            end_m=high,
            peak_m=None if found.peak_m is None else round(sign * found.peak_m + offset, 1),
            direction=direction,
            rail=rail_of(found.channel, direction),
        )

    def _table(self, table: pl.DataFrame) -> pl.DataFrame:
        """Move each row as a whole, so that none comes to span a ring's seam."""
        names = [name for name in ("start_m", "end_m", "chainage_m") if name in table.columns]
        own = table.select(names).to_numpy().astype(np.float64)
        sign, offset = self._near(own.mean(axis=1))
        moved = np.sort(sign[:, None] * own + offset[:, None]).round(1)
        columns = [
            pl.Series(name, it, nan_to_null=True) for name, it in zip(names, moved.T, strict=True)
        ]
        if "direction" in table.columns:
            columns.append(table["direction"] * pl.Series(sign))
        return table.with_columns(columns).cast(table.schema)


def _median(values: Floats) -> Floats:
    padded = np.pad(values, STEADY // 2, mode="edge")
    return np.asarray(np.median(sliding_window_view(padded, STEADY), axis=1))
