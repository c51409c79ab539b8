"""Fit a recipe to a table, and turn the result into a model that is checked against it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from railsense import __version__
from railsense.arrays import Floats, Ints
from railsense.errors import RailsenseError
from railsense.learning.novelty import Novelty, steady_columns
from railsense.learning.ordinary import OrdinaryRunning
from railsense.learning.recipes import NOVELTY_KINDS, SPECTRAL, Plan, Recipe
from railsense.learning.replay import TOLERATED_SPEED, has_any_gain
from railsense.learning.splits import split_units
from railsense.learning.strangers import LEAST_CLASSES, LEAST_WINDOWS, Strangers, views_of
from railsense.learning.table import WindowTable
from railsense.model.card import CLIPS_DB, LEVELS, Amount, Card
from railsense.model.probe import make_probe
from railsense.model.scorer import AMOUNT, CLASSIFIER, ENCODER, NOVELTY, Scorer, side_by_side
from railsense.model.severity import normal_levels
from railsense.track.units import KMH

if TYPE_CHECKING:
    from railsense.learning.amounts import Amounts
    from railsense.learning.classifier import Classifier

SPEED_MARGIN = 1.1
"""How far beyond its training speeds a model without replays is trusted."""
CHECKED_ROWS = 500
QUIET_FAULT_DB = 5.0
"""A stop need only lie a little below a quiet fault, but well below normal track."""


def fit_model(plan: Plan, table: WindowTable, scores: dict[str, Any] | None = None) -> Scorer:
    """Fit everything to a table's rows. `scores` is the evaluation to record in the card."""
    runs = split_units(table.y, table.runs, moments=table.moments)
    kinds, novelty = _fit_novelty(plan, table, runs)
    graphs = {NOVELTY: novelty.to_onnx(table.versions(kinds).shape[2])}
    classifier = amounts = None
    if plan.classifier_input:
        from railsense.learning.classifier import export_classifier, fit_classifier

        classifier = fit_classifier(plan, table, runs)
        width = table.versions(plan.classifier_input).shape[2]
        graphs[CLASSIFIER] = export_classifier(classifier, plan.recipe.name, width)
    card = _card(plan, table, kinds, classifier, scores)
    if card.amount and table.amounts is not None:
        from railsense.learning.amounts import Amounts

        rows = side_by_side(table.features, card.amount.input)
        amounts = Amounts(plan.seed).fit(rows, table.amounts, table.y, runs)
        graphs[AMOUNT] = amounts.to_onnx(rows.shape[1])
    if plan.recipe.encoder:
        graphs[ENCODER] = plan.recipe.encoder.graph

    scorer = Scorer(card, graphs)
    some = table.take(np.arange(0, len(table), -(-len(table) // CHECKED_ROWS)))
    _check_export(scorer, some, classifier, novelty, amounts)
    typical = {kind: values.mean(axis=0).tolist() for kind, values in some.features.items()}
    return scorer.with_card(test_vector=make_probe(scorer, typical))


def _fit_novelty(plan: Plan, table: WindowTable, runs: Ints) -> tuple[tuple[str, ...], Novelty]:
    """Return the kinds of feature that novelty takes, and its fit."""
    spectrum = next(spec for spec in plan.recipe.specs(plan.input) if spec.kind == LEVELS)
    kinds: tuple[str, ...] = NOVELTY_KINDS
    strangers, any_gain = None, has_any_gain(plan.input, len(plan.classes))
    if len(plan.classes) >= LEAST_CLASSES and len(table) >= LEAST_WINDOWS:
        spectral = tuple(kind for kind in SPECTRAL if kind in table.features)
        other = tuple(kind for kind in ("lags", "texture") if kind in table.features)[:1]
        kinds = (*spectral, *other)
        every = table.versions(kinds)
        steady = steady_columns(spectrum, plan.input.stacked, len(every.columns(spectral)))
        views = views_of(steady, every.columns(other))
        strangers = Strangers(views, plan.normal_index, plan.seed).fit(
            every, table.y, runs, replayed=any_gain
        )
    versions = table.versions(NOVELTY_KINDS)
    columns = steady_columns(spectrum, plan.input.stacked, versions.shape[2])
    from_rides = any(ride.baselines for ride in _rides(table))
    levels = table.features[LEVELS].shape[1] if any_gain else 0
    novelty = Novelty(columns, plan.normal_index, plan.seed, from_rides, strangers, levels)
    return kinds, novelty.fit(versions.take()[..., columns], table.y, runs)


def _card(
    plan: Plan,
    table: WindowTable,
    novelty_input: tuple[str, ...],
    classifier: "Classifier | None",
    scores: dict[str, Any] | None,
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
        novelty_input=novelty_input,
        encoder=plan.recipe.encoder.encoding if plan.recipe.encoder else None,
        amount=_amount(plan, table),
        classes=plan.classes,
        normal=plan.normal,
        normal_levels=normal_levels(normal) if len(normal) else None,
        speeds_kmh=_covered_speeds(table.speed_kmh, rides, plan.recipe),
        running_db=_running_db(table, plan.normal_index),
        ordinary_rides=tuple(baseline for ride in rides for baseline in ride.baselines),
        sensitivity=plan.sensitivity,
        scores=scores,
        curves=getattr(_last_step(estimator), "history_", None),
    )


def _amount(plan: Plan, table: WindowTable) -> Amount | None:
    if plan.amount is None or table.amounts is None:
        return None
    # A spectrogram's cells and a waveform's samples mean nothing one by one.
    kinds = tuple(
        it.kind for it in plan.recipe.specs(plan.input) if it.kind not in ("stft", "waveform")
    )
    trained = float(table.amounts.min()), float(table.amounts.max())
    return Amount(column=plan.amount, input=kinds, trained=trained)


def _rides(table: WindowTable) -> list[OrdinaryRunning]:
    rides = (ride for example, ride in table.rides.items() if example in table.examples)
    return list({id(ride): ride for ride in rides}.values())


def _last_step(estimator: Any) -> Any:
    estimator = getattr(estimator, "estimator_", estimator)
    return _last_step(estimator[-1]) if hasattr(estimator, "steps") else estimator


def _running_db(table: WindowTable, normal: int | None) -> tuple[float, float] | None:
    """Return the range of the rides' running levels, and of the classes' that come in clips."""
    if table.motion_db is None:
        return None
    known, in_ride = np.isfinite(table.motion_db), np.isin(table.examples, list(table.rides))
    levels = table.motion_db[known & in_ride].tolist()
    for label in np.unique(table.y[known & ~in_ride]):
        usual = float(np.median(table.motion_db[known & ~in_ride & (table.y == label)]))
        quiet_fault_db = QUIET_FAULT_DB if normal not in (None, label) else 0
        levels += [usual + quiet_fault_db - CLIPS_DB, usual]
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
    scorer: Scorer,
    table: WindowTable,
    classifier: "Classifier | None",
    novelty: Novelty,
    amounts: "Amounts | None",
) -> None:
    """Refuse a model whose graphs do not give the answers of what was fitted."""
    scores = scorer.score_features(table.features)
    expected = novelty.score_samples(side_by_side(table.features, scorer.card.novelty_input))
    of_top = expected[np.arange(len(table)), scores.probabilities.argmax(axis=1)]
    agree = np.isclose(scores.novelty, of_top, rtol=1e-2, atol=1e-2)
    if classifier is not None:
        rows = side_by_side(table.features, scorer.card.classifier_input)
        agree &= np.abs(scores.probabilities - classifier.predict_proba(rows)).max(axis=1) < 0.01
    if amounts is not None and scores.amounts is not None and scorer.card.amount:
        wanted = amounts.predict(side_by_side(table.features, scorer.card.amount.input))
        agree &= np.isclose(scores.amounts, wanted, atol=0.01 * amounts.unit_).all(axis=1)
    # Rounding may break a tie between neighbours, or at a tree's threshold, the other way.
    if np.count_nonzero(~agree) > len(agree) // 100:
        raise RailsenseError(
            f"the ONNX form of {scorer.card.recipe} does not give the fitted estimator's answers, "
            "so no model was made. Use another classifier, and report this with your versions."
        )
