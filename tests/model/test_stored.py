"""What earlier releases stored still opens. Never write these files anew; add a folder."""

from pathlib import Path

import pytest
from scenes import scan, track

import railsense
from railsense.scanning.folder import read_scans

V1 = Path(__file__).parent / "stored" / "v1"


@pytest.mark.parametrize("recipe", ["auto", "hybrid-lr"])
def test_a_stored_model_reproduces_its_test_vector(recipe):
    model = railsense.load(V1 / f"{recipe}.model")
    assert (model.card.recipe, model.classes) == (recipe, ("hum", "normal"))


def test_a_stored_model_still_hears_its_fault():
    findings = scan(track("hum", 3, 5), railsense.load(V1 / "hybrid-lr.model")).findings
    assert [finding.label for finding in findings] == ["hum"]


def test_a_stored_scan_opens_whole():
    (stored,) = read_scans(V1 / "scan")
    assert [(it.label, it.end_s, it.end_m) for it in stored.findings] == [("hum", 4, 40)]
    assert (len(stored.windows), stored.normal) == (7, "normal")
