"""Live scoring closes the findings of `scan`, however the signal is cut."""

import io
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onboard_rig import RATE, hum_model, of_kind, raw, sound, write_wav

import railsense
from railsense import Channel, RailsenseError

spans = st.lists(st.tuples(st.floats(0, 8), st.floats(0.3, 3)).map(lambda it: (it[0], sum(it))))
sizes = st.lists(st.sampled_from([0, 1, 2, 7, 999, 1000, 2001]) | st.integers(1, 30000), max_size=9)


@st.composite
def signals(draw):
    """Hums, a stretch of silence, and an end that fits no hop; at the model's rate or above."""
    rate, seed = draw(st.sampled_from([RATE, 3001, 8000])), draw(st.integers(0, 99))
    left, right = [(2, 3), *draw(spans)[:2]], draw(spans)[:2]
    samples = sound(draw(st.floats(4, 10)), left, right, rate=rate, seed=seed, level=0.1)
    quiet = draw(st.integers(4 * rate, 9 * rate))
    samples[:, quiet : quiet + draw(st.integers(0, 2 * rate))] = 0
    return samples, rate


def pieces(data, lengths):
    lengths, at = itertools.cycle([*lengths, 501]), 0
    while at < data.shape[-1]:
        yield data[..., at : (at := at + next(lengths))]


class Trickle(io.RawIOBase):
    def __init__(self, data, lengths):
        self._pieces = filter(len, pieces(np.frombuffer(data, np.uint8), lengths))

    def read(self, size):
        return bytes(next(self._pieces, b""))


def assert_same(closed, scan):
    def key(row):
        return row["channel"], row["label"], row["start_s"], row["end_s"]

    live, whole = sorted(closed, key=key), sorted((it.row() for it in scan.findings), key=key)
    assert whole and list(map(key, live)) == list(map(key, whole))
    confidences = [[row["confidence"] for row in rows] for rows in (live, whole)]
    np.testing.assert_allclose(*confidences, rtol=0, atol=1e-4)


@given(signals(), sizes, st.sampled_from([0, 1]))
def test_pushed_blocks_close_the_findings_of_scan(signal, lengths, sensitivity):
    (samples, rate), events = signal, []
    stream = hum_model().stream(rate, sensitivity=sensitivity)
    buffer = np.empty(samples.shape, np.float32)
    for piece in pieces(samples / 2**15, lengths):
        reused = buffer[:, : piece.shape[1]]
        reused[:] = piece
        events += stream.push(reused)
        reused[:] = np.nan
    rows = [event.row() for event in events + stream.close()]

    whole = railsense.Recording.from_array(samples / 2**15, rate)
    assert_same(of_kind(rows, "close"), hum_model().scan(whole, sensitivity=sensitivity))
    assert len(of_kind(rows, "open")) == len(of_kind(rows, "close"))


@given(signals(), sizes, st.booleans())
def test_watched_bytes_close_the_findings_of_scan(tmp_path_factory, signal, lengths, is_wav):
    samples, rate = signal
    path = write_wav(tmp_path_factory.mktemp("run") / "run.wav", samples, rate)
    options = {} if is_wav else {"pcm": "s16le", "rate": rate, "channels": "left,right"}
    source = Trickle(path.read_bytes() if is_wav else raw(samples), lengths)
    events = list(railsense.watch(hum_model(), source, stall=600, **options))
    assert_same(of_kind(events, "close"), hum_model().scan(path))


@pytest.mark.filterwarnings("ignore:.*could not be read")
@pytest.mark.parametrize("lengths", [[1, 37, 4096], [60000]])
def test_watched_lines_close_the_findings_of_scan_despite_garbling(tmp_path, lengths):
    samples = sound(8, [(1, 3)], [(5, 6)]) / 2**15
    lines = [f"{n / RATE},{left},{right}\n".encode() for n, (left, right) in enumerate(samples.T)]
    lines[3000], lines[9000] = b"1.5,0.0\xff\x00 #!\n", b"boot\n"
    path, units = tmp_path / "run.csv", "left=FS,right=FS"
    path.write_bytes(b"".join([b"time,left,right\n", *lines]))
    source = Trickle(path.read_bytes(), lengths)
    events = list(railsense.watch(hum_model(), source, units=units, rate=RATE, stall=600))
    assert_same(of_kind(events, "close"), hum_model().scan(path, units=units, rate=RATE))
    assert events[-1]["assessed_s"] == 8


def test_one_sample_at_a_time_equals_all_at_once():
    samples = sound(3, [(1, 2)])
    single, whole = hum_model().stream(), hum_model().stream()
    events = [event.row() for sample in samples.T for event in single.push(sample)]
    expected = [event.row() for event in whole.push(samples)]
    assert events and events == [pytest.approx(row, abs=1e-4) for row in expected]


def test_events_come_with_the_delays_that_the_manual_states():
    stream, when = hum_model().stream(channels="mono"), {}
    for block in np.split(sound(8, [(3, 5)])[0], 80):
        when |= {it.event: (it.finding, stream.time_s) for it in stream.push(block)}
    assert when["open"][1] - when["open"][0].start_s in (1, 1.5)
    assert when["close"][1] - when["close"][0].end_s in (1, 1.5)


def test_no_window_spans_skipped_time():
    stream = hum_model().stream()
    stream.push(sound(2.2, [(0, 3)]))
    (closed,) = stream.skip(5)
    assert (closed.event, closed.finding.end_s) == ("close", 2.2)
    assert stream.windows[-1][1:4] == (2.2, 7.2, "not_assessed")
    assert stream.push(sound(1, [(0, 1)]))[0].finding.start_s == 7.2


def test_fixes_locate_findings_long_after_the_first_are_forgotten():
    stream, events = hum_model().stream(channels=["left"]), []
    quiet = sound(2)[0]
    for block in [*[quiet] * 400, sound(2, [(0, 2)])[0], quiet, quiet]:
        stream.fix(latitude=50 + stream.time_s * 10 / 111_229, longitude=8, speed=36)
        events += stream.push(block)
    finding = events[-1].finding
    assert finding.start_s == pytest.approx(800, abs=0.5)
    assert finding.start_m == pytest.approx(10 * finding.start_s, rel=1e-3)


def test_memory_stays_flat():
    stream, minute, used = hum_model().stream(), sound(60, [(4, 6)], [(0, 60)]), []
    tracemalloc.start()
    for _ in range(12):
        stream.push(minute)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[3] < 50_000


def test_stated_units_are_converted():
    scorer = hum_model().scorer
    card = scorer.card.model_copy(update={"channels": (Channel("az", "m/s^2"),)})
    model = railsense.Model(type(scorer)(card, scorer.graphs))
    samples = sound(3, [(1, 2)])[0] / 2**15
    in_si = model.stream().push(samples)
    in_g = model.stream(units={"az": "g"}).push(samples / 9.80665)
    assert in_si and [it.row() for it in in_g] == [
        pytest.approx(it.row(), abs=1e-4) for it in in_si
    ]


@pytest.mark.parametrize(
    ("options", "block", "message"),
    [
        ({}, np.zeros((100, 2)), r"must be \(2, samples\)"),
        ({}, np.zeros(100), r"must be \(2, samples\)"),
        ({}, np.zeros((2, 9), np.uint8), "full scale"),
        ({}, ["a", "b"], "real numbers"),
        ({"rate": 500}, [], "too low"),
        ({"channels": "ax"}, [], "is missing"),
        ({"units": "ax=g"}, [], "the channels are left, right"),
    ],
)
def test_what_does_not_fit_is_refused(options, block, message):
    with pytest.raises(RailsenseError, match=message):
        hum_model().stream(**options).push(block)
