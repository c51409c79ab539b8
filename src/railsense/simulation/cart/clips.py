"""Labelled clips, in runs that each have their own speeds, gain, noise and mounting."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from railsense.recording.recording import RAILS
from railsense.simulation.cart.line import FAULTS, Fault
from railsense.simulation.cart.sound import Conditions
from railsense.simulation.travel import Travel
from railsense.track.units import KMH

NORMAL = "normal"
RUNS = 18
"""Of each class."""
QUANTILES, SPEEDS_KMH = (0, 0.3, 1), (4.0, 26.0, 46.0)
"""From pulling away to above the passes' top speed; most clips are near the cruising speed."""
DEPTHS = (0.4, 2.5)
WAVELENGTHS_M = (0.03, 0.08)
BURN_EVERY_S = (0.6, 0.9)
"""So every window of a second holds a wheel burn, and most hold only one."""


@dataclass(frozen=True)
class Clip:
    label: str
    run: str
    channel: str
    """The rail that the label holds for; "" for both."""
    travel: Travel
    faults: tuple[Fault, ...]
    conditions: Conditions


def plan_clips(count: int, seconds: float, rng: np.random.Generator) -> Iterator[Clip]:
    """Yield `count` clips of each class. Every class has the same spread of speeds."""
    runs = min(RUNS, count)
    for label in (NORMAL, *FAULTS):
        speeds = rng.permutation(np.interp(np.linspace(0, 1, count), QUANTILES, SPEEDS_KMH)) / KMH
        depths = rng.permutation(np.geomspace(*DEPTHS, count))
        wavelengths = rng.permutation(np.geomspace(*WAVELENGTHS_M, count))
        for run, clips in enumerate(np.array_split(np.arange(count), runs)):
            conditions = Conditions.draw(rng)
            for clip in clips:
                speed = speeds[clip] * rng.uniform(0.95, 1.05)
                travel = Travel.steady(speed, seconds, start_m=rng.uniform(0, 1000))
                rail = RAILS[clip % 2]
                faults = _faults(
                    label, rail, travel, float(depths[clip]), float(wavelengths[clip]), rng
                )
                channel = rail if faults and len(faults[0].rails) == 1 else ""
                yield Clip(label, f"{label}_{run + 1:02}", channel, travel, faults, conditions)


def _faults(
    label: str,
    rail: str,
    travel: Travel,
    depth: float,
    wavelength_m: float,
    rng: np.random.Generator,
) -> tuple[Fault, ...]:
    if label == NORMAL:
        return ()
    if label == "wheel_burn":
        times = np.cumsum(rng.uniform(*BURN_EVERY_S, int(travel.duration_s / BURN_EVERY_S[0]) + 2))
        times -= times[0] * rng.uniform(0.2, 0.8)
        return tuple(
            Fault(label, rail, at, depth=depth)
            for at in travel.at(times[times < travel.duration_s])
        )
    first_m, last_m = travel.chainage_m
    return (Fault(label, rail, first_m - 5, last_m - first_m + 10, depth, wavelength_m),)
