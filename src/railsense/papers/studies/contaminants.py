"""The contaminant paper's study: which axes tell the classes apart, alone and stacked."""

from dataclasses import replace
from functools import partial

from railsense.errors import RailsenseError
from railsense.features.kinds import plan
from railsense.learning.dataset import Dataset
from railsense.learning.splits import FOLDS
from railsense.learning.steady import SEGMENT_S, steady_cut
from railsense.learning.table import WindowTable, tabulate
from railsense.papers.recipes import STFT_CNN, find_recipe
from railsense.papers.studies import charts, signals, tables
from railsense.papers.studies.clips import specimens
from railsense.papers.studies.conduct import Options, choose, conduct
from railsense.papers.studies.page import Page, Plate, comparison, facts
from railsense.papers.studies.protocols import BY_RUN, Design, Scheme
from railsense.papers.studies.results import Results
from railsense.papers.studies.trials import Entry
from railsense.recording.inputs import Input
from railsense.recording.recording import AXES

METHODS = {"cnn": STFT_CNN, "svm": "spectrum-svm", "rf": "spectrum-rf"}
BY = ("classifier", "channels")
NAMING = "{classifier} on {channels}"
PAPER_SCHEME = Scheme(parts=4)


def study_contaminants(
    dataset: Dataset, options: Options, *, steady: bool = False, epochs: int | None = None
) -> Page:
    """Try the CNN and two baselines on each channel, on the accelerometers, and on all."""
    if epochs is not None and epochs < 1:
        raise RailsenseError(f"--epochs must be at least 1, not {epochs}.")
    names = choose(options.classifiers, METHODS, "classifier")
    recipes = {name: find_recipe(METHODS[name]) for name in names}
    wanted = dataset.input(options.window_s, SEGMENT_S)
    if steady:
        dataset = steady_cut(dataset, wanted.window_s)
    kinds = dict.fromkeys(kind for recipe in recipes.values() for kind in recipe.kinds)
    specs = [plan(kind, wanted.rate, wanted.length) for kind in kinds]
    table = tabulate(dataset, wanted, specs, jobs=options.jobs)

    entries = []
    for name, recipe in recipes.items():
        (kind,) = recipe.kinds
        by_channel = table.features[kind].reshape(len(table), wanted.stacked, -1)
        for title, picked in _stacks(wanted).items():
            stack = replace(wanted, channels=tuple(wanted.channels[at] for at in picked))
            estimator = recipe.build(stack, options.seed)
            if recipe.network and epochs:
                estimator.set_params(epochs=epochs)
            rows = by_channel[:, picked].reshape(len(table), -1)
            entries.append(Entry(title, kind, rows, {name: estimator}))
    paper = (PAPER_SCHEME,) if options.paper else ()
    design = Design((Scheme(FOLDS, rotate=True),), paper, seed=options.seed)
    results = conduct(entries, design, dataset, table, options)

    cut = f"{wanted.window_s:g} s each" + ", at steady top speed" * steady
    methods = "cnn is the paper's network on log spectrograms; svm and rf take the mean spectrum."
    return Page(
        "Contaminant study",
        facts(dataset, table, wanted, cut, options.seed) | {"Methods": methods},
        results,
        NAMING,
        [tables.accuracies(results, BY), tables.by_class(results, BY, dataset.classes)],
        comparison(results, BY),
        _plates(results, dataset, table, wanted),
    )


def _stacks(wanted: Input) -> dict[str, list[int]]:
    """Name the inputs to try, each with its channels' places in a window."""
    names = [channel.name for channel in wanted.channels]
    if wanted.stacked == 1:
        return {", ".join(names): [0]}
    stacks = {name: [at] for at, name in enumerate(names)}
    accelerometers = [name for name in names if name in AXES[:3]]
    if 1 < len(accelerometers) < len(names):
        stacks["+".join(accelerometers)] = list(map(names.index, accelerometers))
    return stacks | {"all stacked": list(range(len(names)))}


def _plates(
    results: Results, dataset: Dataset, table: WindowTable, wanted: Input
) -> dict[str, list[Plate]]:
    windows = specimens(dataset, table, wanted, whole=False)
    channels = [it.name for it in wanted.channels] if wanted.stacked > 1 else [""]
    draw = partial(signals.spectrograms, windows, channels, wanted.rate)
    seen = [Plate("spectrograms", "The first window of each class.", draw)]
    classes, confusions = [], []
    for name in results.values("classifier"):
        settings = results.matching(protocol=BY_RUN, classifier=name)
        scores = {it.channels: results.scores[it] for it in settings if it in results.scores}
        if scores:
            draw = partial(charts.class_tables, scores, dataset.classes)
            classes.append(Plate(f"classes-{name}", f"Each class for {name}, by run.", draw))
            draw = partial(charts.confusions, scores, dataset.classes)
            confusions.append(Plate(f"confusion-{name}", f"Confusion of {name}, by run.", draw))
        if histories := {title: score.curves for title, score in scores.items() if score.curves}:
            seen += [
                Plate(
                    f"curves-{measure}",
                    f"The {name}'s {measure} in the first fold. Nothing is chosen by it.",
                    partial(charts.curves, histories, measure),
                )
                for measure in ("accuracy", "loss")
            ]
    return {
        "How well each class is found": classes,
        "Which classes are mixed up": confusions,
        "What the network sees" + ", and how it learns" * (len(seen) > 1): seen,
    }
