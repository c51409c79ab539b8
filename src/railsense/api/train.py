"""`railsense.train` and `railsense.evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from railsense.api.arguments import PathLike, Paths, Reading, as_paths
from railsense.api.model import Model, as_model
from railsense.cores import cores
from railsense.errors import RailsenseError
from railsense.learning import training
from railsense.learning.dataset import Dataset
from railsense.learning.evaluation import Evaluation
from railsense.learning.fitting import Plan
from railsense.learning.steady import steady_cut
from railsense.model.file import is_model
from railsense.model.scorer import Scorer
from railsense.output import check_target
from railsense.papers.recipes import find_recipe
from railsense.reading.options import ReadOptions
from railsense.reading.placement import Placement
from railsense.scanning.verdicts import check_sensitivity


class Learning(Reading, total=False):
    """What to learn from DATA, and how. Each is the command's option of the same name."""

    recipe: str | None
    augment: str | None
    window: float | None
    normal: str | None
    sensitivity: float | None
    speed: float | None
    steady: bool
    seed: int


def train(
    data: Paths,
    output: PathLike | None = None,
    *,
    jobs: int | None = None,
    **options: Unpack[Learning],
) -> Model:
    """Fit a recipe (`auto` by default) to one or more DATA, and save it if `output` is given.

    With several classes, `model.card.scores` is the cross-validated evaluation. With recordings
    of ordinary track alone, the model reports departures from it as `unknown`.
    """
    sources = as_paths(data)
    plan, dataset = _plan(sources, cores(jobs), **options)
    if output is not None:
        check_target(Path(output), [*sources, *dataset.recordings], ours=is_model)
    model = Model(training.train_model(plan, dataset))
    if output is not None:
        model.save(output)
    return model


def evaluate(
    data: Paths,
    *,
    model: Model | PathLike | None = None,
    jobs: int | None = None,
    **options: Unpack[Learning],
) -> Evaluation:
    """Cross-validate a recipe by run, or test `model` on data that is new to it."""
    if model is None:
        return training.evaluate_recipe(*_plan(data, cores(jobs), **options))
    return _test(as_model(model).scorer, data, cores(jobs), **options)


def _plan(
    data: Paths,
    jobs: int,
    *,
    recipe: str | None = None,
    augment: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    speed: float | None = None,
    steady: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> tuple[Plan, Dataset]:
    chosen, sensitivity = find_recipe(recipe, augment), check_sensitivity(sensitivity)
    dataset = Dataset.read(as_paths(data), ReadOptions.parse(**reading), normal=normal)
    wanted = dataset.input(window, chosen.window_s)
    plan = Plan(chosen, wanted, dataset.classes, dataset.normal, sensitivity, seed, jobs)
    return plan, _refined(dataset, wanted.window_s, speed, steady)


def _test(
    scorer: Scorer,
    data: Paths,
    jobs: int,
    *,
    recipe: str | None = None,
    augment: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    speed: float | None = None,
    steady: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Evaluation:
    card = scorer.card
    fixed = {"recipe": card.recipe, "window": card.window_s, "normal": card.normal, "augment": None}
    for (name, own), asked in zip(fixed.items(), (recipe, window, normal, augment), strict=True):
        if asked not in (None, own):
            raise RailsenseError(f"a model's {name} is fixed by its training. Leave out --{name}.")
    card = card.model_copy(update={"sensitivity": check_sensitivity(sensitivity, card.sensitivity)})
    dataset = Dataset.read_for(card, as_paths(data), ReadOptions.parse(**reading))
    dataset = _refined(dataset, card.window_s, speed, steady)
    return training.evaluate_trained(Scorer(card, scorer.graphs), dataset, seed, jobs)


def _refined(dataset: Dataset, window_s: float, speed: float | None, steady: bool) -> Dataset:
    """Give examples that state no speed the constant one, and make the steady-speed cut."""
    if (kmh := Placement(speed_kmh=speed).speed_kmh) is not None:
        examples = (
            replace(it, speed_kmh=kmh) if it.speed_kmh is None else it for it in dataset.examples
        )
        dataset = replace(dataset, examples=tuple(examples))
    return steady_cut(dataset, window_s) if steady else dataset
