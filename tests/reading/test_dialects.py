"""One signal, written in many ways."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import G, imu_text, names, read_text, samples_and_warnings, shaking

import railsense
from railsense.reading import text as texts

COUNT = 300
TIME, VALUES = np.arange(COUNT) / 100, shaking(COUNT)
CLEAN = imu_text(TIME, VALUES)
HEADER, *ROWS = CLEAN.splitlines()

AXIS_NAMES = [
    ("a{} (m/s^2)", 1),
    ("A_{} [mg]", 1000 / G),
    ("Acceleration {} (m/s²)", 1),
    ("gF{}", 1 / G),
    ("acc_{}_g", 1 / G),
    ("{} [g]", 1 / G),
]
CLOCKS = [
    ("Time (s)", lambda t: f"{t:.2f}"),
    ("time", lambda t: f"{t + 77:.3f}"),
    ("t [µs]", lambda t: f"{t * 1e6 + 3e9:.0f}"),
    ("millis", lambda t: f"{t * 1e3:.0f}"),
    ("timestamp", lambda t: f"{1_700_000_000_000 + round(t * 1e3)}"),
    ("timestamp", lambda t: f"{1_700_000_000 * 10**9 + round(t * 1e9)}"),
    ("date", lambda t: f"2026-01-02T10:00:{t:06.3f}+01:00"),
    ("clock", lambda t: f"23:59:{58 + t:06.3f}" if t < 2 else f"00:00:{t - 2:06.3f}"),
]
TITLES = ["", "Run 12, north line\n\n", "# board: X1\n# rate;100\n", "gain,1\n1,2,2,2\n,,,\n"]


@st.composite
def dialects(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    delimiter = pick(",", ";", "\t", ", ", " ", "   ", " ; ")
    mark = "." if "," in delimiter else pick(".", ",")
    (axis, scale), (clock, stamp) = pick(*AXIS_NAMES), pick(*CLOCKS)
    layout, case = pick("{:.6f}", "{:.7E}", "{:+.6f}"), pick(str, str.lower)
    columns = [[clock, *(stamp(t).replace(".", mark) for t in TIME)]]
    for letter, values in zip("XYZ", VALUES * scale, strict=True):
        columns.append(
            [case(axis.format(letter)), *(layout.format(v).replace(".", mark) for v in values)]
        )
    columns += pick([], [["note", *["dry"] * COUNT]], [["index", *map(str, range(COUNT))]])
    quote = pick("{}", '"{}"') if len(delimiter) == 1 else "{}"
    tail = pick("", delimiter)
    rows = zip(*draw(st.permutations(columns)), strict=True)
    lines = [delimiter.join(map(quote.format, row)) + tail for row in rows]
    lines[pick(1, 5, 200) : 0] = pick([], [""], [delimiter * 3])
    text = pick(*TITLES) + "\n".join(lines) + pick("\n", "", "\n\n")
    text = text.replace("\n", pick("\n", "\r\n", "\r"))
    return text.encode(pick("utf-8", "utf-8-sig", "cp1252", "utf-16"))


@settings(max_examples=120)
@given(dialects())
def test_every_dialect_reads_alike(tmp_path_factory, data):
    recording = read_text(tmp_path_factory.getbasetemp(), data)
    assert recording.rate == 100
    assert recording.channels == tuple(railsense.Channel(f"a{x}", "m/s^2", True) for x in "xyz")
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-5)


def test_chunks_of_any_size_read_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "HEAD_BYTES", 4096)
    monkeypatch.setattr(texts, "CHUNK_BYTES", 998)
    for encoding in ("utf-8-sig", "utf-16"):
        data = ("title\n" + CLEAN).replace("\n", "\r\n").encode(encoding)
        np.testing.assert_allclose(read_text(tmp_path, data).samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("lost", range(2, 30, 3))
def test_a_last_line_cut_short_is_left_out(tmp_path, lost):
    samples, warned = samples_and_warnings(read_text(tmp_path, CLEAN[:-lost]))
    np.testing.assert_allclose(samples[:, : COUNT - 1], VALUES[:, :-1], atol=2e-6)
    assert samples.shape[1] == COUNT - 1
    assert "cut short" in warned


def test_the_zeros_that_a_card_is_padded_with_are_ignored(tmp_path):
    assert read_text(tmp_path, CLEAN + "\0" * 100_000).samples.shape == (3, COUNT)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("row", [1, 100])
@pytest.mark.parametrize("garbage", ["1.0,0.3", "\xff\xfe$%", '1,"2,3,4,5', "ERR,ERR,ERR"])
def test_a_garbled_line_costs_one_sample(tmp_path, timed, row, garbage):
    lines = [line if timed else line.partition(",")[2] for line in [HEADER, *ROWS]]
    lines[row + 1] = garbage
    recording = read_text(tmp_path, "\n".join(lines) + "\n", rate=100)
    samples, warned = samples_and_warnings(recording)
    assert np.flatnonzero(~np.isclose(samples, VALUES, atol=2e-6).all(axis=0)).tolist() == [row]
    assert np.isfinite(samples).all()
    assert "could not be read" in warned


def test_a_cell_without_a_number_stays_unknown(tmp_path):
    values = VALUES.copy()
    values[1, [0, 50]] = np.nan
    np.testing.assert_allclose(read_text(tmp_path, imu_text(TIME, values)).samples, values, 0, 2e-6)


def test_a_repeated_header_without_a_clock_is_a_gap(tmp_path):
    piece = "".join(line.partition(",")[2] + "\n" for line in [HEADER, *ROWS])
    with pytest.warns(railsense.RailsenseWarning, match="header is repeated"):
        first, second = read_text(tmp_path, piece * 2, rate=100).blocks()
    assert first.end < second.start
    np.testing.assert_array_equal(first.samples, second.samples)
    with pytest.raises(railsense.RailsenseError, match="order of the columns changes"):
        read_text(tmp_path, piece + piece.replace("ax,ay", "ay,ax"), rate=100)


@pytest.mark.parametrize("sensors", [("acc", "gyro"), (1, 2)])
def test_rows_of_several_sensors_in_turn_are_refused(tmp_path, sensors):
    rows = [f"{row},{sensor}" for row in ROWS for sensor in sensors]
    with pytest.raises(railsense.RailsenseError, match="several sensors"):
        read_text(tmp_path, "\n".join(["time,x,y,z,sensor", *rows]))


def test_no_header_asks_for_columns(tmp_path):
    text = "\n".join(ROWS) + "\n"
    with pytest.raises(railsense.RailsenseError, match=r"4 column.*--columns"):
        read_text(tmp_path, text)
    with pytest.raises(railsense.RailsenseError, match="has 4 columns, but --columns names 2"):
        read_text(tmp_path, text, columns="time,ax")
    recording = read_text(tmp_path, text, columns="time,,ay,az")
    np.testing.assert_allclose(recording.samples, VALUES[1:], atol=2e-6)


def test_a_line_of_units_under_the_names(tmp_path):
    recording = read_text(tmp_path, "\n".join(["t,ax,ay,az", "ms,g,g,[g]", *ROWS, ""]))
    assert (recording.rate, recording.channels[2].unit) == (100_000, "m/s^2")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("az\n1,25\n-0,5\n3,75\n", [1.25, -0.5, 3.75]),
        ('n,az\n1,"1,25"\n2,"-0,5"\n3,"3"\n', [1.25, -0.5, 3]),
        ("n;az\n1;1.200,5\n2;−2.300\n3;3,5\n", [1200.5, -2300, 3.5]),
        ('n,az\n1,"1,200.5"\n2,"-2,300"\n3,3.5\n', [1200.5, -2300, 3.5]),
        ("n;az\n" + "1;1\n" * 40 + "2;2,5\n", [1] * 40 + [2.5]),
        ("n,az\n1,(1.5)\n2,2.25-\n3,3\n", [-1.5, -2.25, 3]),
        ("n;az\n" + "1;1\n2;-1 200\n" * 2, [1, -1200] * 2),
        ("# az\n1\n2\n3\n", [1, 2, 3]),
        ("az,comment\n1,\n2,bridge\n3,\n", [1, 2, 3]),
    ],
)
def test_spellings_of_numbers(tmp_path, text, expected):
    recording = read_text(tmp_path, text, rate=100)
    assert (names(recording), recording.samples[0].tolist()) == (["az"], expected)


def test_a_mark_that_may_mean_thousands_is_not_guessed(tmp_path):
    with pytest.raises(railsense.RailsenseError, match=r"'1\.012' may be a decimal mark"):
        read_text(tmp_path, "ay;az\n5;987\n7;1.012\n6;995\n", rate=100)
