"""`railsense.train` and `railsense.evaluate`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from railsense.api.checking import checked
from railsense.api.inputs import PathLike
from railsense.api.model import Model, as_model
from railsense.cores import cores
from railsense.errors import RailsenseError
from railsense.learning import training
from railsense.learning.dataset import Dataset
from railsense.learning.evaluation import Evaluation
from railsense.learning.held import Row
from railsense.learning.recipes import AUTO, AUTO_DEEP, AUTO_RECIPE, Plan, Recipe
from railsense.learning.steady import steady_cut
from railsense.model.card import Card
from railsense.model.file import is_model
from railsense.output import check_target
from railsense.reading.options import Names, ReadOptions, Units
from railsense.reading.placement import Placement
from railsense.recording.recording import Recording
from railsense.scanning.verdicts import check_sensitivity

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Data: TypeAlias = PathLike | Recording | Mapping[Any, Any] | Iterable[Any]
MOST_SEED = 2**31 - 1


@checked
def train(
    data: Data,
    output: PathLike | None = None,
    *,
    recipe: str | None = None,
    classifier: "BaseEstimator | None" = None,
    features: Names = None,
    encoder: PathLike | None = None,
    augment: str | None = None,
    amount: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    speed: float | None = None,
    gps: PathLike | None = None,
    start: str | datetime | None = None,
    route: PathLike | None = None,
    steady: bool = False,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Fit a recipe to labelled recordings, or to ordinary track alone.

    With several classes or an amount, `model.card.scores` is the cross-validated evaluation. With
    ordinary track alone, the model reports departures from it as `unknown`.

    Parameters
    ----------
    data
        Class folders, manifests, reviewed folders or rides. In memory: `{label: [recordings]}`,
        or a list of `(recording, label)`, of `(recording, label, run)`, or of dicts with a
        manifest's columns and `recording` for `file`. A recording alone is ordinary track.
    output
        The model file to write.
    recipe
        `auto` (the default), `auto-deep`, `stft-cnn`, or FEATURES-CLASSIFIER such as `mfcc-svm`.
    classifier
        Your own scikit-learn classifier or pipeline, in place of a recipe.
    features
        The kinds of feature for `classifier`, such as `"mfcc,cqt"`. By default, those of `auto`.
    encoder
        For `auto-deep` on sound: a Whisper model's name on huggingface.co, or its folder.
    augment
        `"ctgan"` adds generated training rows.
    amount
        The manifest's column of numbers to estimate, with a 90% interval.
    window
        In seconds. By default 1, or the clips' length if they are shorter.
    normal
        The class that is ordinary track.
    sensitivity
        Above 1 calls more windows unknown, below 1 fewer, and 0 none.
    speed
        In km/h, for recordings that state none.
    gps, start, route
        A log of positions, when the recording began, and the line. They give the speed.
    steady
        Take only two windows at top speed from each run.
    rate, channels, units, columns
        How files are read; see `railsense.read`.
    seed, jobs
        The random seed, and the number of cores. The result does not depend on the cores.

    Examples
    --------
    >>> import numpy as np, railsense
    >>> noise = np.random.default_rng(0).normal(0, 0.02, (8, 6000))
    >>> noise[4:] += 0.1 * np.sin(0.4 * np.arange(6000))
    >>> runs = [railsense.Recording.from_array(samples, 2000) for samples in noise]
    >>> model = railsense.train({"normal": runs[:4], "hum": runs[4:]}, "hum.railsense")
    >>> [finding.label for finding in model.scan(runs[7]).findings]
    ['hum']
    """
    sources, reading = _sources(data), _reading(rate, channels, units, columns)
    chosen = _recipe(recipe, augment, classifier, features)
    placement = _placement(gps, speed, start, route)
    dataset = Dataset.read(sources, reading, normal=normal, amount=amount)
    if output is not None:
        files = [it.path for it in dataset.recordings.values() if it.path]
        given = [it for it in [*sources, placement.gps, placement.route] if isinstance(it, Path)]
        check_target(Path(output), [*given, *files], ours=is_model)
    plan = _plan(chosen, dataset, window, encoder, sensitivity, seed, jobs)
    model = Model(training.train_model(plan, _refined(dataset, plan, placement, steady)))
    if output is not None:
        model.save(output)
    return model


@checked
def evaluate(
    data: Data,
    *,
    model: Model | PathLike | None = None,
    recipe: str | None = None,
    classifier: "BaseEstimator | None" = None,
    features: Names = None,
    encoder: PathLike | None = None,
    augment: str | None = None,
    amount: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    speed: float | None = None,
    gps: PathLike | None = None,
    start: str | datetime | None = None,
    route: PathLike | None = None,
    steady: bool = False,
    rate: float | None = None,
    channels: Names = None,
    units: Units = None,
    columns: Names = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Evaluation:
    """Cross-validate a recipe by run, or test a model on data that is new to it.

    Parameters
    ----------
    data
        Labelled recordings, in files or in memory; see `railsense.train`.
    model
        A trained model or its file, to test in place of a recipe.
    recipe, classifier, features, encoder, augment, window, normal
        What to fit in each fold; see `railsense.train`. A `model` has its own.
    amount
        The manifest's column of numbers to estimate. The result's `amount` has the scores.
    sensitivity, speed, gps, start, route, steady, rate, channels, units, columns, seed, jobs
        As for `railsense.train`.

    Examples
    --------
    >>> import numpy as np, railsense
    >>> from sklearn.naive_bayes import GaussianNB
    >>> noise = np.random.default_rng(0).normal(0, 0.02, (8, 6000))
    >>> noise[4:] += 0.1 * np.sin(0.4 * np.arange(6000))
    >>> runs = [railsense.Recording.from_array(samples, 2000) for samples in noise]
    >>> data = list(zip(runs, 4 * ["normal"] + 4 * ["hum"]))
    >>> railsense.evaluate(data, classifier=GaussianNB(), features="spectrum").accuracy
    1.0
    """
    sources, reading = _sources(data), _reading(rate, channels, units, columns)
    placement = _placement(gps, speed, start, route)
    if model is None:
        chosen = _recipe(recipe, augment, classifier, features)
        dataset = Dataset.read(sources, reading, normal=normal, amount=amount)
        plan = _plan(chosen, dataset, window, encoder, sensitivity, seed, jobs)
        return training.evaluate_recipe(plan, _refined(dataset, plan, placement, steady))

    scorer = as_model(model).scorer
    asked = {"recipe": recipe, "window": window, "normal": normal, "augment": augment}
    asked |= {"classifier": classifier, "features": features, "encoder": encoder}  # type: ignore[dict-item]
    _refuse_changes(scorer.card, asked, amount)
    own = check_sensitivity(sensitivity, scorer.card.sensitivity)
    scorer = scorer.with_card(sensitivity=own)
    dataset = Dataset.read_for(scorer.card, sources, reading, amount)
    dataset = _refined(dataset, scorer.card, placement, steady)
    return training.evaluate_trained(scorer, dataset, _seed(seed), cores(jobs))


def _sources(data: Data) -> list[Path | Row]:
    """Return DATA as paths to read, and as rows like a manifest's."""
    if isinstance(data, Mapping):
        data = [(it, label) for label, own in data.items() for it in _listed(own)]
    sources: list[Path | Row] = []
    for item in _listed(data):
        if isinstance(item, str | os.PathLike):
            sources.append(Path(item))
        elif isinstance(item, tuple | list) and len(item) in (2, 3):
            sources.append(dict(zip(("recording", "label", "run"), item, strict=False)))
        else:
            sources.append(item if isinstance(item, Mapping) else {"recording": item})
    if not sources:
        raise RailsenseError("the data is empty. Name some folders, manifests or recordings.")
    return sources


def _listed(items: object) -> list[Any]:
    is_one = isinstance(items, str | bytes) or hasattr(items, "shape")
    return list(items) if isinstance(items, Iterable) and not is_one else [items]


def _reading(rate: float | None, channels: Names, units: Units, columns: Names) -> ReadOptions:
    return ReadOptions.parse(rate=rate, channels=channels, units=units, columns=columns)


def _placement(
    gps: PathLike | None, speed: float | None, start: str | datetime | None, route: PathLike | None
) -> Placement:
    log, line = (None if it is None else Path(it) for it in (gps, route))
    return Placement(gps=log, speed_kmh=speed, start=start, route=line)


def _recipe(name: str | None, augment: str | None, classifier: Any, features: Names) -> Recipe:
    if classifier is None and features is not None:
        raise RailsenseError("features goes with your own classifier. A recipe has its features.")
    if classifier is not None:
        from railsense.learning.own import own_recipe

        if name is not None or augment is not None:
            raise RailsenseError("your own classifier is the recipe. Leave out recipe and augment.")
        return own_recipe(classifier, features)
    if name in (None, AUTO) and augment is None:
        return AUTO_RECIPE  # without the imports of the other recipes
    from railsense.papers.recipes import find_recipe

    return find_recipe(name, augment)


def _seed(seed: int) -> int:
    if not 0 <= seed <= MOST_SEED:
        raise RailsenseError(f"--seed must be from 0 to {MOST_SEED}, not {seed}.")
    return seed


def _plan(
    recipe: Recipe,
    dataset: Dataset,
    window: float | None,
    encoder: PathLike | None,
    sensitivity: float | None,
    seed: int,
    jobs: int | None,
) -> Plan:
    wanted = dataset.input(window, recipe.window_s)
    if recipe.name != AUTO:
        dataset.require_two_classes(f"the recipe {recipe.name}")
    if not recipe.kinds_for(wanted):
        raise RailsenseError(f"{', '.join(recipe.kinds)} compares channels, and the data has one.")
    if recipe.name == AUTO_DEEP:
        from railsense.papers.deep import deepened

        recipe = deepened(recipe, wanted, encoder)
    elif encoder is not None:
        raise RailsenseError(f"--encoder goes with --recipe {AUTO_DEEP}.")
    settings = check_sensitivity(sensitivity), _seed(seed), cores(jobs), dataset.amount
    return Plan(recipe, wanted, dataset.classes, dataset.normal, *settings)


def _refuse_changes(card: Card, asked: Mapping[str, object], amount: str | None) -> None:
    own = {"recipe": card.recipe, "window": card.window_s, "normal": card.normal}
    for name, value in asked.items():
        if value is not None and (name not in own or value != own[name]):
            raise RailsenseError(f"a model's {name} is fixed by its training. Leave out --{name}.")
    if amount is not None and card.amount is None:
        raise RailsenseError("the model estimates no amount. Leave out --amount, or train with it.")


def _refined(dataset: Dataset, takes: Plan | Card, placement: Placement, steady: bool) -> Dataset:
    """Place the recordings, give the constant speed where none is stated, and cut if `steady`."""
    if placement.states_a_time and len(dataset.recordings) > 1:
        raise RailsenseError(
            f"--start gives one time, but there are {len(dataset.recordings)} recordings. If they "
            "have clocks of their own, give only the zone, as in --start +01:00."
        )
    kmh = placement.speed_kmh
    examples = (
        replace(it, speed_kmh=kmh) if it.speed_kmh is None else it for it in dataset.examples
    )
    opened = dataset.recordings
    dataset = replace(dataset, examples=tuple(examples), placement=placement, opened=opened)
    return steady_cut(dataset, takes.input.window_s) if steady else dataset
