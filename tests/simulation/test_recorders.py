import re
from pathlib import Path

import numpy as np
import pytest

from railsense import RailsenseError
from railsense.simulation.cart import Line, simulate_pass
from railsense.simulation.recorders import copying, hissing, repeating

RATE = 22_050


@pytest.fixture(scope="module")
def sound():
    return simulate_pass(Line(40)).recording


def test_a_buffer_repeats_across_blocks(sound):
    first = next(sound.blocks()).end - 100
    whole, stored = sound.samples, repeating(sound, first / RATE, buffer=700).samples
    assert np.array_equal(stored[:, : first + 700], whole[:, : first + 700])
    assert np.array_equal(stored[:, first + 700 :], stored[:, first:-700])


def test_one_channel_hisses_from_then_on(sound):
    whole, stored = sound.samples, hissing(sound, "right", 7, rms=0.01).samples
    assert np.array_equal(stored[0], whole[0])
    assert np.array_equal(stored[1, : 7 * RATE], whole[1, : 7 * RATE])
    hiss = stored[1, 7 * RATE :]
    assert hiss.std() == pytest.approx(0.01, rel=0.02)
    assert abs(np.corrcoef(hiss[1:], hiss[:-1])[0, 1]) < 0.02


def test_a_channel_is_copied_to_the_other_side(sound):
    assert np.array_equal(copying(sound).samples, sound.samples[[0, 0]])
    with pytest.raises(RailsenseError, match="left, right"):
        copying(sound, "az")


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "simulators.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert [event.start_m for event in names["friday"].events("impact", "rough")] == [260, 700]
    assert np.array_equal(*next(names["mono"].blocks()).samples)
