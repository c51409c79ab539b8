"""What a file states about itself outranks any guess."""

import gzip
import struct
from datetime import UTC, datetime

import nptdms
import numpy as np
import pytest
import scipy.io
import soundfile
from signals import G, imu_text, names, read_text, shaking, table_text

import railsense
from railsense.reading.stated import read_stated
from railsense.reading.times import parse_stamp

pytestmark = pytest.mark.filterwarnings("error")

COUNT = 200
INDEX, VALUES = np.arange(COUNT), shaking(COUNT)
START = datetime(2026, 3, 1, 9, 30)
UNTIMED = table_text(dict(zip(["ax", "ay", "az"], VALUES, strict=True)))


@pytest.mark.parametrize(
    ("line", "rate"),
    [
        ("# Sample rate: 400", 400),
        ("// Update Rate: 400.0Hz", 400),
        (";SampleRate, 64,Hz", 64),
        ('"Sampling frequency (kHz)";"25,6"', 25_600),
        ("device: X1, sample_rate=1.6 kHz", 1600),
        ("sample_rate_hz,104", 104),
        ("ODR: 26 Hz", 26),
        ("Sampling interval: 2.5 ms", 400),
        ("Delta_X\t3,906250E-5\t3,906250E-5", 25_600),
        ("Delta_X\t0.000156", 6400),
        ("Delta_X\t0.000488", 2048),
        ("Delta_X\t0.000333", 3000),
        ("Delta_X\t0.000020", 50_000),
        ("Delta_X\t0.000120", 8333.333),
        ("Delta_X\t1.000000\t1.000000", None),
        ("Sample rate: 1,000 Hz", None),
        ("Sample rate: 10 ms", None),
        ("GPS sample rate: 1 Hz", None),
        ("FS: 2000 dps", None),
        ("baud rate: 9600", None),
    ],
)
def test_rates(line, rate):
    assert read_stated(f"Logger 2\n{line}\n").rate == rate


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        (";Start_time, 2026-03-01, 09:30:00.000", "2026-03-01T09:30:00"),
        ("# Start time: 2026-03-01T09:30:00+01:00", "2026-03-01T09:30:00+01:00"),
        ("Date;01.03.2026\nTime;09:30:00,25", "2026-03-01T09:30:00.250000"),
        ("Start Time 9:30:00 PM\nStart Date 3/13/2026", "2026-03-13T21:30:00"),
        ("Date: 01/03/2026\nTime: 09:30:00", None),
        (";Version, 1, Build date, 2020-01-01, 10:00:00", None),
        ("// Start Time: Unknown", None),
    ],
)
def test_starts(tmp_path, lines, start):
    recording = read_text(tmp_path, f"{lines}\n{imu_text(INDEX / 100, VALUES)}")
    assert (recording.start and recording.start.isoformat()) == start
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026/3/1 9:30", "2026-03-01T09:30:00"),
        ("01-Mar-2026 09:30:00.5", "2026-03-01T09:30:00.500000"),
        ("20260301T093000Z", "2026-03-01T09:30:00+00:00"),
        ("2026-03-01 09:30:00:020", "2026-03-01T09:30:00.020000"),
        ("13/03/2026 12:30:00 AM UTC-3:30", "2026-03-13T00:30:00-03:30"),
    ],
)
def test_one_parser_reads_every_spelling_of_a_time(text, moment):
    assert parse_stamp(text).moment.isoformat() == moment


def lvm(x_columns, mark=".", delimiter="\t", segments=1):
    """Three channels in g at 1 kHz, as LabVIEW's Write To Measurement File lays them out."""

    def each(cell):
        return [cell, ""] * 3 if x_columns == "Multi" else [cell] * 3

    def timed(time, cells):
        if x_columns == "Multi":
            return [it for cell in cells for it in (time, cell)]
        return [time if x_columns == "One" or time == "X_Value" else "", *cells]

    rows = [["LabVIEW Measurement", ""], ["X_Columns", x_columns], ["***End_of_Header***", ""]]
    for part in np.split(INDEX, segments):
        facts = {"Samples": str(len(part)), "Date": "2026/03/01", "Time": "09:30:00.000"}
        facts |= {"Y_Unit_Label": "g", "X_Dimension": "Time", "X0": "0.0E+0", "Delta_X": "0.001000"}
        rows += [["", ""], *([name, *each(value)] for name, value in facts.items())]
        rows += [
            ["***End_of_Header***"],
            [*timed("X_Value", ["Acc_0", "Acc_1", "Acc_2"]), "Comment"],
        ]
        for at in part:
            rows.append(timed(f"{at / 1000:.6f}", [f"{it / G:.7f}" for it in VALUES[:, at]]))
            rows[-1] += ["bridge"] * int(at in (0, 90))
    return "".join(delimiter.join(row).replace(".", mark) + "\r\n" for row in rows)


@pytest.mark.parametrize("x_columns", ["One", "Multi", "No"])
@pytest.mark.parametrize(
    "style", [{}, {"mark": ","}, {"delimiter": ","}, {"segments": 4}], ids=lambda it: str(it)
)
def test_labview(tmp_path, x_columns, style):
    recording = read_text(tmp_path, lvm(x_columns, **style), "run.lvm", rate=1000)
    assert (recording.rate, recording.start) == (1000, START)
    assert recording.channels == tuple(railsense.Channel(f"Acc_{n}", "m/s^2") for n in range(3))
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize(
    "text",
    [lvm("One"), "Units: g\n" + imu_text(INDEX / 1000, VALUES / G, "t")],
    ids=["labview", "one for all"],
)
def test_units_stated_apart_from_the_names_outlast_new_names(tmp_path, text):
    recording = read_text(tmp_path, text, columns="time,ax,ay,az")
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-5)


def axes(name):
    return ",".join(map(name.format, "XYZ"))


@pytest.mark.parametrize(
    ("header", "step", "rate"),
    [
        (";Title, logger\n;Headers, time,Ax,Ay,Az", 0.01, 100),
        (";SampleRate, 100,Hz\n;Time, Ax, Ay, Az", 0.01, 100),
        (' # Data format: "%int(ChipTimeUS),' + axes("%float(RawAccel{})") + '"', 1e4, 100),
        ('"cts",' + axes('"Accelerometer ({}) [m/s2]"'), 5, 200),
        ("// Update Rate: 400.0Hz\nSampleTimeFine,Acc_X,Acc_Y,Acc_Z", 25, 400),
        ("// MT Manager\nSampleTimeFine,Acc_X,Acc_Y,Acc_Z", 100, 100),
    ],
)
def test_names_in_comments_and_brackets(tmp_path, header, step, rate):
    rows = imu_text(INDEX * step, VALUES).partition("\n")[2]
    recording = read_text(tmp_path, f"{header}\n{rows};switched off\n")
    assert (recording.rate, names(recording)) == (rate, ["ax", "ay", "az"])
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


def test_a_given_rate_outranks_a_guessed_unit_but_not_a_stated_rate(tmp_path):
    with pytest.warns(railsense.RailsenseWarning, match="in ms it would give 40 Hz"):
        assert read_text(tmp_path, imu_text(INDEX * 25, VALUES, "time"), rate=400).rate == 400
    with pytest.warns(railsense.RailsenseWarning, match="--rate 50 was not used"):
        assert read_text(tmp_path, "# Sample rate: 400 Hz\n" + UNTIMED, rate=50).rate == 400


@pytest.mark.parametrize(
    "clock",
    [
        {"time": [f"{46082 + 9.5 / 24 + at / 10 / 86400:.10f}" for at in INDEX]},
        {"datenum time": [f"{740042 + 9.5 / 24 + at / 10 / 86400:.10f}" for at in INDEX]},
        {"Date": ["2026-03-01"] * COUNT, "Time": [f"09:30:{at / 10:04.1f}" for at in INDEX]},
        {"ms": INDEX * 100, "when": [f"2026-03-01 09:30:{at // 10:02}" for at in INDEX]},
    ],
    ids=["spreadsheet's days", "MATLAB's days", "two columns", "beside a counter"],
)
def test_a_date_column_gives_the_start(tmp_path, clock):
    recording = read_text(tmp_path, table_text({**clock, "az": VALUES[2]}))
    assert recording.rate == 10
    assert abs((recording.start - START).total_seconds()) < 1e-3
    np.testing.assert_allclose(recording.samples[0], VALUES[2], atol=2e-6)


def with_chunks(path, before=(), after=()):
    soundfile.write(path, np.zeros(48), 48_000)

    def packed(chunks):
        return b"".join(
            n + struct.pack("<I", len(it)) + it + b"\0" * (len(it) % 2) for n, it in chunks
        )

    data = path.read_bytes()
    path.write_bytes(data[:36] + packed(before) + data[36:] + packed(after))
    return railsense.read(path)


def test_a_sound_recorders_notes_give_the_start(tmp_path):
    comment = b"INFOICMT\x40\0\0\0Recorded at 10:30:00 01/03/2026 (UTC+1) by AudioMoth 0."
    moth = with_chunks(tmp_path / "a.wav", before=[(b"LIST", comment)])
    notes = b"GUANO|Version: 1.0\nTimestamp: 2026-03-01T04:30:00-05:00\nSamplerate: 10\n"
    guano = with_chunks(tmp_path / "b.wav", after=[(b"guan", notes)])
    assert moth.start == guano.start == START.replace(tzinfo=UTC)
    assert (guano.rate, guano.samples.shape) == (48_000, (1, 48))


@pytest.mark.parametrize(
    ("rate", "flag", "slowed"),
    [("30000/1001", "NDF", 1.001), ("30000/1001", "DF", 1), ("25/1", "NDF", 1)],
)
def test_non_drop_timecode_does_not_shift_the_start(tmp_path, rate, flag, slowed):
    count = round(9.5 * 3600 * 48_000 * slowed)
    bext = struct.pack("<320x18sQ256x", b"2026-03-0109:30:02", count)
    ixml = f"<TIMECODE_RATE>{rate}</TIMECODE_RATE><TIMECODE_FLAG>{flag}</TIMECODE_FLAG>"
    recording = with_chunks(tmp_path / "a.wav", [(b"bext", bext)], [(b"iXML", ixml.encode())])
    assert abs((recording.start - START).total_seconds()) < 1e-3


def test_tdms_channels_keep_their_unit_of_time_and_their_starts(tmp_path):
    shared = {"wf_increment": 0.5, "wf_xunit_string": "ms", "wf_start_time": np.datetime64(START)}
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as file:
        file.write_segment(
            [
                nptdms.ChannelObject("run", "left", VALUES[0], shared | {"wf_start_offset": 25.0}),
                nptdms.ChannelObject("run", "right", VALUES[1], shared),
            ]
        )
    recording, unknown = railsense.read(tmp_path / "a.tdms"), [np.nan] * 50
    assert (recording.rate, recording.start) == (2000, START.replace(tzinfo=UTC))
    expected = [np.r_[unknown, VALUES[0]], np.r_[VALUES[1], unknown]]
    np.testing.assert_allclose(recording.samples, expected, rtol=1e-6)


def test_a_matlab_object_among_the_arrays_does_no_harm(tmp_path):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + b"\0" * (-len(data) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))

    ids = matrix(13, element(5, struct.pack("<ii", 6, 1)), element(1, b""), element(6, bytes(24)))
    when = matrix(17, *(element(1, it) for it in (b"when", b"MCOS", b"datetime")), ids)
    workspace = matrix(
        9, element(5, struct.pack("<ii", 1, 800)), element(1, b""), element(2, bytes(800))
    )
    scipy.io.savemat(tmp_path / "a.mat", {"az": VALUES[2], "fs": 100})
    data = (tmp_path / "a.mat").read_bytes()
    (tmp_path / "a.mat").write_bytes(data[:128] + when + data[128:] + when + workspace)
    recording = railsense.read(tmp_path / "a.mat")
    assert (names(recording), recording.rate, recording.samples.shape) == (["az"], 100, (1, COUNT))


def test_gzipped_text_is_text(tmp_path):
    packed = gzip.compress(imu_text(INDEX / 100, VALUES).encode("utf-16"))
    np.testing.assert_allclose(read_text(tmp_path, packed, "a.csv.gz").samples, VALUES, atol=2e-6)
    assert len(railsense.inspect(tmp_path).files) == 1


def test_labview_s_default_step_leaves_the_rate_to_the_user(tmp_path):
    rows = "".join(f"{at:.6f}\t{value:.6f}\n" for at, value in enumerate(VALUES[0]))
    text = f"LabVIEW Measurement\nDelta_X\t1.000000\nX_Value\tUntitled\tComment\n{rows}"
    assert read_text(tmp_path, text, "run.lvm", rate=500).rate == 500


def test_an_early_audiomoth_names_no_zone():
    assert read_stated("Recorded at 09:30:00 01/03/2026 by AudioMoth 0F").start == START


def test_corrected_axes_outrank_raw_ones(tmp_path):
    columns = {"%int(ChipTimeUS)": INDEX * 2500}
    for kind, values in (("Raw", 2 * VALUES), ("Corrected", VALUES)):
        columns |= {f"%float({kind}Accel{it})": row for it, row in zip("XYZ", values, strict=True)}
    recording = read_text(tmp_path, table_text(columns))
    assert (recording.rate, names(recording)) == (400, ["ax", "ay", "az"])
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


def test_xsens_s_counter_shows_lost_packets_and_may_wrap(tmp_path):
    counter = (65_500 + INDEX + 50 * (INDEX >= 120)) % 2**16
    columns = {
        "PacketCounter": counter,
        **dict(zip(["Acc_X", "Acc_Y", "Acc_Z"], VALUES, strict=True)),
    }
    recording = read_text(tmp_path, f"// Update Rate: 60.0Hz\n{table_text(columns)}")
    assert recording.rate == 60
    expected = np.insert(VALUES, [120] * 50, np.nan, axis=1)
    np.testing.assert_allclose(recording.samples, expected, atol=2e-6)


@pytest.mark.parametrize(
    ("rate", "flag", "is_slow"),
    [
        ("29.97", "NDF", True),
        ("23976/1000", "", True),
        ("2997/100", "DF", False),
        ("30/1", "NDF", False),
    ],
)
def test_spellings_of_a_timecode_s_rate(rate, flag, is_slow):
    notes = f"<TIMECODE_RATE>{rate}</TIMECODE_RATE><TIMECODE_FLAG>{flag}</TIMECODE_FLAG>"
    assert read_stated(notes).slow_timecode is is_slow


def test_tdms_channels_with_offsets_but_no_date(tmp_path):
    step = {"wf_increment": 0.5, "wf_xunit_string": "Time (ms)"}
    with nptdms.TdmsWriter(tmp_path / "run.tdms") as writer:
        writer.write_segment(
            [
                nptdms.ChannelObject("run", name, VALUES[0], {**step, "wf_start_offset": offset})
                for name, offset in (("left", 0.0), ("right", 10.0))
            ]
        )
    recording = railsense.read(tmp_path / "run.tdms")
    assert recording.rate == 2000
    np.testing.assert_allclose(recording.samples[1], np.append([np.nan] * 20, VALUES[0]), atol=2e-6)
