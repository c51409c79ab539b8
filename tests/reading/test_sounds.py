"""What goes wrong with sound files."""

import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
from signals import encode, names

import railsense
from railsense.recording.limits import BLOCK_VALUES

RATE = 22_050
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (2, RATE)).astype(np.float32)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE.T, RATE, "PCM_24")
    return tmp_path / "a.wav"


@pytest.mark.parametrize("size", [0, 6000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_an_unfinished_header_loses_nothing(wav, size):
    data = wav.read_bytes()
    at = data.index(b"data") + 4
    wav.write_bytes(data[:at] + size.to_bytes(4, "little") + data[at + 4 :])
    with pytest.warns(railsense.RailsenseWarning, match="never finished"):
        np.testing.assert_allclose(railsense.read(wav).samples, NOISE, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("chunk", [b"LIST", b"xyz1"])
def test_notes_after_the_samples_are_not_sound(wav, chunk):
    wav.write_bytes(wav.read_bytes() + chunk + (600).to_bytes(4, "little") + b"x" * 600)
    assert railsense.read(wav).samples.shape == NOISE.shape


@pytest.mark.filterwarnings("ignore:.*damaged packet")
def test_a_flac_that_was_cut_off_is_recovered(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, NOISE.T, RATE)
    path.write_bytes(path.read_bytes()[:60_000])
    with pytest.warns(railsense.RailsenseWarning, match="cut off"):
        samples = railsense.read(path).samples
    np.testing.assert_allclose(samples[:, :12_000], NOISE[:, :12_000], atol=1e-4)


def test_a_long_mono_mp3_is_whole_across_blocks(tmp_path):
    tone = 0.5 * np.sin(np.arange(BLOCK_VALUES + 2 * RATE) / 10)[None]
    soundfile.write(tmp_path / "a.mp3", tone.T, RATE)
    recording = railsense.read(tmp_path / "a.mp3")
    assert len(list(recording.blocks())) > 1
    assert np.abs(recording.samples - tone)[:, 2000:-2000].max() < 0.05


def test_a_recorders_tracks_can_be_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.vstack([NOISE, NOISE]).T, RATE)
    assert names(railsense.read(tmp_path / "a.wav")) == ["ch1", "ch2", "ch3", "ch4"]
    named = railsense.read(tmp_path / "a.wav", columns="left,right,,az", units="az=50g")
    assert [(each.name, each.unit) for each in named.channels] == [
        ("az", "m/s^2"),
        ("left", "FS"),
        ("right", "FS"),
    ]


def test_a_wav_needs_no_heavy_library(wav):
    code = (
        f"import railsense, sys; railsense.read({str(wav)!r}, channels='left').samples;"
        "print({'polars', 'av', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_wav_is_placed_without_the_readers_of_tables_and_maps(wav):
    code = (
        "import railsense, sys; from railsense.reading.placement import Placement, plan_journey;"
        f"plan_journey(railsense.read({str(wav)!r}), Placement()); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [it for it in imported if it.endswith(("reading.tables", "gpx", "track.network"))]


def test_tags_in_any_encoding_do_no_harm(tmp_path):
    path = tmp_path / "a.m4a"
    encode(path, NOISE, RATE, "aac")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert names(railsense.read(path)) == ["left", "right"]


@pytest.mark.parametrize(
    ("layouts", "codec", "expected"),
    [
        (["mono", "mono"], "pcm_s16le", ["left", "right"]),
        (["stereo"], "pcm_u8", ["left", "right"]),
        (["stereo", "mono"], "pcm_s24le", ["left", "right", "ch3"]),
    ],
)
def test_every_sound_track_of_a_video_is_read_to_scale(tmp_path, layouts, codec, expected):
    sound = np.vstack([NOISE, -NOISE])[: len(expected)]
    with av.open(str(tmp_path / "a.mov"), "w") as file:
        streams = [file.add_stream(codec, rate=RATE, layout=layout) for layout in layouts]
        for stream, own in zip(
            streams, np.split(sound, [1 + (layouts[0] == "stereo")]), strict=False
        ):
            frame = av.AudioFrame.from_ndarray(own, "fltp", stream.layout.name)
            frame.rate, frame.pts = RATE, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    recording = railsense.read(tmp_path / "a.mov")
    assert names(recording) == expected
    np.testing.assert_allclose(recording.samples, sound, atol=0.005)
