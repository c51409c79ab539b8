"""Files that ask too much, or are something else, are refused with the cause."""

import zipfile

import numpy as np
import pytest
import soundfile
from signals import read_text, table_text

import railsense
from railsense.reading.tables import archive

NOISE = np.random.default_rng(0).normal(size=20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table_text({f"c{n}": NOISE for n in range(300)}), "300 channels, and the limit is 256"),
        (table_text({f"c{n}": NOISE for n in range(1100)}), "the limit is 1024"),
        ("az\n" + "1" * 10**6, "longer than the limit of 64 KiB"),
        (table_text({"time (ns)": np.arange(20.0), "az": NOISE}), "limit is 1000000 Hz"),
        ('{"az": [1, 2, 3]}', "unsupported. railsense reads WAV, FLAC"),
        ("time,az\n", "no rows of numbers"),
        ("", "is empty"),
    ],
    ids=["channels", "columns", "line", "rate", "json", "header only", "empty"],
)
def test_tables(tmp_path, text, message):
    with pytest.raises(railsense.RailsenseError, match=message):
        read_text(tmp_path, text, rate=100)


def test_an_unsupported_format_lists_those_that_work(tmp_path):
    with pytest.raises(railsense.RailsenseError, match=r"a\.wma: .*unsupported.*MP3.*Parquet"):
        read_text(tmp_path, bytes(range(256)), "a.wma")


@pytest.mark.parametrize(("channels", "rate"), [(300, 8000), (1, 2_000_000)])
def test_sounds(tmp_path, channels, rate):
    soundfile.write(tmp_path / "a.wav", np.zeros((10, channels)), rate)
    with pytest.raises(railsense.RailsenseError, match=r"256|limit"):
        railsense.read(tmp_path / "a.wav")


def test_a_zip_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("Raw Data.csv", "0" * 2000)
    with pytest.raises(railsense.RailsenseError, match="unpacks to"):
        railsense.read(tmp_path / "a.zip")


def test_a_long_gap_takes_no_memory_unless_asked_for(tmp_path):
    times = np.arange(20) / 1000 + 600_000 * (np.arange(20) >= 10)
    recording = read_text(tmp_path, table_text({"time": times, "az": NOISE}))
    assert recording.duration_s == pytest.approx(600_000.02)
    with pytest.raises(railsense.RailsenseError, match=r"blocks\(\)"):
        assert recording.samples
