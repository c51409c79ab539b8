"""Floors on the real recordings. The figures themselves come from the benchmarks."""

import csv

import numpy as np
import pytest
from scipy.signal import resample_poly
from sklearn.metrics import roc_auc_score

import railsense

RATE = 2000


@pytest.fixture(scope="module")
def pieces(shared):
    with open(shared / "data/corrugation/manifest.csv") as file:
        rows = list(csv.DictReader(file))
    return [row | {"file": shared / "data/corrugation" / row["file"]} for row in rows]


def train(rows, folder):
    lines = ["file,label,run", *(f"{it['file']},{it['label']},{it['run']}" for it in rows)]
    (folder / "manifest.csv").write_text("\n".join(lines))
    return railsense.train(folder, rate=RATE)


def joined(rows):
    return np.hstack([railsense.read(row["file"], rate=RATE).samples for row in rows])


def scan(model, samples, **options):
    recording = railsense.Recording.from_array(samples, RATE, channels=["left", "right"])
    return model.scan(recording, **options)


@pytest.fixture(scope="module")
def model(pieces, tmp_path_factory):
    return train([it for it in pieces if it["fold"] in "135"], tmp_path_factory.mktemp("odd"))


def test_corrugation_is_told_from_normal_track_by_the_rails_alone(shared):
    card = railsense.train(shared / "data/corrugation", rate=RATE).card
    assert [channel.name for channel in card.channels] == ["left", "right"]
    assert card.scores["accuracy"] >= 0.92


def test_findings_lie_on_the_corrugated_stretches_at_their_wavelength(model, pieces):
    held = sorted((it for it in pieces if it["fold"] in "24"), key=lambda it: it["fold"])
    findings = scan(model, joined(held), speed=68).findings
    middles = np.arange(len(held)) + 0.5
    flagged = np.any([(it.start_s < middles) & (middles < it.end_s) for it in findings], axis=0)
    corrugated = np.array([it["label"] == "corrugated" for it in held])
    assert flagged[corrugated].all()
    assert flagged[~corrugated].mean() < 0.25
    assert all(
        corrugated[int((it.start_s + it.end_s) / 2)] for it in findings if it.confidence > 0.8
    )
    wavelengths = [it.wavelength_mm for it in findings if it.wavelength_mm]
    assert np.median(wavelengths) == pytest.approx(248, rel=0.1)


@pytest.mark.parametrize(("tenths", "gain"), [(8, 1), (12, 1), (10, 0.5), (10, 2)])
def test_other_speeds_and_gains_are_tolerated(model, pieces, tenths, gain):
    def normal_share(label):
        samples = joined([it for it in pieces if it["fold"] in "24" and it["label"] == label])
        labels = scan(model, gain * resample_poly(samples, 10, tenths, axis=1)).windows["label"]
        return (labels == "normal").mean()

    assert normal_share("corrugated") <= 0.2
    assert normal_share("normal") >= 0.7


@pytest.mark.parametrize("scale", [1.5, 3, 100])
def test_noise_and_a_tone_are_unknown(model, scale):
    noise, tone = np.random.default_rng(0).normal(size=6000), np.sin(np.arange(6000) * 0.24)
    for signal in (noise, tone):
        rails = scale * np.stack([signal[:-99], signal[99:]])
        assert set(scan(model, rails).windows["label"]) == {"unknown"}


@pytest.mark.parametrize("slipped", [0, 3])
def test_ordinary_track_alone_is_enough(pieces, slipped, tmp_path):
    training = [it for it in pieces if it["label"] == "normal" and it["fold"] in "135"]
    training += [it for it in pieces if it["label"] == "corrugated"][::20][:slipped]
    model = train([it | {"label": "ordinary"} for it in training], tmp_path)
    others = [it for it in pieces if it not in training]
    scans = [model.scan(it["file"], rate=RATE) for it in others]
    corrugated = np.array([it["label"] == "corrugated" for it in others])
    flagged = np.array([bool(it.findings) for it in scans])
    assert roc_auc_score(corrugated, [it.windows["novelty"].max() for it in scans]) > 0.96
    assert flagged[corrugated].mean() >= 0.8
    assert flagged[~corrugated].mean() <= 0.2


def test_the_papers_hybrid_recipe_learns_real_sounds(shared):
    assert railsense.evaluate(shared / "data/esc10", recipe="hybrid-lr").recording_accuracy >= 0.67
