"""The rig against the facts that it is built from."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import welch

import railsense
from railsense.simulation.rig import Patch, simulate_rig, simulate_run

STEADY = slice(1500, 3000)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    simulate_rig(folder)
    return folder


def level(label, seed, amount=1):
    return simulate_run([Patch(label, amount=amount)], seed=seed).samples[0, STEADY].std()


def test_the_data_set_has_the_papers_size(rig):
    manifest = pl.read_csv(rig / "manifest.csv")
    counts = manifest.group_by("label").agg(pl.len(), pl.col("run").n_unique()).sort("label")
    assert counts.rows() == [(label, 40, 10) for label in ("clean", "oil", "sand", "water")]
    assert set(manifest.filter(label="clean")["amount"]) == {0}
    segment = railsense.read(rig / manifest["file"][0])
    assert segment.rate == 1000
    assert segment.samples.shape == (6, 500)
    assert [channel.name for channel in segment.channels] == ["ax", "ay", "az", "gx", "gy", "gz"]


def test_a_segment_starts_a_second_after_reaching_speed(rig):
    time, *_, speed = pl.read_csv(rig / "runs" / "oil_03_back.csv")
    segment = pl.read_csv(rig / "segments" / "oil" / "oil_03_back_1.csv")
    reached = time.filter(speed >= 0.95 * speed.max())[0]
    assert segment[0, 0] == pytest.approx(reached + 1, abs=0.002)


def test_the_truth_says_where_the_sand_rattles(rig):
    truth = pl.read_csv(rig / "truth.csv").filter(label="sand").row(0, named=True)
    time, ax, *_, speed = pl.read_csv(rig / "passes" / truth["recording"])
    inside = time.is_between(truth["start_s"], truth["end_s"])
    assert ax.filter(inside).std() > 1.5 * ax.filter(~inside & (speed == speed.max())).std()
    assert speed.filter(time < truth["start_s"]).sum() / 1000 == pytest.approx(24, abs=0.01)


def test_vibration_follows_friction_and_water_overlaps_clean():
    oil, water, clean, sand = (
        np.array([level(label, seed) for seed in range(12)])
        for label in ("oil", "water", "clean", "sand")
    )
    assert oil.mean() < water.mean() < clean.mean() < sand.mean()
    assert water.max() > clean.min()


def test_more_sand_shakes_more_and_none_is_clean():
    none, little, much = (level("sand", 1, amount) for amount in (0, 0.2, 3))
    assert none == level("clean", 1)
    assert none < little < much


@pytest.mark.parametrize("label", ["water", "oil"])
def test_more_of_a_liquid_shakes_less(label):
    runs = (simulate_run([Patch(label, amount=amount)]) for amount in (0, 0.4, 2))
    none, little, much = (run.samples[0, STEADY].std() for run in runs)
    assert level("clean", 0) == none > little > much


def test_the_manifests_amount_is_the_one_on_the_rail(rig):
    rows = pl.read_csv(rig / "runs" / "manifest.csv").filter(label="water")
    assert rows["amount"].unique().sort().gather([0, 9]).to_list() == [0.4, 2]
    levels = [pl.read_csv(rig / "runs" / file)[STEADY, 1].std() for file in rows["file"]]
    assert np.corrcoef(rows["amount"], levels)[0, 1] < -0.3


def test_at_rest_there_is_only_gravity_and_sensor_noise():
    rest = simulate_run().samples[:, :240]
    assert np.linalg.norm(rest[:3].mean(axis=1)) == pytest.approx(9.81, rel=0.06)
    assert rest[0].std() == pytest.approx(90e-6 * 9.81 * 500**0.5, rel=0.2)


def test_the_motor_turns_nineteen_times_as_fast_as_the_wheel():
    run = simulate_run([Patch("oil")], length_m=30)
    hertz, power = welch(run.samples[:, 2000:-2000], 1000, nperseg=2000)
    above = hertz > 150
    wheel_hz = run.speed.max() / (2 * np.pi * 0.023)
    peak = hertz[above & (hertz < 300)][power[:3, above & (hertz < 300)].sum(axis=0).argmax()]
    assert peak == pytest.approx(19 * wheel_hz, abs=1)


def test_a_seed_gives_the_same_run():
    first, again, other = (simulate_run(seed=seed).recording.samples for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first[:, :4000], other[:, :4000])


@pytest.mark.parametrize("runs", [1, float("nan")])
def test_bad_options_write_nothing(tmp_path, runs):
    with pytest.raises(railsense.RailsenseError, match="must be from"):
        simulate_rig(tmp_path / "rig", runs=runs)
    assert not (tmp_path / "rig").exists()
