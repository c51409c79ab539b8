"""A stretch of railway with its faults."""

from dataclasses import dataclass

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError, lookup
from railsense.recording.recording import RAILS
from railsense.simulation.geography import Course

FAULTS = ("wheel_burn", "superelevation", "corrugation")
CROSSING = "crossing"
"""No fault, but it sounds like one: the asset that a scan should expect."""


@dataclass(frozen=True)
class Fault:
    """Something on the track. Rails are named facing increasing chainage.

    Superelevation is heard on both rails, and louder on `rail`; a crossing equally on both.
    """

    label: str
    rail: str
    start_m: float
    length_m: float = 0.0
    """A wheel burn or a crossing has none."""
    depth: float = 1.0
    """Scales the fault's amplitude; the labelled clips range from 0.4 to 2.5."""
    wavelength_m: float = 0.06
    """Of corrugation."""

    def __post_init__(self) -> None:
        lookup(dict.fromkeys((*FAULTS, CROSSING)), self.label, "fault")
        lookup(dict.fromkeys(RAILS), self.rail, "rail")
        if self.label in ("superelevation", "corrugation") and self.length_m <= 0:
            raise RailsenseError(f"{self.label} is a stretch of track; give it a length_m.")

    @property
    def rails(self) -> tuple[str, ...]:
        """The rails on which it is heard."""
        return RAILS if self.label in ("superelevation", CROSSING) else (self.rail,)

    def presence(self, chainage_m: Floats) -> Floats:
        """Return `depth` on the fault and 0 away from it, with edges a metre long."""
        inside = self.length_m / 2 - abs(chainage_m - self.start_m - self.length_m / 2)
        return self.depth * np.clip(inside + 0.5, 0, 1)


@dataclass(frozen=True)
class Line:
    """A winding single track."""

    length_m: float = 900.0
    faults: tuple[Fault, ...] = ()
    stations_m: tuple[float, ...] = ()
    """Where the cart stops, besides the two ends."""

    def course(self) -> Course:
        """Return the line on the map, with a point about every five metres."""
        chainage = np.linspace(0, self.length_m, round(self.length_m / 5) + 2)
        return Course.of(chainage, heading=0.9 + 0.7 * np.sin(chainage / 190))
