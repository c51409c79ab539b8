import numpy as np
import polars as pl
import pytest
import soundfile
from scipy.signal import welch

import railsense
from railsense import RailsenseError
from railsense.reading.placement import Placement, plan_journey
from railsense.simulation.cart import Fault, Line, simulate_pass
from railsense.simulation.cart.clips import plan_clips

RATE = 22_050


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return railsense.simulate("cart", tmp_path_factory.mktemp("cart"), clips=4, seconds=2, passes=2)


def heard(fault, **options):
    """Return a pass over one fault, and its sound less that of the same pass without the fault."""
    run, clean = (simulate_pass(Line(200, faults), **options) for faults in ((fault,), ()))
    return run, run.recording.samples - clean.recording.samples


@pytest.mark.parametrize("reverse", [False, True])
def test_a_wheel_burn_sounds_when_and_where_the_truth_says(reverse):
    run, sound = heard(Fault("wheel_burn", "left", 80), reverse=reverse)
    (truth,) = run.truth
    assert truth.channel == ("right" if reverse else "left")
    channel, sample = np.unravel_index(abs(sound).argmax(), sound.shape)
    assert (channel, sample / RATE) == (reverse, pytest.approx(truth.start_s, abs=0.1))


def test_corrugation_sings_at_speed_over_wavelength_and_scales_with_depth():
    levels = []
    for depth in (1, 2):
        run, sound = heard(Fault("corrugation", "right", 90, 10, depth, wavelength_m=0.05))
        (truth,) = run.truth
        hertz, power = welch(
            sound[1, round(truth.start_s * RATE) : round(truth.end_s * RATE)], RATE, nperseg=8192
        )
        assert hertz[power.argmax()] == pytest.approx(
            10 / (truth.end_s - truth.start_s) / 0.05, rel=0.03
        )
        levels.append(10 * np.log10(power.max()))
    assert levels[1] - levels[0] == pytest.approx(6, abs=0.5)


def test_superelevation_is_low_in_pitch_and_unequal_between_the_rails():
    _, sound = heard(Fault("superelevation", "right", 50, 100))
    hertz, power = welch(sound, RATE, nperseg=2048)
    assert 64 <= hertz[power[1].argmax()] <= 256
    assert power[1].sum() > 1.2 * power[0].sum()


def test_every_second_of_a_wheel_burn_clip_holds_a_burn_and_speed_tells_no_class():
    clips = list(plan_clips(24, 17, np.random.default_rng(0)))
    speeds = {}
    for clip in clips:
        speeds.setdefault(clip.label, []).append(3.6 * clip.travel.speed_at(np.zeros(1))[0])
        if clip.label == "wheel_burn":
            times = clip.travel.time_at(np.array([fault.start_m for fault in clip.faults]))
            assert np.diff([0, *times, 17]).max() < 1
            assert {fault.rail for fault in clip.faults} == {clip.channel}
    assert all(min(kmh) < 5 and max(kmh) > 43 for kmh in speeds.values())
    assert np.ptp([np.mean(kmh) for kmh in speeds.values()]) < 1


def test_the_data_set_is_stereo_and_unclipped(folder):
    manifest = pl.read_csv(folder / "manifest.csv")
    sides = dict(manifest.group_by("label").agg(pl.col("channel").drop_nulls().len()).iter_rows())
    assert sides == {"normal": 0, "superelevation": 0, "wheel_burn": 4, "corrugation": 4}
    for file in manifest["file"]:
        sound, rate = soundfile.read(folder / file)
        assert (sound.shape, rate) == ((2 * RATE, 2), RATE)
        assert 0.005 < abs(sound).max() < 0.99


def test_the_passes_clock_gps_route_and_truth_agree(folder):
    truth, placement = pl.read_csv(folder / "truth.csv"), Placement(route=folder / "route.geojson")
    for name, direction in (("pass_1.wav", 1), ("pass_2.wav", -1)):
        journey = plan_journey(railsense.read(folder / "passes" / name), placement)
        rows = truth.filter(pl.col("recording") == name)
        places = journey.places(rows["start_s"].to_numpy())
        assert places.chainage_m == pytest.approx(
            rows["start_m" if direction > 0 else "end_m"].to_numpy(), abs=4
        )
        assert (places.direction == direction).all()


def test_a_seed_fixes_the_sound_however_often_it_is_read():
    first, again, other = (simulate_pass(Line(30), seed=seed).recording for seed in (1, 1, 2))
    assert np.array_equal(first.samples, first.samples)
    assert np.array_equal(first.samples, again.samples)
    assert not np.array_equal(first.samples[:, :100], other.samples[:, :100])


def test_the_command_never_replaces_a_users_data(cli, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    assert "would be lost" in cli("simulate", "cart", tmp_path).stderr
    assert (tmp_path / "manifest.csv").read_text() == "mine"
    for _ in range(2):
        result = cli("simulate", "rig", tmp_path / "rig", "--runs", 2)
        assert (result.returncode, "simulated" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("tram", {}, "cart, rig"),
        ("cart", {"seconds": 0}, "--seconds"),
        ("rig", {"clips": 3}, "--runs"),
    ],
)
def test_wrong_options_are_refused(tmp_path, kind, options, message):
    with pytest.raises(RailsenseError, match=message):
        railsense.simulate(kind, tmp_path, **options)
