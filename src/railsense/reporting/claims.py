"""What a report may say about how good its model is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from railsense.model.card import Card
from railsense.reporting.wording import counted, percent

FEW_FAULTS, FEW_WINDOWS = 10, 30
"""With fewer labelled faults, or windows of a class, a score says next to nothing."""
MANY_FALSE_ALARMS = 10
"""In an hour. With more, a crew walks for nothing more often than not."""


class Claim(NamedTuple):
    text: str
    doubt: bool = False
    """Whether it is a reason to distrust the findings."""


def too_little(scores: Mapping[str, Any]) -> str | None:
    """Return a sentence if an evaluation's accuracy says next to nothing."""
    faults = (scores.get("events") or {}).get("labelled", 0)
    least = min((it["support"] for it in scores.get("classes", {}).values()), default=FEW_WINDOWS)
    if least < FEW_WINDOWS:
        tested = f"{counted(int(least), 'window')} of its smallest class"
    elif 0 < faults < FEW_FAULTS:
        tested = counted(faults, "labelled fault")
    else:
        return None
    return f"It was tested on too little for a score: {tested}."


def model_claims(card: Card) -> list[Claim]:
    """Return a few sentences, with the reasons for doubt first."""
    knows = f"It knows {', '.join(card.classes)}."
    if not (scores := card.scores):
        if card.classifier_input:
            return [Claim(f"No score: it had too little data to cross-validate. {knows}", True)]
        return [Claim("No score: it has heard only ordinary track, and reports what departs.")]
    claims = []
    if amount := scores.get("amount"):
        error, held = f"{amount['mae']:.3g}", percent(amount["coverage"])
        text = f"In cross-validation its {amount['column']} was off by {error} on average"
        claims.append(Claim(f"{text}, and its 90% intervals held {held} of the true amounts."))
        if not card.classifier_input:
            return claims
    events = scores.get("events") or {}
    if (hourly := events.get("false_alarms_per_hour")) is not None:
        found = f"{events['found']:,} of {counted(events['labelled'], 'labelled fault')}"
        alarms = (
            counted(round(hourly), "false alarm") if hourly >= 1 else f"{hourly:.2g} false alarms"
        )
        text = f"In cross-validation it found {found}, with {alarms} an hour."
        claims.append(Claim(text, hourly > MANY_FALSE_ALARMS))
    if doubt := too_little(scores):
        return [*claims, Claim(f"{doubt} {knows}", True)]
    low, high = scores.get("accuracy_interval") or (0, 0)
    # A model of format 1 whose runs were all right has an interval of no width.
    interval = f" (95% interval {percent(low)} to {percent(high)})" if low < high else ""
    right = f"{percent(scores['accuracy'])} of windows right in cross-validation{interval}"
    return [*claims, Claim(f"{right}; split: {scores['split']}. {knows}")]
