import json
import sys

import numpy as np
import pytest
from scenes import RATE, class_folders, model, scan, track, write

import railsense
from railsense import RailsenseError, RailsenseWarning
from railsense.papers.classifiers import CLASSIFIERS
from railsense.papers.recipes import FEATURE_SETS


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("data"), runs=5)


def manifest(folder, *rows):
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


RECIPES = [
    "auto",
    "stft-cnn",
    *(f"{features}-lr" for features in FEATURE_SETS),
    *(f"hybrid-{classifier}" for classifier in CLASSIFIERS),
]


@pytest.mark.parametrize("recipe", dict.fromkeys(RECIPES))
def test_a_recipe_trains_saves_and_finds_its_fault(recipe, tmp_path):
    data = class_folders(tmp_path / "data", runs=4, seconds=2 if recipe == "stft-cnn" else 6)
    railsense.train(data, tmp_path / "model", recipe=recipe, sensitivity=0)
    run = np.hstack([track("normal", 4, 7), track("hum", 3, 8), track("normal", 4, 9)])
    (finding,) = scan(run, railsense.load(tmp_path / "model")).findings
    assert finding.label == "hum"
    assert (finding.start_s, finding.end_s) == pytest.approx((4, 7), abs=0.5)


def test_the_same_seed_gives_the_same_file_on_any_number_of_cores(data, tmp_path):
    for jobs in (1, 2):
        railsense.train(data, tmp_path / str(jobs), jobs=jobs)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_card_holds_what_evaluate_prints(data, cli):
    printed = json.loads(cli("evaluate", data, "--json").stdout)
    card = railsense.train(data).card
    assert card.scores == printed
    assert printed["accuracy"] == printed["recording_accuracy"] == 1
    assert printed["split"] == "5 folds by run"
    assert sum(card.chosen.values()) == pytest.approx(1, abs=0.01)


def test_a_run_that_can_be_recognised_does_not_leak(tmp_path):
    """Each run has a tone of its own, and labels that have nothing to do with it."""
    t, rng = np.arange(6 * RATE) / RATE, np.random.default_rng(0)
    for run, hertz in enumerate(rng.permutation(np.geomspace(40, 900, 30))):
        tone = 0.1 * np.sin(2 * np.pi * hertz * t)
        write(tmp_path / "ab"[run % 2] / f"{run}.wav", track("normal", 6, run) + tone)
    assert railsense.evaluate(tmp_path, recipe="spectrum-knn").accuracy < 0.7


def test_one_run_of_each_class_is_split_in_time_and_says_so(tmp_path):
    scores = railsense.evaluate(class_folders(tmp_path, runs=1, seconds=10))
    assert "time blocks for hum, normal" in scores.split


def test_a_silent_recording_counts_as_wrong(tmp_path):
    write(class_folders(tmp_path) / "hum" / "silent.wav", np.zeros((1, 2 * RATE)))
    with pytest.warns(RailsenseWarning, match="silent.wav"):
        scores = railsense.evaluate(tmp_path)
    assert scores.recording_accuracy == pytest.approx(8 / 9)
    assert scores.not_assessed_rate == pytest.approx(2 / 34)


def test_clips_shorter_than_a_second_set_the_window(tmp_path):
    assert railsense.train(class_folders(tmp_path, seconds=0.5)).card.window_s == 0.5


@pytest.mark.parametrize(
    ("name", "normal"),
    [("Clean Rail", "Clean Rail"), ("standard_track", "standard_track"), ("abnormal", None)],
)
def test_the_normal_class_is_known_by_its_name(name, normal, tmp_path):
    (class_folders(tmp_path, runs=2) / "normal").rename(tmp_path / name)
    assert railsense.evaluate(tmp_path, recipe="mfcc-lr").normal == normal


def test_a_rail_label_leaves_the_other_rail_out(tmp_path):
    rows = ["file,label,channel"]
    for run in range(4):
        write(tmp_path / f"n{run}.wav", track("normal", 3, run, channels=2))
        write(
            tmp_path / f"h{run}.wav",
            np.vstack([track("normal", 3, 10 + run), track("hum", 3, run)]),
        )
        rows += [f"n{run}.wav,normal,", f"h{run}.wav,hum,right"]
    trained = railsense.train(manifest(tmp_path, *rows))
    assert [it.channel for it in trained.scan(tmp_path / "h0.wav").findings] == ["right"]


def test_labelled_spans_give_events_and_false_alarms(tmp_path):
    rows = ["file,label,start_s,end_s"]
    for run in range(4):
        labels = ["normal", "hum", "normal", "normal" if run else "hum", "normal"]
        pieces = [track(label, 6, 10 * run + at) for at, label in enumerate(labels)]
        write(tmp_path / f"{run}.wav", np.hstack(pieces))
        rows += [f"{run}.wav,normal,0,6", f"{run}.wav,hum,6,12", f"{run}.wav,normal,12,17"]
    events = railsense.evaluate(manifest(tmp_path, *rows), speed=30, sensitivity=0).events
    assert (events["labelled"], events["found"], events["false_alarms"]) == (4, 4, 1)
    assert events["false_alarms_per_hour"] == pytest.approx(30)
    assert events["false_alarms_per_km"] == pytest.approx(1)


def test_a_trained_model_is_tested_on_new_data(tmp_path):
    write(tmp_path / "hum" / "a.wav", track("hum", 3, 50))
    write(tmp_path / "hum" / "mislabelled.wav", track("whine", 1, 51))
    scores = railsense.evaluate(tmp_path, model=model())
    assert (scores.accuracy, scores.recording_accuracy) == (0.75, 0.5)


def test_a_log_of_positions_gives_the_speeds_that_a_model_covers(tmp_path, cli):
    ride = write(tmp_path / "ride.wav", track("normal", 40, 0))
    fixes = (f"2026-05-04T10:00:{n:02}Z,{48 + n * 10 / 111_200:.7f},2.0" for n in range(45))
    (tmp_path / "log.csv").write_text("\n".join(["time,latitude,longitude", *fixes]))
    placing = "--gps", tmp_path / "log.csv", "--start", "2026-05-04T10:00:02Z"
    card = json.loads(cli("train", ride, "-o", tmp_path / "model", *placing, "--json").stdout)
    assert card["speeds_kmh"] == pytest.approx([36 / 1.25, 36 * 1.25], abs=2)


def test_the_steady_cut_takes_two_windows_from_each_pass(tmp_path):
    runs = sorted((railsense.simulate("rig", tmp_path, runs=2) / "runs").glob("*_*.csv"))
    scores = railsense.evaluate(tmp_path / "runs", steady=True, window=0.5, recipe="spectrum-lr")
    assert sum(it["support"] for it in scores.classes.values()) == 2 * len(runs)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["file,label", "a.wav,x", "b.wav,x"], {}, "only one class"),
        (["file,label", "a.wav,x", "b.wav,unknown"], {}, "reserved"),
        (["file,label", "a.wav,x", "b.wav,y"], {"normal": "z"}, "not among the classes"),
        (["file,label", "a.wav,clean", "b.wav,normal"], {}, "--normal"),
        (["file,label", "a.wav,x", "b.wav,y"], {"window": 9}, "no usable window"),
        (["file,label", "a.wav,x", "b.wav,y"], {"recipe": "mfcc-svm"}, "needs 3 windows"),
        (["file,label", "a.wav,x", "b.wav,y"], {"recipe": "mfcc"}, "FEATURES-CLASSIFIER"),
        (
            ["file,label", "a.wav,x", "b.wav,y"],
            {"recipe": "mfcc-lr", "augment": "ctgan"},
            "class x has",
        ),
        (["file,label,run,fold", "a.wav,x,r,1", "b.wav,y,r,2"], {}, "run 'r' in folds 1, 2"),
        (["file,label,fold", "a.wav,x,1", "b.wav,y,2"], {}, "one fold only"),
    ],
)
def test_data_that_cannot_be_evaluated_is_refused(rows, options, message, tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.wav", track("normal", 3, ord(name)))
    with pytest.raises(RailsenseError, match=message):
        railsense.evaluate(manifest(tmp_path, *rows), **options)


def test_marked_stretches_of_one_class_are_not_taken_for_ordinary_track(tmp_path):
    write(tmp_path / "a.wav", track("hum", 20, 0))
    with pytest.raises(RailsenseError, match="only one class"):
        railsense.train(manifest(tmp_path, "file,label,start_s,end_s", "a.wav,hum,1,19"))


def test_without_pytorch_the_message_has_the_install_command(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(RailsenseError, match=r"pip install .*\[deep\]"):
        railsense.train(data, recipe="stft-cnn")


def test_a_model_never_replaces_its_own_training_data(data):
    recording = data / "hum" / "0.wav"
    before = recording.read_bytes()
    with pytest.raises(RailsenseError, match="would be lost"):
        railsense.train(data, recording)
    assert recording.read_bytes() == before
