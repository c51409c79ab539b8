"""`railsense inspect`."""

import json

import numpy as np
import pytest
import soundfile
from signals import imu_text, shaking

import railsense
from railsense.api.inspect import _is_plot
from railsense.reporting.signal_figure import overview

RATE = 8000
NOISE = np.random.default_rng(0).normal(0, 0.1, (2, 6 * RATE))


def save(path, samples):
    soundfile.write(path, np.clip(samples, -1, 1).T, RATE)
    return path


def test_a_clean_file(cli, tmp_path):
    done = cli("inspect", save(tmp_path / "a.wav", NOISE + 0.2), "--json")
    (file,) = json.loads(done.stdout)
    assert (done.returncode, done.stderr, file["problems"]) == (0, "", [])
    assert (file["rate_hz"], file["duration_s"], file["usable_s"]) == (RATE, 6, 6)
    left = file["channels"][0]
    assert (left["name"], left["unit"]) == ("left", "FS")
    assert left["rms"] == pytest.approx(NOISE[0].std(), rel=1e-4)


@pytest.mark.parametrize(
    ("gains", "problem"),
    [
        ([0, 0], "silence in left, right: 2.00 s at 2.00 s"),
        ([1, 0], "dead channel in right: 2.00 s at 2.00 s"),
        ([30, 1], "clipping in left: 3.00 s at 1.50 s"),
        ([4, 1], "light clipping in left"),
    ],
)
def test_flaws_are_named_and_placed(tmp_path, gains, problem):
    samples = NOISE.copy()
    samples[:, 2 * RATE : 4 * RATE] *= np.array(gains)[:, None]
    (survey,) = railsense.inspect(save(tmp_path / "a.wav", samples)).files
    assert any(each.startswith(problem) for each in survey.problems)


def test_gaps_and_bad_lines_are_problems_and_not_warnings(cli, tmp_path):
    times = np.arange(600) / 100 + 5 * (np.arange(600) >= 300)
    (tmp_path / "a.csv").write_text(imu_text(times, shaking(600)) + "11.00,0.")
    done = cli("inspect", tmp_path / "a.csv", "--units", "acc=m/s^2")
    assert (done.returncode, done.stderr) == (0, "")
    for fact in ("gap: 5.00 s at 3.00 s", "cut short", "with gravity", "6.0 of 11.0 s"):
        assert fact in done.stdout


def test_a_bad_file_costs_only_itself(cli, tmp_path):
    (tmp_path / "bad.wav").write_text("not a sound")
    batch = cli("inspect", tmp_path / "bad.wav", save(tmp_path / "a.wav", NOISE), "--json")
    assert (batch.returncode, len(json.loads(batch.stdout))) == (1, 1)
    alone = cli("inspect", tmp_path / "bad.wav")
    assert (alone.returncode, alone.stdout, alone.stderr) == (2, "", batch.stderr)


def test_a_plot_is_written_whatever_the_names(cli, tmp_path):
    path = save(tmp_path / r"$\frac$.wav", NOISE[:, :5])
    assert cli("inspect", path, "--plot", tmp_path / "a.png").returncode == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert cli("inspect", path, "--plot", path).returncode == 2


def test_the_picture_shows_a_tone_where_it_is():
    time = np.arange(80 * RATE) / RATE
    tone = np.where(time > 60, np.sin(2 * np.pi * 1000 * time), 0)
    view = overview(railsense.Recording.from_array(tone, RATE), len(tone))
    assert view.high[0].nonzero()[0][0] == 750
    bin_hz = RATE / 2 / (view.power.shape[1] - 1)
    assert view.power[0, :, -1].argmax() * bin_hz == 1000
    assert view.power[0, :, -1].sum() * bin_hz == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg", "jpg"])
def test_a_plot_replaces_only_a_plot(tmp_path, suffix):
    recording, plot = railsense.Recording.from_array(NOISE[0, :99], RATE), tmp_path / f"a.{suffix}"
    assert railsense.inspect(recording, plot=plot).plots == (plot,)
    assert _is_plot(plot)
    plot.write_text("a photograph")
    with pytest.raises(railsense.RailsenseError, match="would be lost"):
        railsense.inspect(recording, plot=plot)
