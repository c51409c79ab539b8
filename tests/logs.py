"""Fixes in metres east and north of a place in Switzerland."""

import numpy as np
from pyproj import Geod

from railsense.track.fixes import Fixes
from railsense.track.journey import Journey

GEOD = Geod(ellps="WGS84")
LAP_M = 3000


def degrees(east, north, origin=(47.0, 8.0)):
    east, north = np.broadcast_arrays(east, north)
    ones = np.ones(east.shape)
    bearing, distance = np.degrees(np.arctan2(east, north)), np.hypot(east, north)
    longitude, latitude, _ = GEOD.fwd(origin[1] * ones, origin[0] * ones, bearing, distance)
    return latitude, longitude


def on_ring(metres):
    angle, radius = 2 * np.pi * metres / LAP_M, LAP_M / (2 * np.pi)
    return radius * np.sin(angle), radius * np.cos(angle)


def fixes_at(times, east, north=0.0, *, noise=0.0, seed=0, origin=(47.0, 8.0), **stated):
    error = np.random.default_rng(seed).normal(0, noise, (2, len(times)))
    latitude, longitude = degrees(east + error[0], north + error[1], origin)
    return Fixes.of(times, latitude=latitude, longitude=longitude, **stated)


def run_with_stop(stop_s):
    """Times, speeds and metres of a run that stands from 70 s on, for `stop_s`."""
    times = np.arange(140.0 + stop_s)
    speeds = np.interp(times, [55, 70, 70 + stop_s, 85 + stop_s], [10, 0, 0, 10])
    return times, speeds, np.r_[0, np.cumsum((speeds[1:] + speeds[:-1]) / 2)]


def streamed(fixes, size, **options):
    journey = Journey(**options)
    for first in range(0, len(fixes), size):
        journey.extend(fixes[first : first + size])
    return journey
