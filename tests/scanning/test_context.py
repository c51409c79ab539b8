from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import RATE, model

from railsense.scanning import context
from railsense.scanning.context import Context
from railsense.scanning.results import WindowScore
from railsense.scanning.stretch import ScoredWindow
from railsense.scanning.tracker import Tracker

LABELS = ("hum", "normal", "whine", "unknown")


def tracked(*windows):
    """Track windows half a second apart, each given by the chances of its labels."""
    tracker, rows, events = Tracker("run", model().card, 1), [], []
    for at, given_chances in enumerate(windows):
        chances = [given_chances.get(label, 0) for label in LABELS]
        label = max(given_chances, key=given_chances.get)
        score = WindowScore("mono", at / 2, at / 2 + 1, label, max(chances), 0.5)
        levels, samples = np.zeros(64), np.zeros((1, RATE))
        window = ScoredWindow(score, [], chances, chances[-1], False, levels, samples.copy)
        tracker.take(window, rows, events)
    tracker.close([], rows, events)
    closed = [it.finding for it in events if it.event == "close"]
    assert sorted((it.start_s, it.label) for it in closed) == sorted(
        (it.finding.start_s, it.finding.label) for it in events if it.event == "open"
    )
    return sorted((it.start_s, it.end_s, it.label) for it in closed), rows


def hum(chance):
    return {"hum": chance, "normal": 1 - chance}


N, HUM, WHINE = hum(0), hum(1), {"whine": 1}


@pytest.mark.parametrize(
    ("windows", "findings"),
    [
        ([N, N, HUM, N, N], [(1, 2, "hum")]),
        ([N, hum(0.8), N], [(0.5, 1.5, "hum")]),
        ([N, hum(0.6), N], []),
        ([N, *[hum(0.6)] * 4, N], [(0.5, 3, "hum")]),
        ([hum(0.6)], [(0, 1, "hum")]),
        ([N, *[{"normal": 0.4, "hum": 0.35, "whine": 0.25}] * 4, N], [(0.5, 3, "hum")]),
        ([HUM, N, HUM], [(0, 2, "hum")]),
        ([HUM, hum(0.4), hum(0.4), HUM], [(0, 2.5, "hum")]),
        ([HUM, N, N, HUM], [(0, 1, "hum"), (1.5, 2.5, "hum")]),
        (
            [N, {"unknown": 0.8, "hum": 0.2}, HUM, {"whine": 0.6, "hum": 0.4}, N],
            [(0.5, 2.5, "hum")],
        ),
        ([HUM, WHINE, HUM], [(0, 2, "hum"), (0.5, 1.5, "whine")]),
        ([HUM, {"unknown": 1}, N], [(0, 1, "hum"), (0.5, 1.5, "unknown")]),
    ],
)
def test_windows_join_by_their_context(windows, findings):
    assert tracked(*windows)[0] == findings


def test_track_is_cleared_only_where_normal_is_more_likely_than_not():
    unsure = {"normal": 0.31, "hum": 0.3, "whine": 0.29, "unknown": 0.1}
    findings, rows = tracked(N, unsure, N, hum(0.6), N)
    assert not findings
    assert [it.reason for it in rows] == [None, "doubtful", None, "doubtful", None]


CHANCES = st.lists(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), min_size=1, max_size=6)


@given(CHANCES)
def test_every_window_is_cleared_in_a_finding_or_not_assessed(weights):
    windows = [
        dict(zip(LABELS, np.power(it, 3) / np.sum(np.power(it, 3)), strict=True)) for it in weights
    ]
    findings, rows = tracked(*windows)
    assert [it.start_s for it in rows] == [at / 2 for at in range(len(windows))]
    for row, chances in zip(rows, windows, strict=True):
        if row.label == "normal":
            assert chances["normal"] >= 0.5
        elif row.label != "not_assessed":
            assert any(start <= row.start_s and row.end_s <= end for start, end, _ in findings)


@given(CHANCES, st.sampled_from([None, 1]))
def test_deciding_as_it_goes_finds_the_likeliest_run_of_all(chances, normal):
    def score(labels):
        fit = sum(
            np.log(row[it] + context.LEAST_CHANCE) for row, it in zip(chances, labels, strict=True)
        )
        changes = [{one, other} for one, other in pairwise(labels) if one != other]
        if normal is None:
            return fit - context.SURFACE_COST * len(changes)
        return fit - sum(
            context.ONSET_COST if normal in it else context.CHANGE_COST for it in changes
        )

    chances, decoder = chances[:5], Context(4, normal)
    decided = [label for row in chances for label in decoder.take(row)] + list(decoder.close())
    assert score(decided) == pytest.approx(max(map(score, product(range(4), repeat=len(chances)))))


def test_a_confident_window_is_decided_at_once():
    decoder = Context(4, 1)
    assert [decoder.take(it) for it in np.eye(4)[[1, 0, 0, 1]]] == [(1,), (0,), (0,), (1,)]
