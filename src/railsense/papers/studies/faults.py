"""The fault paper's study: features, classifiers, and what generated rows add."""

from collections.abc import Mapping
from functools import partial

from railsense.arrays import Floats
from railsense.features.kinds import plan
from railsense.learning.dataset import Dataset
from railsense.learning.table import tabulate
from railsense.model.scorer import side_by_side
from railsense.papers.classifiers import CLASSIFIERS
from railsense.papers.recipes import FEATURE_SETS, find_recipe
from railsense.papers.studies import charts, signals, tables
from railsense.papers.studies.answer import Rank, rank
from railsense.papers.studies.clips import specimens, tabulate_clips
from railsense.papers.studies.conduct import Options, choose, conduct
from railsense.papers.studies.page import Page, Plate, comparison, facts
from railsense.papers.studies.protocols import BY_RUN, Design, Scheme
from railsense.papers.studies.results import Results
from railsense.papers.studies.trials import CTGAN, Entry
from railsense.reading.options import Names

FEATURES = ("mfcc", "cqt", "hybrid")
SCHEMES = (Scheme(parts=5), Scheme(parts=10, rotate=True))
BY = ("features", "classifier")
NAMING = "{features}-{classifier}"


def study_faults(
    dataset: Dataset, options: Options, *, features: Names = None, ctgan: bool = True
) -> Page:
    """Try every set of features with every classifier, without and with CTGAN."""
    classifiers = choose(options.classifiers, CLASSIFIERS, "classifier")
    recipes = {
        name: {it: find_recipe(f"{name}-{it}", CTGAN if ctgan else None) for it in classifiers}
        for name in choose(features, FEATURES, "set of features")
    }
    wanted, whole = dataset.input(options.window_s), options.window_s is None
    kinds = dict.fromkeys(kind for name in recipes for kind in FEATURE_SETS[name])
    specs = [plan(kind, wanted.rate, wanted.length, wanted.stacked) for kind in kinds]
    table = (tabulate_clips if whole else tabulate)(dataset, wanted, specs, jobs=options.jobs)

    entries = [
        Entry(
            (", " if wanted.per_rail else "+").join(it.name for it in wanted.channels),
            name,
            side_by_side(table.features, FEATURE_SETS[name]),
            {it: recipe.build(wanted, options.seed) for it, recipe in own.items()},
        )
        for name, own in recipes.items()
    ]
    design = Design(SCHEMES, SCHEMES if options.paper else (), ctgan, options.seed)
    results = conduct(entries, design, dataset, table, options)

    cut = "Whole clips" if whole else f"{wanted.window_s:g} s each"
    splits = results.values("split", protocol=BY_RUN)
    return Page(
        "Fault study",
        facts(dataset, table, wanted, cut, options.seed),
        results,
        NAMING,
        [
            tables.accuracies(results, BY),
            tables.accuracies(results, BY, single_split=True),
            *(tables.overall(results, BY, it) for it in splits),
        ],
        comparison(results, BY),
        _plates(results, specimens(dataset, table, wanted, whole=whole), wanted.rate),
    )


def _plates(results: Results, clips: Mapping[str, Floats], rate: float) -> dict[str, list[Plate]]:
    best: dict[str, Rank] = {}
    for it in rank(results, NAMING):
        best.setdefault(it.setting.features, it)
    scores = {it.name: it.score for it in best.values()}
    which = "the best classifier on each set of features, by run, on real rows"
    by_class = [
        Plate(
            "classes",
            f"Each class, for {which}.",
            partial(charts.class_tables, scores, list(clips)),
        ),
        Plate(
            "confusion", f"Confusion of {which}.", partial(charts.confusions, scores, list(clips))
        ),
    ]
    return {
        "Which classes are mixed up": by_class if scores else [],
        "The first example of each class": [
            Plate("signals", "Waveform.", partial(signals.waveforms, clips, rate)),
            Plate("signals-mel", "Mel spectrogram.", partial(signals.spectra, clips, rate, "mel")),
            Plate("signals-cqt", "CQT.", partial(signals.spectra, clips, rate, "cqt")),
        ],
    }
