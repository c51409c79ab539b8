"""`make data` on small files laid out as their sources are. Nothing is downloaded."""

import io
import json
import zipfile
from urllib.parse import unquote

import numpy as np
import polars as pl
import pytest
import soundfile

import railsense
from benchmarks.fetch import labelled, rides, source
from benchmarks.fetch.__main__ import main

NOISE = np.random.default_rng(0).normal(size=(4, 400)).round(3)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(f"repository-0123abc/{name}", content)
    return archive.getvalue()


def corrugation():
    sheet = io.BytesIO()
    columns = {"Meter": 2 + np.arange(400) * 1e-5, "Speed": 68, "Left": NOISE[0], "Right": NOISE[1]}
    pl.DataFrame(columns).write_excel(sheet)
    stems = "正常区段/正常数据", "波磨区段/波磨数据"
    names = (f"{labelled.SHEETS}/{stem}{at}.xlsx" for stem in stems for at in range(1, 56))
    return zipped(dict.fromkeys(names, sheet.getvalue()))


def borealtc():
    imu = pl.DataFrame({"time": np.arange(400) / 100, "wx": NOISE[0], "ax": NOISE[1]})
    time = np.arange(27) / 6.5
    wheels = pl.DataFrame({"time": time, "curL": 1.5, "velL": 0.1 * time, "velR": 0.3 * time})
    return zipped(
        {
            f"data/borealtc/{surface}/{log}_{at:02}.csv": table.write_csv()
            for surface in ("ASPHALT", "FLOORING", "ICE", "SANDY_LOAM", "SNOW")
            for log, table in {"imu": imu, "pro": wheels}.items()
            for at in range(27)
        }
    )


def esc10():
    clip = io.BytesIO()
    soundfile.write(clip, NOISE[0] / 10, 8000, format="OGG")
    names = "002 - Rain/1-7-A.ogg", "001 - Dog bark/5-32-B.ogg", "001 - Dog bark/5-32-A.ogg"
    return zipped({"README.md": "credits", **dict.fromkeys(names, clip.getvalue())})


def ride_files():
    stops = [("Depot", 8), ("Market", 60.5), ("Market", 85), ("A curve", 99)]
    notes = {"01_L3_Skoda_30T.csv": {"stops": [{"x": x, "s": s} for x, s in stops]}}
    points = [
        {
            "properties": {"name": name, "@relations": [{"rel": line}]},
            "geometry": {"coordinates": [2.3, latitude]},
        }
        for line, latitude in ((123767, 48.8), (1, 0.0))
        for name in rides.STOPS
    ]
    seconds = np.arange(400) / 50
    phone = {"time": 1710786377 * 10**9 + np.arange(400) * 20_000_000, "seconds_elapsed": seconds}
    return {
        "Accelerometer.csv": pl.DataFrame(
            phone | dict(zip("zyx", NOISE, strict=False))
        ).write_csv(),
        "Metadata.csv": "version,platform,device id,sensors\n3,android,1234,Accelerometer\n",
        ".txt": "Timestamps for trip L4\n56.6868 stop\n93.1534 start\n148.3 stop\n166.5 start\n",
        "metadata.json": json.dumps(notes),
        "export.geojson": json.dumps({"features": points}),
        ".csv": "0.2 0.0 9.5 5\n",
        ".gpx": "<gpx/>",
    }


def serve(patch, answers):
    """Answer each address with the first of `answers` whose key it holds."""

    def download(address, path):
        for key, content in answers.items():
            if key in unquote(address):
                return path.write_bytes(content.encode() if isinstance(content, str) else content)
        raise OSError("not found")

    patch.setattr(source, "download", download)


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with pytest.MonkeyPatch.context() as patch:
        archives = {"AVMD": corrugation(), "BorealTC": borealtc(), "ESC-10": esc10()}
        serve(patch, archives | ride_files())
        assert main([str(folder)]) == 0
    return folder


@pytest.mark.parametrize("name", ["corrugation", "borealtc"])
def test_the_manifest_is_the_one_that_the_figures_were_measured_on(fetched, shared, name):
    ours, theirs = (pl.read_csv(it / "data" / name / "manifest.csv") for it in (fetched, shared))
    assert ours.equals(theirs)


def test_a_sheet_becomes_a_table_of_two_rails(fetched):
    piece = railsense.read(fetched / "data/corrugation/corrugated/corrugated_055.csv", rate=2000)
    np.testing.assert_allclose(piece.samples, NOISE[:2], atol=1e-6)
    manifest = pl.read_csv(fetched / "data/corrugation/manifest.csv")
    assert manifest.group_by("run").len()["len"].is_between(10, 11).all()


def test_each_window_gets_its_mean_wheel_speed(fetched):
    windows = pl.read_csv(fetched / "data/borealtc/wheel_speed.csv")
    assert windows["run"].n_unique() == 68
    own = windows.filter(file="ice/imu_02.csv").select("start_s", "end_s", "wheel_speed")
    assert own.rows() == [(0, 1.7, 0.17), (1.7, 3.4, 0.51)]


def test_clips_keep_their_fold_their_recording_and_their_credit(fetched):
    assert pl.read_csv(fetched / "data/esc10/manifest.csv").rows() == [
        ("dog_bark/5-32-A.ogg", "dog_bark", 32, 5),
        ("dog_bark/5-32-B.ogg", "dog_bark", 32, 5),
        ("rain/1-7-A.ogg", "rain", 7, 1),
    ]
    assert (fetched / "data/esc10/ATTRIBUTION.txt").read_text() == "credits"
    assert "K. Piczak" in (fetched / "data/esc10/CREDIT.txt").read_text()


def test_rides_come_with_their_stops_and_without_the_device_id(fetched):
    folder = fetched / "rides"
    assert railsense.read(folder / "metro/2024-02-02").samples.shape == (3, 400)
    assert "1234" not in (folder / "metro/2024-02-02/Metadata.csv").read_text()
    standing = pl.read_csv(folder / "standing.csv")
    assert standing.row(0) == ("metro/2024-02-02", "Saint-Sulpice", 56.69, 93.15, "the recordist")
    assert standing.row(-1) == ("tram/phone_line3.csv", "Market", 60.5, 85, "the recordist")
    assert "metro/2024-03-18" not in standing["ride"]
    assert pl.read_csv(folder / "maps/line4_stops.csv").row(3) == ("Cité", 48.8, 2.3)


def test_a_failed_set_leaves_nothing_and_one_that_is_there_stays(tmp_path, monkeypatch, capsys):
    (tmp_path / "rides").mkdir()
    serve(monkeypatch, {"ESC-10": esc10(), "BorealTC": zipped({"README.md": ""})})
    assert main([str(tmp_path)]) == 1
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["esc10"]
    assert not any((tmp_path / "rides").iterdir())
    assert "AVMD_for_Rail_Corrugation_Detection/archive" in capsys.readouterr().err
