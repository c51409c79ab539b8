"""What the default recipe does with what it was not trained on."""

import tempfile
from dataclasses import replace

import numpy as np
from scipy.signal import resample_poly
from sklearn.metrics import roc_auc_score

import railsense
from benchmarks.harness import DATA, heading, row
from benchmarks.real import OPTIONS, manifest, odd_fold, rows
from railsense.learning.dataset import Dataset
from railsense.learning.fitting import fit_model
from railsense.learning.recipes import Plan
from railsense.learning.table import tabulate
from railsense.papers.recipes import find_recipe
from railsense.reading.options import ReadOptions

RATE = 2000


def is_normal(listed):
    return listed["label"] == "normal"


def samples(listed):
    return railsense.read(listed["file"], rate=RATE).samples


def scan(model, values):
    return model.scan(railsense.Recording.from_array(values, RATE, channels=model.card.channels))


def without_labels(folder):
    heading(
        "Trained on normal folds 1, 3 and 5 of corrugation",
        "corrugated pieces slipped in",
        "AUC of novelty",
        "corrugated flagged",
        "normal flagged",
    )
    ordinary = rows("corrugation", lambda it: is_normal(it) and odd_fold(it))
    for slipped in ([], rows("corrugation", lambda it: not is_normal(it))[5::20]):
        training = ordinary + [it | {"label": "normal"} for it in slipped]
        model = railsense.train(manifest(folder, training), rate=RATE)
        others = [it for it in rows("corrugation") if it not in ordinary + slipped]
        scans = [scan(model, samples(it)) for it in others]
        faulty = np.array([not is_normal(it) for it in others])
        flagged = np.array([bool(it.findings) for it in scans])
        area = roc_auc_score(faulty, [it.windows["novelty"].max() for it in scans])
        shares = flagged[faulty].mean(), flagged[~faulty].mean()
        row(len(slipped), f"{area:.3f}", *(f"{share:.0%}" for share in shares))


def other_speeds_and_gains(folder):
    model = railsense.train(manifest(folder, rows("corrugation", odd_fold)), rate=RATE)
    held = {
        normal: np.hstack(
            [
                samples(it)
                for it in rows("corrugation")
                if is_normal(it) == normal and not odd_fold(it)
            ]
        )
        for normal in (False, True)
    }
    heading(
        "Trained on folds 1, 3 and 5 of corrugation: windows of folds 2 and 4 that come out normal",
        "speed",
        "gain",
        "of corrugated",
        "of normal",
    )
    for tenths, gain in [(10, 1), (8, 1), (12, 1), (10, 0.5), (10, 2), (6, 1), (16, 1), (10, 0.2)]:
        replays = (gain * resample_poly(it, 10, tenths, axis=1) for it in held.values())
        shares = ((scan(model, it).windows["label"] == "normal").mean() for it in replays)
        row(tenths / 10, gain, *(f"{share:.0%}" for share in shares))

    heading("Strangers to that model, at the level of normal track", "signal", "unknown")
    noise = np.random.default_rng(0).normal(size=(2, 20 * RATE))
    tone = np.sqrt(2) * np.sin(2 * np.pi * 76 * np.arange(20 * RATE) / RATE + [[0], [1]])
    for name, values in [("white noise", noise), ("76 Hz tone", tone)]:
        labels = scan(model, held[True].std() * values).windows["label"]
        row(name, f"{(labels == 'unknown').mean():.0%}")


def classes_left_out(name):
    """Train on folds 1, 3 and 5 less one class. Known classes are tested on folds 2 and 4."""
    title = f"Windows of {name} that come out unknown"
    heading(
        title,
        "class left out",
        "of it",
        "of the others",
        "passes for a given class",
        "for the most alike",
    )
    dataset = Dataset.read([DATA / name], ReadOptions())
    wanted = dataset.input(OPTIONS[name].get("window"))
    plan = Plan(find_recipe(None), wanted, dataset.classes, dataset.normal)
    specs = plan.recipe.specs(plan.input)
    table = tabulate(dataset, plan.input, specs, replays=plan.recipe.replays, jobs=2)
    training = np.array([odd_fold(it) for it in rows(name)])[table.examples]
    found = []
    for label, left_out in enumerate(dataset.classes):
        known = table.take(training & (table.y != label))
        fewer = replace(plan, classes=tuple(it for it in plan.classes if it != left_out))
        scorer = fit_model(fewer, replace(known, y=known.y - (known.y > label)))
        scores, own = scorer.score_features(table.features), table.y == label
        unknown, top = scores.novelty > 1, scores.probabilities.argmax(axis=1)
        # Were that class ordinary track, these windows of the new fault would pass for normal.
        passing = np.bincount(top[own & ~unknown], minlength=len(fewer.classes)) / own.sum()
        found.append(
            [unknown[own].mean(), unknown[~training & ~own].mean(), passing.mean(), passing.max()]
        )
        row(left_out, *(f"{share:.1%}" for share in found[-1]))
    row("mean", *(f"{share:.1%}" for share in np.mean(found, axis=0)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        without_labels(scratch)
        other_speeds_and_gains(scratch)
    classes_left_out("borealtc")
    classes_left_out("esc10")
