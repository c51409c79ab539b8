"""Recorders that break without falling silent."""

from functools import cache

import numpy as np
import pytest
from scenes import labels_within, scan_alone

import railsense
from railsense import RailsenseWarning
from railsense.learning.rides import learn_ride
from railsense.scanning.options import ScanOptions
from railsense.simulation.cart import Fault, Line, simulate_pass
from railsense.simulation.recorders import copying, hissing, repeating

FAULTY = {("not_assessed", "recorder fault")}


@cache
def sound():
    recording = simulate_pass(Line(400, (Fault("corrugation", "left", 100, 40),)), seed=1).recording
    return railsense.Recording.from_array(recording.samples, recording.rate)


@cache
def model():
    return railsense.Model(learn_ride(sound(), ScanOptions()))


@pytest.mark.parametrize("buffer", [256, 4096, 30_000])
def test_a_repeated_buffer_is_not_assessed(buffer):
    scan = model().scan(repeating(sound(), 25, buffer=buffer))
    for rail in ("left", "right"):
        assert labels_within(scan, 27, 99, rail) == FAULTY
        assert not labels_within(scan, 0, 25, rail) & FAULTY


@pytest.mark.parametrize("rms", [0.001, 0.03])
@pytest.mark.parametrize("scanner", [scan_alone, lambda it: model().scan(it)])
def test_a_microphone_that_only_hisses_is_not_assessed(scanner, rms):
    scan = scanner(hissing(sound(), "right", rms=rms))
    assert labels_within(scan, 8, 35, "right") == FAULTY
    assert {it.channel for it in scan.findings} == {"left"}
    assert ("normal", None) in labels_within(scan, 25, 35, "left")


def test_one_signal_on_both_channels_is_scanned_once_and_on_no_rail():
    with pytest.warns(RailsenseWarning, match="one signal"):
        scan = model().scan(copying(sound(), "left", "right"), speed=35)
    assert {(it.channel, it.rail) for it in scan.findings} == {("mono", None)}
    assert labels_within(scan, 8, 35, "right") == FAULTY
    assert "left" not in scan.windows["channel"]
    assert set(scan.profile.drop_nulls("rms")["channel"]) == {"mono"}


def test_a_pure_tone_repeats_itself_but_is_no_recorder_fault():
    tone = np.tile(np.sin(2 * np.pi * np.arange(49) / 49), 2000) * sound().samples.std()
    scan = model().scan(railsense.Recording.from_array(tone, sound().rate))
    assert set(scan.windows["label"]) == {"unknown"}
