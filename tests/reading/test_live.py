"""A stream gives what the file gives, however its bytes arrive."""

import io

import numpy as np
import pytest
import soundfile
from signals import Trickle, imu_text, names, read_text, shaking, table_text

import railsense
from railsense.reading.live import open_stream
from railsense.reading.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::railsense.RailsenseWarning")

SOUND = np.random.default_rng(0).integers(-100, 100, (2, 3000)) / 128
INDEX, VALUES = np.arange(400), shaking(400)
JITTER = np.random.default_rng(1).uniform(-0.3, 0.3, 400)


def stream(data, most=500, pcm=None, **options):
    return open_stream(Trickle(data, most), ReadOptions.parse(**options), pcm=pcm)


def sound_bytes(**settings):
    file = io.BytesIO()
    soundfile.write(file, SOUND.T, 8000, **settings)
    return file.getvalue()


@pytest.mark.parametrize(
    ("pcm", "subtype"),
    [
        ("u8", "PCM_U8"),
        ("S16_LE", "PCM_16"),
        ("s24le", "PCM_24"),
        ("S24_3LE", "PCM_24"),
        ("s24be", "PCM_24"),
        ("s32le", "PCM_32"),
        ("f32le", "FLOAT"),
    ],
)
def test_raw_samples(pcm, subtype):
    data = sound_bytes(format="RAW", subtype=subtype, endian="BIG" if "be" in pcm else "LITTLE")
    recording = stream(data, pcm=pcm, rate=8000, channels="left,right")
    assert recording.channels == (railsense.Channel("left", "FS"), railsense.Channel("right", "FS"))
    np.testing.assert_array_equal(recording.samples, SOUND)


def test_arecords_24_bits_lie_at_the_low_end_of_four_bytes():
    data = (SOUND.T * 2**23).astype("<i4").tobytes()
    header = bytearray(sound_bytes(format="WAV", subtype="PCM_32")[:44])
    header[34] = 24
    np.testing.assert_array_equal(stream(bytes(header) + data).samples, SOUND)
    raw = stream(data, pcm="S24_LE", rate=8000, channels="left,right")
    np.testing.assert_array_equal(raw.samples, SOUND)


def test_raw_samples_are_mono_unless_named():
    data = sound_bytes(format="RAW", subtype="PCM_16")
    assert names(stream(data, pcm="s16le", rate=8000)) == ["mono"]
    one = stream(data, pcm="s16le", rate=8000, columns="left,right", channels="right")
    np.testing.assert_array_equal(one.samples, SOUND[1:])


@pytest.mark.parametrize("size", [0, 400, 0x80000000, 0xFFFFFFFF])
def test_a_wav_stream_outlasts_its_header(size):
    data = sound_bytes(format="WAV")
    data = data[:40] + size.to_bytes(4, "little") + data[44:]
    np.testing.assert_array_equal(stream(data, most=37).samples, SOUND)


def test_a_wav_stream_may_start_anew_and_end_with_notes():
    data = sound_bytes(format="WAV") * 2 + b"LIST\4\0\0\0INFO"
    np.testing.assert_array_equal(stream(data).samples, np.tile(SOUND, 2))


def garbled(text):
    lines = text.splitlines()
    lines[200], lines[250] = "\x00?!", lines[250][2:]
    return "\n".join(lines) + "\n"


TABLES = {
    "even": imu_text(INDEX / 100, VALUES),
    "untimed": garbled(table_text({"left": VALUES[0], "right": VALUES[1]})),
    "jitter": imu_text((INDEX + JITTER) / 100, np.clip(VALUES, -1, 10)),
    "gap and restart": imu_text(INDEX / 100 + (INDEX > 150) - 9 * (INDEX > 300), VALUES),
    "garbled": garbled(imu_text(INDEX / 100 + 1234, VALUES)),
    "on arrival": imu_text(
        (INDEX + np.maximum(0, 5 - INDEX % 70 * 0.9) * (INDEX > 9) + JITTER / 9) / 100, VALUES
    ),
    "late stall": imu_text(
        (INDEX + np.maximum(0, 9 - INDEX % 300 * 0.9) * (INDEX > 99)) / 100, VALUES
    ),
    "packets": imu_text(INDEX // 5 / 20, VALUES),
    "held": imu_text(INDEX / 200, np.repeat(VALUES[:, :200], 2, axis=1)),
    "dialect": "Logger 2\n\n" + imu_text(INDEX / 100, VALUES).replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("most", [60, 700, 10**6])
@pytest.mark.parametrize("kind", TABLES)
def test_lines_equal_the_file(tmp_path, kind, most):
    text = TABLES[kind].replace("\n", "\r\n")
    live, file = stream(text.encode(), most, rate=100), read_text(tmp_path, text, rate=100)
    assert (live.rate, live.channels) == (file.rate, file.channels)
    np.testing.assert_array_equal(live.samples, file.samples)


def test_fixes_do_not_depend_on_the_cuts():
    text = table_text({"az": VALUES[2], "speed (m/s)": INDEX / 7}).encode()

    def times(most):
        blocks = stream(text, most, rate=100).blocks()
        return np.concatenate([block.fixes.time_s for block in blocks if block.fixes])

    np.testing.assert_array_equal(times(40), times(10**6))


def test_each_line_is_handed_on_before_the_next_arrives():
    pipe = Trickle(TABLES["even"].encode(), most=20)
    blocks = open_stream(pipe, ReadOptions()).blocks()
    assert 64 <= pipe.data[: pipe.at].count(b"\n") < 70
    assert all(block.end == pipe.data[: pipe.at].count(b"\n") - 1 for block in blocks)


def test_a_stream_may_begin_in_mid_line_and_hold_an_endless_one():
    lines = TABLES["even"].splitlines(keepends=True)
    text = "".join([lines[1][20:], *lines[2:200], "7" * 300_000 + "\n", *lines[201:]])
    samples = stream(text.encode(), 5000, columns="time,ax,ay,az").samples
    np.testing.assert_allclose(np.delete(samples, 198, 1), np.delete(VALUES, [0, 199], 1), 0, 2e-6)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "before any data"),
        (b"\0\1" * 99, {"pcm": "s16le"}, "--rate"),
        (b"\0\1" * 99, {"pcm": "s17", "rate": 10}, "s16le"),
        (bytes(range(256)) * 2000, {}, "--pcm"),
        (bytes(10**6), {}, "--pcm"),
        (b"1,2\n3,4\n" * 50, {"rate": 10}, "--columns"),
    ],
    ids=["empty", "no rate", "format", "binary", "silence", "no header"],
)
def test_a_stream_that_cannot_be_read_says_why(data, options, message):
    with pytest.raises(railsense.RailsenseError, match=message):
        stream(data, 50_000, **options)


@pytest.mark.parametrize(("units", "unit"), [(None, "m/s^2"), ("x=dps,y=dps,z=dps", "rad/s")])
def test_sensor_logger_s_table_has_its_unit_without_its_name(units, unit):
    columns = {"seconds_elapsed": INDEX / 100, **dict(zip("zyx", VALUES[::-1], strict=True))}
    recording = stream(table_text(columns).encode(), units=units)
    assert [channel.unit for channel in recording.channels] == [unit] * 3
