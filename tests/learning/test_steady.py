import numpy as np
import pytest

from railsense.learning.steady import steady_segments

TIME = np.arange(0, 20, 0.1)


def ride(*corners):
    return np.interp(TIME, *zip(*corners, strict=True))


def test_each_pass_gives_two_segments_in_either_direction():
    speed = ride((0, 0), (1, 1.5), (5, 1.5), (6, 0), (10, 0), (11, -1.5), (15, -1.5), (16, 0))
    expected = [(2, 2.5), (2.5, 3), (12, 12.5), (12.5, 13)]
    assert np.array(steady_segments(TIME, speed)) == pytest.approx(np.array(expected))


def test_a_segment_never_runs_into_the_braking():
    speed = ride((0, 0), (1, 1.5), (2.7, 1.5), (3.7, 0))
    assert np.array(steady_segments(TIME, speed)) == pytest.approx(np.array([(2, 2.5)]))


def test_a_wild_or_missing_reading_changes_nothing():
    speed = ride((0, 0), (1, 1.5), (5, 1.5), (6, 0))
    expected = steady_segments(TIME, speed)
    speed[[22, 40]] = np.nan, 90
    assert steady_segments(TIME, speed) == expected


@pytest.mark.parametrize("speed", [0, np.nan])
def test_no_motion_gives_no_segments(speed):
    assert steady_segments(TIME, np.full(len(TIME), speed)) == []
