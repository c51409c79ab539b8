"""`railsense.train` and `railsense.evaluate`."""

from typing import Unpack

from railsense.api.arguments import PathLike, Paths, Reading, as_paths
from railsense.api.model import Model, as_model
from railsense.cores import cores
from railsense.errors import RailsenseError
from railsense.learning import training
from railsense.learning.dataset import Dataset
from railsense.learning.evaluation import Evaluation
from railsense.learning.recipes import find_recipe
from railsense.model.scorer import Scorer
from railsense.recording.options import ReadOptions
from railsense.scanning.verdicts import check_sensitivity


def train(
    data: Paths,
    output: PathLike | None = None,
    *,
    recipe: str | None = None,
    augment: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Fit a recipe (`auto` by default) to one or more DATA, and save it if `output` is given.

    With several classes, `model.card.scores` is the cross-validated evaluation. With recordings
    of ordinary track alone, the model reports departures from it as `unknown`.
    """
    chosen = find_recipe(recipe, augment)
    dataset = Dataset.read(as_paths(data), ReadOptions.parse(**reading), normal=normal)
    plan = training.make_plan(chosen, dataset, window_s=window, sensitivity=sensitivity, seed=seed)
    model = Model(training.train_model(plan, dataset, cores(jobs)))
    if output is not None:
        model.save(output)
    return model


def evaluate(
    data: Paths,
    *,
    model: Model | PathLike | None = None,
    recipe: str | None = None,
    augment: str | None = None,
    window: float | None = None,
    normal: str | None = None,
    sensitivity: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Cross-validate a recipe by run, or test `model` on data that is new to it."""
    sources, options = as_paths(data), ReadOptions.parse(**reading)
    if model is None:
        chosen, dataset = (
            find_recipe(recipe, augment),
            Dataset.read(sources, options, normal=normal),
        )
        plan = training.make_plan(
            chosen, dataset, window_s=window, sensitivity=sensitivity, seed=seed
        )
        return training.evaluate_recipe(plan, dataset, cores(jobs))

    scorer = as_model(model).scorer
    card = scorer.card
    fixed = {"recipe": card.recipe, "window": card.window_s, "normal": card.normal, "augment": None}
    for (name, own), asked in zip(fixed.items(), (recipe, window, normal, augment), strict=True):
        if asked not in (None, own):
            raise RailsenseError(f"a model's {name} is fixed by its training. Leave out --{name}.")
    card = card.model_copy(update={"sensitivity": check_sensitivity(sensitivity, card.sensitivity)})
    dataset = Dataset.read_for(card, sources, options)
    return training.evaluate_trained(Scorer(card, scorer.graphs), dataset, seed, cores(jobs))
