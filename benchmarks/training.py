"""Training speed against Keras and the `ctgan` package, and what generated rows are worth.

Parts: `cnn` needs Keras on TensorFlow, `ctgan` needs that package, and `rows` needs neither.
Every contender has one thread, unless the environment sets TF_NUM_INTRAOP_THREADS and the like;
our networks take one in any case.
"""

import argparse
import os
import time
import warnings

from benchmarks.harness import ONE_THREAD, heading, race, row, speed_heading, speed_row

os.environ.update(ONE_THREAD | dict(os.environ))  # read when the libraries below are imported

import numpy as np
import soundfile

from benchmarks import real
from railsense.features import mfcc
from railsense.papers.augment import Augmented
from railsense.papers.classifiers import CLASSIFIERS
from railsense.papers.ctgan import CTGAN
from railsense.papers.networks import SpectrogramCNN

SHAPE = (3, 33, 14)
GENERATED_PER_CLASS = 400


def cnn():
    """Train on 120 spectrograms for 50 epochs: alone, and watching 40 more as the paper does."""
    from benchmarks import keras_cnn

    y = np.arange(160) % 4
    spectrograms = np.random.default_rng(0).normal(size=(160, *SHAPE)).astype(np.float32)
    for label in range(4):
        spectrograms[y == label, :, 8 * label : 8 * label + 8] += 1
    flat, images = spectrograms.reshape(160, -1), spectrograms.transpose(0, 2, 3, 1).copy()
    networks = {}

    def ours(watch):
        validation = (flat[120:], y[120:]) if watch else None
        networks["ours"] = SpectrogramCNN(shape=SHAPE).fit(flat[:120], y[:120], validation)

    def theirs(watch):
        validation = (images[120:], y[120:]) if watch else None
        networks["theirs"] = keras_cnn.build()
        networks["theirs"].fit(
            images[:120], y[:120], batch_size=16, epochs=50, verbose=0, validation_data=validation
        )

    speed_heading("Training the contaminant paper's CNN: 120 samples, 50 epochs")
    for work, watch in {"with validation curves": True, "training alone": False}.items():
        mine, keras = race(lambda w=watch: ours(w), lambda w=watch: theirs(w), rounds=3)
        assert networks["ours"].score(flat[120:], y[120:]) > 0.9
        assert networks["theirs"].evaluate(images[120:], y[120:], verbose=0)[1] > 0.9
        speed_row(work, mine, "Keras", keras)


def esc10():
    """Return each clip's MFCC means, label, run and fold."""
    clips = real.rows("esc10")
    sounds = (soundfile.read(clip["file"], dtype="float32", always_2d=True) for clip in clips)
    X = np.array([mfcc(sound.mean(axis=1), rate).mean(axis=-1) for sound, rate in sounds])
    return X, *(np.array([clip[column] for clip in clips]) for column in ("label", "run", "fold"))


def accuracy(training, test):
    return 100 * CLASSIFIERS["lr"].build(0).fit(*training).score(*test)


def ctgan():
    """Fit both generators, each at its defaults, to the training rows of one fold."""
    import ctgan as package
    import pandas

    X, y, _, folds = esc10()
    test = folds == "1"
    table = pandas.DataFrame(X[~test]).add_prefix("mfcc").assign(label=y[~test])
    wanted = np.repeat(np.unique(y), GENERATED_PER_CLASS)
    ours, theirs = CTGAN(), package.CTGAN()
    theirs.set_random_state(0)
    began = time.perf_counter()
    ours.fit(X[~test], y[~test])
    between = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        theirs.fit(table, ["label"])
    ended = time.perf_counter()
    speed_heading("Fitting CTGAN")
    speed_row("{} rows × {}".format(*X[~test].shape), between - began, "ctgan", ended - between)

    drawn = theirs.sample(len(wanted))
    heading("Logistic regression on fold 1 of esc10", "trained on", "accuracy, %")
    for name, training in {
        "real rows": (X[~test], y[~test]),
        "our generated rows": (ours.sample(wanted), wanted),
        "the package's rows": (drawn.drop(columns="label").to_numpy(), drawn["label"].to_numpy()),
    }.items():
        row(name, f"{accuracy(training, (X[test], y[test])):.1f}")


def gaussian_rows(X, y, wanted):
    """Draw each column on its own from its class's mean and deviation."""
    rng = np.random.default_rng(0)
    return np.array([rng.normal(X[y == it].mean(axis=0), X[y == it].std(axis=0)) for it in wanted])


def rows():
    """Train logistic regression on real, generated and augmented rows; test it on real ones."""
    X, y, runs, folds = esc10()
    wanted = np.repeat(np.unique(y), GENERATED_PER_CLASS)
    title = "Logistic regression on the MFCC means of esc10: accuracy on real test rows, %"
    heading(title, "fold", "real", "CTGAN alone", "Gaussian alone", "augmented", "its weight")
    scores = []
    for fold in np.unique(folds):
        training, test = ((X[side], y[side]) for side in (folds != fold, folds == fold))
        augmented = Augmented(CLASSIFIERS["lr"].build(0)).fit(*training, runs[folds != fold])
        alone = CTGAN().fit(*training).sample(wanted), gaussian_rows(*training, wanted)
        sources = training, *((generated, wanted) for generated in alone)
        scores.append([*(accuracy(it, test) for it in sources), 100 * augmented.score(*test)])
        row(fold, *(f"{score:.1f}" for score in scores[-1]), augmented.weight_)
    means = np.mean(scores, axis=0)
    row("mean", *(f"{score:.1f}" for score in means), "")
    row("share of real", *(f"{score / means[0]:.0%}" for score in means), "")


def main():
    parts = {part.__name__: part for part in (cnn, ctgan, rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
