import json

import numpy as np
import polars as pl
import pytest
from scenes import RATE, scan, track, write

import railsense
from railsense import RailsenseError, RailsenseWarning, Recording

GRAMS = np.linspace(1, 4, 10).round(2).tolist()


def hum(grams, seed, seconds=3):
    return track("hum", seconds, seed, level=0.02 * grams)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts")
    rows = [(write(folder / f"h{n}.wav", hum(it, n)).name, "hum", it) for n, it in enumerate(GRAMS)]
    rows += [
        (write(folder / f"n{n}.wav", track("normal", 3, 50 + n)).name, "normal", 0.0)
        for n in range(5)
    ]
    table = pl.DataFrame(rows, ["file", "label", "grams"], orient="row")
    table.write_csv(folder / "both.csv")
    table.drop("label").write_csv(folder / "alone.csv")
    return folder


def test_a_finding_has_its_amount_beside_its_class(folder, tmp_path):
    railsense.train(folder / "both.csv", tmp_path / "model", amount="grams")
    pieces = track("normal", 4, 90), hum(1.5, 91, 8), track("normal", 4, 92), hum(3.5, 93, 8)
    ride = write(tmp_path / "ride.wav", np.hstack(pieces))
    railsense.scan(tmp_path / "model", ride, tmp_path / "scan", jobs=1)
    findings = pl.read_csv(tmp_path / "scan" / "findings.csv").sort("start_s")
    assert findings["label"].to_list() == ["hum", "hum"]
    assert findings["amount"].to_list() == pytest.approx([1.5, 3.5], abs=0.45)
    assert (findings["amount_low"] < findings["amount"]).all()
    assert (findings["amount"] < findings["amount_high"]).all()
    clean = pl.read_csv(tmp_path / "scan" / "windows.csv").filter(pl.col("end_s") < 4)
    assert 0 <= clean["amount_low"].min() <= clean["amount"].max() < 0.5


def test_an_amount_needs_no_classes(folder, tmp_path, cli):
    done = cli("train", folder / "alone.csv", "--amount", "grams", "-o", tmp_path / "model")
    assert "Amount (grams)" in done.stdout
    assert "Accuracy" not in done.stdout
    model = railsense.load(tmp_path / "model")
    assert model.card.scores["accuracy"] is None
    assert model.card.scores["amount"]["r2"] > 0.85
    assert scan(hum(2.5, 70), model).windows["amount"].mean() == pytest.approx(2.5, abs=0.4)
    railsense.scan(model, folder / "h5.wav", tmp_path / "scan", jobs=1)
    assert "was off by" in (tmp_path / "scan" / "report.html").read_text(encoding="utf-8")
    options = "--amount", "grams", "--model", tmp_path / "model", "--json"
    assert json.loads(cli("evaluate", folder / "alone.csv", *options).stdout)["amount"]["mae"] < 0.2


def test_intervals_hold_on_new_runs_when_each_run_is_off_in_its_own_way():
    """A run's windows agree closely, so only held-out runs give intervals that are wide enough."""
    rng = np.random.default_rng(0)
    rows = []
    for run, grams in enumerate(rng.uniform(1, 4, 40)):
        mark = 0.05 * np.sin(rng.uniform(0.8, 2.8) * np.arange(3 * RATE))
        samples = hum(grams * rng.lognormal(0, 0.15), run) + mark
        rows.append({"recording": Recording.from_array(samples, RATE), "grams": grams})
    scores = railsense.evaluate(rows, amount="grams")
    assert 0.8 <= scores.amount["coverage"] <= 0.98
    assert scores.amount["width"] < 2.7
    assert "mean error" in scores._repr_html_()
    assert len(scores.plot().axes) == 1


def test_labels_that_are_numbers_get_a_hint_that_works(tmp_path):
    for number, label in enumerate(2 * ["0", "0.5", "1", "2.5"]):
        write(tmp_path / label / f"{number}.wav", hum(float(label), number))
    with pytest.warns(RailsenseWarning, match="--amount label"):
        railsense.evaluate(tmp_path, recipe="spectrum-lr")
    assert railsense.evaluate(tmp_path, amount="label").amount["r2"] > 0.5


@pytest.mark.parametrize(
    ("cell", "message"), [("", "line 3"), ("much", "line 3"), ("nan", "line 3"), ("1", "every")]
)
def test_an_amount_that_cannot_be_used_is_refused(cell, message, folder, tmp_path):
    lines = ["file,label,grams", f"{folder}/h0.wav,hum,1", f"{folder}/h1.wav,hum,{cell}"]
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    with pytest.raises(RailsenseError, match=message):
        railsense.train(tmp_path, amount="grams")
