"""Put scans that share no route on one chainage, by their positions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.scanning.results import Finding, Scan
from railsense.track.geodesy import to_points
from railsense.track.route import OFF_ROUTE_M, Route

SPACING_M = 5.0
"""Between the points of the line that the reference pass draws."""
NEARLY = 0.9
"""The oldest pass that is this nearly as long as the longest is the reference."""


def has_positions(scan: Scan) -> bool:
    return not scan.windows["latitude"].is_null().all()


class Reference:
    """The pass whose path and chainage the others are measured along."""

    def __init__(self, name: str, scan: Scan) -> None:
        self.name, self._scan = name, scan
        latitude, longitude, self._chainage = _course(scan).T
        try:
            self._route = Route(latitude, longitude)
        except RailsenseError:
            raise RailsenseError(
                f"{name}: its positions show no movement. Scan the passes with --route."
            ) from None

    @classmethod
    def among(cls, named: Sequence[tuple[str, Scan]]) -> "Reference":
        """Choose a pass that has a route if there is one, and a long one."""
        choice = [item for item in named if item[1].route] or named
        lengths = np.array([len(_course(scan)) for _, scan in choice])
        return cls(*choice[int(np.argmax(lengths >= NEARLY * lengths.max()))])

    def register(self, name: str, scan: Scan) -> Scan:
        """Return a scan with the reference's chainage; it has none where the two part ways."""
        if scan is self._scan or scan.route or not has_positions(scan):
            return scan
        centres = scan.windows.select(
            ((pl.col("start_s") + pl.col("end_s")) / 2).alias("time_s"), "latitude", "longitude"
        )
        times, latitude, longitude = centres.unique("time_s").sort("time_s").to_numpy().T
        chainage, direction = self._locate(to_points(latitude, longitude))
        if np.isnan(chainage).all():
            raise RailsenseError(
                f"{name} and {self.name}: never come within {OFF_ROUTE_M:.0f} m of each other, so "
                "they are not passes over one line. Compare each line on its own."
            )

        def places(start_s: Floats, end_s: Floats) -> pl.DataFrame:
            ends = np.interp([start_s, end_s], times, chainage).round(1)
            way = direction[np.searchsorted(times, (start_s + end_s) / 2).clip(max=len(times) - 1)]
            columns = {"start_m": ends.min(axis=0), "end_m": ends.max(axis=0), "direction": way}
            return pl.DataFrame(columns, nan_to_null=True).cast({"direction": pl.Int8})

        spans = np.array([(found.start_s, found.end_s) for found in scan.findings]).reshape(-1, 2)
        moved = zip(scan.findings, places(*spans.T).iter_rows(named=True), strict=True)
        findings: tuple[Finding, ...] = tuple(replace(found, **place) for found, place in moved)
        windows = places(scan.windows["start_s"].to_numpy(), scan.windows["end_s"].to_numpy())
        return replace(scan, findings=findings, windows=scan.windows.with_columns(windows))

    def _locate(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the reference's chainage at a run of points, and the sign of its change or NaN."""
        motion = np.gradient(points, axis=0) if len(points) > 1 else np.zeros_like(points)
        along, heading = self._route.locate(points, motion)
        # The reference may have run towards lower chainage, and the line's ends run on.
        marks = self._route.marks_m
        steps = np.searchsorted(marks[1:-1], along)
        slope = (np.diff(self._chainage) / np.diff(marks))[steps]
        sign = heading * np.sign(slope)
        return self._chainage[steps] + slope * (along - marks[steps]), np.where(sign, sign, np.nan)


def _course(scan: Scan) -> Floats:
    """Return a pass's latitude, longitude and chainage, shape (n, 3), at SPACING_M or more."""
    centres = scan.windows.drop_nulls(["latitude", "start_m"]).select(
        "latitude", "longitude", ((pl.col("start_m") + pl.col("end_m")) / 2).alias("chainage")
    )
    stage = pl.col("chainage") // SPACING_M
    course = centres.filter(stage.ne_missing(stage.shift()))
    place = pl.struct("latitude", "longitude")
    return course.filter(place.ne_missing(place.shift())).to_numpy()
