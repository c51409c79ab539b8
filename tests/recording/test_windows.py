from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railsense import RailsenseError
from railsense.recording.quality import assess
from railsense.recording.recording import Block
from railsense.recording.windows import Hole, Windower


def cut(blocks, rate=20, seconds=1, **options):
    """Return each window's start, and each hole. Samples hold their own index."""
    windower, found = Windower(rate, seconds, **options), []
    pieces = [it for a, b in blocks for it in windower.push(Block(a, np.arange(a, b)[None]))]
    for piece in pieces + windower.close():
        if isinstance(piece, Hole):
            found.append(piece)
        else:
            expected = piece.starts[:, None] + np.arange(windower.length)
            np.testing.assert_array_equal(piece.samples[:, 0], expected)
            found += piece.starts.tolist()
    return found


def test_windows_overlap_by_half_and_the_last_lies_against_the_end():
    assert cut([(0, 47)]) == [0, 10, 20, 27]


def test_without_overlap_a_remainder_is_left_out():
    assert cut([(0, 47)], overlap=False) == [0, 20, Hole(40, 47, "too short")]


def test_no_window_spans_a_gap():
    assert cut([(0, 30), (100, 105), (200, 220)]) == [
        0,
        10,
        Hole(30, 100, "gap"),
        Hole(100, 105, "too short"),
        Hole(105, 200, "gap"),
        200,
    ]


def test_an_odd_window_length_does_not_drift():
    assert cut([(0, 25 * 1000)], rate=25)[-1] == 25 * 999


@given(st.sets(st.integers(1, 299)), st.sampled_from([17, 20, 49.36]))
def test_any_blocks_give_the_same_windows(cuts, rate):
    edges = [0, *sorted(cuts), 300]
    assert cut(pairwise(edges), rate) == cut([(0, 300)], rate)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), 1e9, 0.01])
def test_a_senseless_window_is_refused(seconds):
    with pytest.raises(RailsenseError, match="--window"):
        Windower(100, seconds)


NOISE = np.random.default_rng(0).normal(0, 0.1, 2000)
TONE = np.sin(2 * np.pi * np.arange(2000) / 10)


@pytest.mark.parametrize(
    ("samples", "unit", "reason"),
    [
        (NOISE, "FS", ""),
        (NOISE * 1e-3, "FS", "silence"),
        (NOISE * np.linspace(3e-3, 6e-3, 2000), "FS", ""),
        (NOISE * 1e-6, "m/s^2", ""),
        (np.full(2000, 9.8), "m/s^2", "silence"),
        (np.r_[NOISE[:1000], np.zeros(1000)], "FS", "partial silence"),
        (np.r_[NOISE[1:], np.nan], "FS", "gap"),
        (np.r_[NOISE[1:], np.inf], "FS", "gap"),
        (NOISE.clip(-0.1, 0.1), "m/s^2", "clipping"),
        (NOISE[:250].clip(-0.1, 0.1).repeat(4), "m/s^2", "clipping"),
        (np.r_[NOISE[:47], [1] * 3].repeat(4), "m/s^2", ""),
        (NOISE.clip(-0.28, 0.28), "FS", ""),
        (np.round(NOISE * 10), "m/s^2", ""),
        (TONE, "m/s^2", ""),
    ],
)
def test_each_flaw_has_its_reason(samples, unit, reason):
    assert assess(samples[None, None].astype(np.float32), [unit]).item() == reason


def test_a_flat_channel_beside_a_live_one_is_dead():
    window = np.stack([NOISE, np.zeros(2000)])[None].astype(np.float32)
    assert assess(window, ["FS", "FS"]).tolist() == [["", "dead channel"]]
