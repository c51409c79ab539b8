"""From a window's scores and circumstances to its label. Nothing unheard is called normal."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from railsense.errors import RailsenseError
from railsense.model.card import Card
from railsense.model.labels import NOT_ASSESSED, UNKNOWN
from railsense.recording.faults import RECORDER_FAULT
from railsense.recording.motion import REASONS, State
from railsense.recording.quality import DEAD, GAP, SILENCE
from railsense.recording.ticks import FRAME_TICKS
from railsense.scanning.gauge import Reading

STANDSTILL, HANDLING = REASONS[State.STANDING], REASONS[State.HANDLED]
UNTRAINED_SPEED = "untrained speed"
DOUBTFUL = "doubtful"
CONFIDENT = 0.8
STRUCK_DB = (4.0, 8.5)
"""A window whose ticks' peaks lie on both sides of this range holds a blow on ordinary track."""
STRUCK_SHARE = 0.65
"""Blows ring on, so a window with one in it counts as only this share of its roughness."""
HUSHED_QUIET = 1.5
"""A hush is quiet track by how far it fell, even where it is not far below the ordinary."""


class Verdict(NamedTuple):
    label: str
    confidence: float | None = None
    reason: str | None = None


class Conditions(NamedTuple):
    """What a window's ticks say about it."""

    reason: str = ""
    """Why it cannot be judged, if so."""
    slow: bool = False
    departure: float = 0.0
    """How rough or quiet it is, where 1 is the limit of the ordinary."""
    struck: bool = False
    """Whether it holds a peak that may be a blow."""
    by_stop: bool = False
    """Whether, by its level alone, the vehicle is about to stop or has just left."""


def check_sensitivity(sensitivity: float | None, default: float = 1.0) -> float:
    """Return the sensitivity to use, refusing one that means nothing."""
    if sensitivity is not None and not 0 <= sensitivity <= 100:
        raise RailsenseError(f"--sensitivity must be from 0 to 100, not {sensitivity:g}.")
    return default if sensitivity is None else sensitivity


def doubt_about_speed(card: Card, speed_kmh: float | None) -> str:
    """Return a reason if the speed is known and the model does not cover it, else ""."""
    if speed_kmh is None or card.speeds_kmh is None:
        return ""
    return "" if card.speeds_kmh[0] <= speed_kmh <= card.speeds_kmh[1] else UNTRAINED_SPEED


def conditions(readings: Sequence[Reading], flaw: str, *, runs: bool, stood: bool) -> Conditions:
    """Sum up a window's ticks. `flaw` is what its quality lacks; with `runs` it is no stop.

    A stop may fade into silence, if it is one that `stood` already in the window before.
    """
    if not readings:
        return Conditions()
    _, states, broken, _, _, roughs, quiets, peaks_db, _ = zip(*readings, strict=True)
    if flaw in (GAP, SILENCE, DEAD):
        fades = stood and not runs and flaw != GAP and State.STANDING in states
        return Conditions(STANDSTILL if fades else "")
    slow = by_stop = False
    if any(states):
        if State.HANDLED in states:
            return Conditions(HANDLING)
        if not runs and 2 * states.count(State.STANDING) > len(states):
            return Conditions(STANDSTILL)
        by_stop = State.CREEPING in states or State.STANDING in states
        slow = by_stop or State.SLOW in states
    if 2 * sum(broken) >= len(broken):
        return Conditions(RECORDER_FAULT)
    if by_stop:
        return Conditions("", slow, by_stop=not runs)
    departure = _departure(states, roughs, (0,) if slow else quiets)
    struck = max(peaks_db) > STRUCK_DB[1] and min(peaks_db) < STRUCK_DB[0]
    return Conditions("", slow, departure * (STRUCK_SHARE if struck else 1), struck)


def _departure(states: Sequence[int], roughs: Sequence[float], quiets: Sequence[float]) -> float:
    # A tick's spectrum covers the second before it, so a window's first ones tell of its past.
    own = sorted(roughs[FRAME_TICKS - 1 :] or roughs[-1:])
    quiet = min(quiets[len(own) // 2 + 1 :] or quiets)
    if any(states) and median(quiets) > 0:
        quiet = max(quiet, HUSHED_QUIET * states.count(State.HUSHED) / len(states))
    departure = max(own[len(own) // 2], quiet)
    return departure if departure > 0 else 0.0


def chance_unknown(strangeness: float) -> float:
    """Return a half at the limit of the familiar, and nearly 1 at twice that."""
    return 1 - 1 / (1 + min(strangeness, 1e6) ** 4)


def judge(card: Card, top: int, probability: float, strangeness: float, doubt: str) -> Verdict:
    """Label a scored window by itself. Above a `strangeness` of 1 it is unknown.

    Under a `doubt`, such as an untrained speed, a confident, known fault still counts. But the
    track cannot be cleared, and being unlike the training data means nothing.
    """
    label, strange = card.classes[top], strangeness > 1
    if doubt and (strange or label == card.normal or probability < CONFIDENT):
        return Verdict(NOT_ASSESSED, reason=doubt)
    unknown = chance_unknown(strangeness)
    if strange:
        return Verdict(UNKNOWN, round(unknown, 6))
    return Verdict(label, round(probability if card.classifier_input else 1 - unknown, 6))
