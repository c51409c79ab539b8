"""From a window's scores and circumstances to its label. Nothing unheard is called normal."""

from typing import NamedTuple

from railsense.errors import RailsenseError
from railsense.model.card import Card
from railsense.model.labels import NOT_ASSESSED, UNKNOWN

STANDSTILL = "standstill"
UNTRAINED_SPEED = "untrained speed"
CONFIDENT = 0.8
KMH = 3.6
"""Kilometres per hour in one metre per second."""


class Verdict(NamedTuple):
    label: str
    confidence: float | None = None
    reason: str | None = None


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


def judge(card: Card, top: int, probability: float, strangeness: float, doubt: str) -> Verdict:
    """Label a scored window. `strangeness` is its novelty times the sensitivity.

    Under a `doubt`, such as an untrained speed, a confident, known fault still counts. But the
    track cannot be cleared, and being unlike the training data means nothing.
    """
    label, strange = card.classes[top], strangeness > 1
    if doubt and (strange or label == card.normal or probability < CONFIDENT):
        return Verdict(NOT_ASSESSED, reason=doubt)
    familiarity = 1 / (1 + strangeness**4)
    if strange:
        return Verdict(UNKNOWN, round(1 - familiarity, 6))
    return Verdict(label, round(probability if card.classifier_input else familiarity, 6))
