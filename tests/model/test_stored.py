"""What earlier releases stored still opens. Never write these files anew; add a folder."""

from pathlib import Path

import numpy as np
import pytest
from scenes import scan, track

import railsense
from railsense.scanning.folder import read_scans

V1 = Path(__file__).parent / "stored" / "v1"
V2 = V1.with_name("v2")


@pytest.mark.parametrize("recipe", ["auto", "hybrid-lr"])
def test_a_stored_model_reproduces_its_test_vector(recipe):
    model = railsense.load(V1 / f"{recipe}.model")
    assert (model.card.recipe, model.classes) == (recipe, ("hum", "normal"))


def test_a_model_of_format_1_gives_the_scores_of_its_release():
    scorer = railsense.load(V1 / "auto.model").scorer
    shape = 2, scorer.card.input.stacked, scorer.card.input.length
    windows = np.random.default_rng(0).normal(0, 0.02, shape)
    windows[1] += 0.1 * np.sin(0.377 * np.arange(shape[2]))
    scores = scorer.score(windows.astype(np.float32))
    assert scores.probabilities[:, 0] == pytest.approx([0.03143, 0.08598], abs=1e-4)
    assert scores.novelty == pytest.approx([0.40992, 1.25124], abs=1e-4)


def test_a_model_of_format_2_opens_with_its_encoder_and_its_amount():
    """Its encoder is a tiny one of random weights."""
    model = railsense.load(V2 / "auto-deep.model")
    (finding,) = scan(track("hum", 4, 5), model).findings
    assert (finding.label, model.card.amount.column) == ("hum", "grams")
    assert finding.amount == pytest.approx(5, abs=1.5)


def test_a_stored_model_still_hears_its_fault():
    findings = scan(track("hum", 3, 5), railsense.load(V1 / "hybrid-lr.model")).findings
    assert [finding.label for finding in findings] == ["hum"]


def test_a_stored_scan_opens_whole():
    (stored,) = read_scans(V1 / "scan")
    assert [(it.label, it.end_s, it.end_m) for it in stored.findings] == [("hum", 4, 40)]
    assert (len(stored.windows), stored.normal) == (7, "normal")
