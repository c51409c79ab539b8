"""Fit a recipe to a table, and turn the result into a model that is checked against it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from railsense import __version__
from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.learning.novelty import Novelty, steady_columns
from railsense.learning.ordinary import OrdinaryRunning
from railsense.learning.recipes import NOVELTY_KINDS, Recipe
from railsense.learning.recipes import Plan as Plan
from railsense.learning.replay import TOLERATED_SPEED
from railsense.learning.splits import split_units
from railsense.learning.table import WindowTable
from railsense.model.card import LEVELS, Card
from railsense.model.probe import make_probe
from railsense.model.scorer import CLASSIFIER, NOVELTY, Scorer, side_by_side
from railsense.model.severity import normal_levels
from railsense.scanning.verdicts import KMH

if TYPE_CHECKING:
    from railsense.learning.classifier import Classifier

SPEED_MARGIN = 1.1
"""How far beyond its training speeds a model without replays is trusted."""
CHECKED_ROWS = 500
QUIETER_CLIPS_DB = 6.0
"""A run may be this much quieter than the usual clip of its class, and still be running."""


def fit_model(plan: Plan, table: WindowTable, scores: dict[str, Any] | None = None) -> Scorer:
    """Fit everything to a table's rows. `scores` is the evaluation to record in the card."""
    runs = split_units(table.y, table.runs, moments=table.moments)
    rows, replays = (side_by_side(it, NOVELTY_KINDS) for it in (table.features, table.replays))
    spectrum = next(spec for spec in plan.recipe.specs(plan.input) if spec.kind == LEVELS)
    columns = steady_columns(spectrum, plan.input.stacked, rows.shape[1])
    from_rides = any(ride.baselines for ride in _rides(table))
    novelty = Novelty(columns, plan.normal_index, plan.seed, from_rides).fit(
        rows, table.y, runs, replays
    )
    graphs = {NOVELTY: novelty.to_onnx(rows.shape[1])}
    classifier = None
    if plan.classifier_input:
        from railsense.learning.classifier import fit_classifier

        classifier = fit_classifier(plan, table, runs)
        width = sum(table.features[kind].shape[1] for kind in plan.classifier_input)
        graphs[CLASSIFIER] = classifier.to_onnx(width)

    scorer = Scorer(_card(plan, table, classifier, scores), graphs)
    some = table.take(np.arange(0, len(table), -(-len(table) // CHECKED_ROWS)))
    _check_export(scorer, some, classifier, novelty)
    typical = {it.kind: some.features[it.kind].mean(axis=0).tolist() for it in scorer.card.features}
    scorer.card = scorer.card.model_copy(update={"test_vector": make_probe(scorer, typical)})
    return scorer


def _card(
    plan: Plan, table: WindowTable, classifier: "Classifier | None", scores: dict[str, Any] | None
) -> Card:
    normal = table.features[LEVELS][table.y == plan.normal_index]
    estimator = getattr(classifier, "estimator_", None)
    chosen = getattr(classifier, "shares_", {})
    rides = _rides(table)
    if plan.recipe.augment:
        chosen = {"ctgan weight": getattr(estimator, "weight_", 0.0)}
    return Card(
        railsense_version=__version__,
        recipe=plan.recipe.name,
        chosen=chosen,
        rate_hz=plan.input.rate,
        window_s=plan.input.window_s,
        channels=plan.input.channels,
        upright=plan.input.upright,
        features=plan.recipe.specs(plan.input),
        classifier_input=plan.classifier_input,
        novelty_input=NOVELTY_KINDS,
        classes=plan.classes,
        normal=plan.normal,
        normal_levels=normal_levels(normal) if len(normal) else None,
        speeds_kmh=_covered_speeds(table.speed_kmh, rides, plan.recipe),
        running_db=_running_db(table),
        ordinary_rides=tuple(baseline for ride in rides for baseline in ride.baselines),
        sensitivity=plan.sensitivity,
        scores=scores,
        curves=getattr(_last_step(estimator), "history_", None),
    )


def _rides(table: WindowTable) -> list[OrdinaryRunning]:
    return [ride for example, ride in table.rides.items() if example in table.examples]


def _last_step(estimator: Any) -> Any:
    estimator = getattr(estimator, "estimator_", estimator)
    return _last_step(estimator[-1]) if hasattr(estimator, "steps") else estimator


def _running_db(table: WindowTable) -> tuple[float, float] | None:
    """Return the range of the rides' running levels, and of the classes' that come in clips."""
    if table.motion_db is None:
        return None
    known, in_ride = np.isfinite(table.motion_db), np.isin(table.examples, list(table.rides))
    levels = table.motion_db[known & in_ride].tolist()
    for label in np.unique(table.y[known & ~in_ride]):
        usual = float(np.median(table.motion_db[known & ~in_ride & (table.y == label)]))
        levels += [usual - QUIETER_CLIPS_DB, usual]
    return (round(min(levels), 2), round(max(levels), 2)) if levels else None


def _covered_speeds(
    speed_kmh: Floats, rides: Sequence[OrdinaryRunning], recipe: Recipe
) -> tuple[float, float] | None:
    known = speed_kmh[np.isfinite(speed_kmh)]
    if not len(known):
        return None
    margin = TOLERATED_SPEED if recipe.replays else SPEED_MARGIN
    slow, fast = np.percentile(known, [2, 98]).tolist()
    # A ride is ordinary at every speed that it ran at, though few of its windows are slow.
    for speeds in (KMH * ride.speeds for ride in rides if len(ride.speeds)):
        slow, fast = min(slow, float(speeds.min()) - 1), max(fast, float(speeds.max()))
    return round(max(slow, 0) / margin, 1), round(fast * margin, 1)


def _check_export(
    scorer: Scorer, table: WindowTable, classifier: "Classifier | None", novelty: Novelty
) -> None:
    """Refuse a model whose graphs do not give the answers of what was fitted."""
    scores = scorer.score_features(table.features)
    expected = novelty.score_samples(side_by_side(table.features, NOVELTY_KINDS))
    of_top = expected[np.arange(len(table)), scores.probabilities.argmax(axis=1)]
    agree = np.isclose(scores.novelty, of_top, rtol=1e-2, atol=1e-2)
    if classifier is not None:
        rows = side_by_side(table.features, scorer.card.classifier_input)
        agree &= np.abs(scores.probabilities - classifier.predict_proba(rows)).max(axis=1) < 0.01
    # Rounding may break a tie between neighbours, or at a tree's threshold, the other way.
    if np.count_nonzero(~agree) > len(agree) // 100:
        raise RailsenseError(
            f"the ONNX form of {scorer.card.recipe} does not give the fitted estimator's answers, "
            "so no model was made. Use another recipe, and report this with your library versions."
        )
