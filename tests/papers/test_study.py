"""Both studies from files to page, on small data."""

import json

import librosa
import numpy as np
import polars as pl
import pytest
import soundfile

import railsense
from railsense.features.kinds import plan
from railsense.learning.dataset import Dataset
from railsense.papers.studies.clips import tabulate_clips
from railsense.reading.options import ReadOptions

RATE = 8000
TONES = {"=low $x^$": 200, "<b>high": 1500}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return railsense.simulate("rig", tmp_path_factory.mktemp("rig"), runs=3)


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    """Two classes of six clips, no two of the same length, and one that is silent."""
    folder, rng = tmp_path_factory.mktemp("tones"), np.random.default_rng(0)
    for label, hertz in TONES.items():
        (folder / label).mkdir()
        for number in range(6):
            time = np.arange(RATE + 1500 * number) / RATE
            sound = 0.2 * np.sin(2 * np.pi * hertz * time) + rng.normal(0, 0.02, len(time))
            soundfile.write(folder / label / f"{number}.wav", sound, RATE, "FLOAT")
    soundfile.write(folder / label / "silent.wav", np.zeros(RATE), RATE)
    return folder


def figures(folder):
    return {path.stem for path in (folder / "figures").glob("*.png")}


def test_contaminants_tries_each_channel_and_the_stacks(cli, rig, tmp_path):
    options = "--channels ax,ay,gz --classifiers cnn,svm --epochs 2 --no-paper --jobs 1"
    done = cli("study", "contaminants", rig, "-o", tmp_path, *options.split())
    assert done.returncode == 0
    assert "simulated" in done.stdout
    assert "The best method is svm on" in done.stdout
    assert "Simulated data" in (tmp_path / "study.html").read_text(encoding="utf-8")
    assert {"spectrograms", "classes-cnn", "confusion-svm", "curves-loss"} <= figures(tmp_path)
    results = pl.read_csv(tmp_path / "results.csv")
    overall = results.filter(pl.col("label").is_null(), classifier="svm")
    assert overall["channels"].to_list() == ["ax", "ay", "gz", "ax+ay", "all stacked"]
    assert set(overall["support"]) == {48}
    assert results.filter(classifier="svm", channels="ax", label="oil")["recall"].item() > 0.7


def test_the_steady_cut_finds_the_segments_in_whole_runs(rig, tmp_path):
    options = {"channels": "ax", "classifiers": "svm", "paper": False, "jobs": 1}
    done = railsense.study("contaminants", rig / "runs", tmp_path, steady=True, **options)
    assert done.results["support"].to_list() == [48, 12, 12, 12, 12]
    assert done.results["accuracy"][0] > 0.5


def test_faults_marks_each_protocol_and_keeps_labels_as_text(cli, tones, tmp_path):
    options = "--classifiers lr,dt --no-ctgan --jobs 1 --json"
    done = cli("study", "faults", tones, "-o", tmp_path, *options.split())
    overall = pl.DataFrame(json.loads(done.stdout)).filter(pl.col("label").is_null())
    assert set(overall["protocol"]) == {"by-run", "paper", "shuffled"}
    assert set(overall["features"]) == {"mfcc", "cqt", "hybrid"}
    assert set(overall.filter(protocol="by-run", classifier="lr")["accuracy"]) == {1}
    assert set(overall.filter(split="10-fold")["support"]) == {12}
    assert figures(tmp_path) >= {"comparison", "signals", "signals-cqt", "confusion"}
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "1 for silence" in page
    assert "no evidence" in page
    assert "<b>high" not in page
    assert "'=low" in (tmp_path / "results.csv").read_text(encoding="utf-8")


def test_a_class_with_one_run_is_split_in_time_with_a_warning(tones, tmp_path):
    rows = [{"file": str(tones / label / "5.wav"), "label": label[1:4]} for label in TONES]
    pl.DataFrame(rows).write_csv(tmp_path / "manifest.csv")
    options = {"classifiers": "lr", "features": "mfcc", "ctgan": False, "paper": False, "jobs": 1}
    with pytest.warns(railsense.RailsenseWarning, match="flattered for b>h, low"):
        done = railsense.study("faults", tmp_path, tmp_path / "study", window=0.25, **options)
    assert done.results["support"].max() == 14


def test_a_clip_is_taken_whole(tones):
    dataset = Dataset.read([tones], ReadOptions())
    table = tabulate_clips(dataset, dataset.input(None), [plan("mfcc", RATE, RATE)], jobs=1)
    sound, _ = soundfile.read(dataset.examples[table.examples[5]].path, dtype="float32")
    expected = librosa.feature.mfcc(y=sound, sr=RATE, n_mfcc=40, n_fft=1024).mean(axis=1)
    np.testing.assert_allclose(table.features["mfcc"][5], expected, atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fault", "Did you mean faults"),
        ("faults --classifiers svn", "Did you mean svm"),
        ("faults --steady", "not an option"),
        ("contaminants --features mfcc", "not an option"),
        ("contaminants --steady", "needs a speed column"),
        ("faults --window 30", "no usable window"),
    ],
)
def test_bad_options_get_one_message_and_write_nothing(cli, tones, tmp_path, arguments, message):
    kind, *options = arguments.split()
    done = cli("study", kind, tones, "-o", tmp_path / "study", *options)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "study").exists()
