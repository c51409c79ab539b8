"""Whole rides on a metro, two trams and a bus, when each stood at a stop, and the metro's map."""

import json
from dataclasses import replace
from itertools import pairwise

import polars as pl

from benchmarks.fetch.source import Source, save

METRO = Source("EricCabrol/Metro", "6e9dbd1", "E. Cabrol, GPL-2.0")
PHONE = Source(
    "etakerim/bachelor-thesis",
    "e3550ae0d78a1e494509f3be0377e3d34a81e3fd",
    "M. Hájek, no licence stated",
)
LOGGER = replace(PHONE, commit="cb678e4b17adcd2c45b8395c4081b675ce911f9e")
MAP = Source(
    "wadouk/osm-public-transports",
    "6d8cdba59ac1dcc90c5d351df2093907bbeceb99",
    "© OpenStreetMap contributors, ODbL",
)

STOPS = (
    *("Étienne Marcel", "Les Halles", "Châtelet", "Cité", "Saint-Michel", "Odéon"),
    *("Saint-Germain-des-Prés", "Saint-Sulpice", "Saint-Placide", "Montparnasse-Bienvenüe"),
)
SOUTHBOUND = 123767
"""Line 4's relation in OpenStreetMap."""
DAYS = {
    "2024-02-02": ("L4_Les_Halles_-_Montparnasse_-2024-02-02_17-40-28", "timestamps.txt"),
    "2024-03-18": ("L4_Chatelet_-_Montparnasse_-_window_-_smooth-2024-03-18_18-26-17", None),
    "2024-03-29": ("L4_Chatelet_-_Montparnasse_-_brutal-2024-03-29_18-03-15", "timestamps.txt"),
    "2024-04-16": (
        "L4_Les_Halles_-_Montparnasse_-_window_avg-2024-04-16_17-34-35",
        "timestamps_valid.txt",
    ),
}
"""Each day's folder, and the recordist's list of its stops if that is complete."""
NO_DEVICE = "00000000-0000-0000-0000-000000000000"
RECORDIST = "the recordist"

DATASETS = "measurements/datasets"
BRATISLAVA = {
    "tram/phone_line3.csv": (PHONE, "smartphone/01_L3_Skoda_30T.csv"),
    "tram/logger_line3.csv": (LOGGER, "L3_StnVinohrady_Riazanska.csv"),
    "tram/logger_line9.csv": (LOGGER, "L9_Postova_KralovskeUdolie.csv"),
    "bus/line31.csv": (PHONE, "smartphone/08_L31_SOR_NB18.csv"),
    "bus/line31.gpx": (PHONE, "smartphone/L31_2868.gpx"),
}


def rides(folder):
    standing = [*_metro(folder), *_bratislava(folder)]
    columns = ["ride", "stop", "start_s", "end_s", "labelled_by"]
    pl.DataFrame(standing, columns, orient="row").write_csv(folder / "standing.csv")
    _maps(folder / "maps")
    return [METRO, PHONE, LOGGER, MAP]


def _metro(folder):
    """Save each day, and yield its standstills. Every ride ends at the last of `STOPS`."""
    for day, (trip, listed) in DAYS.items():
        there, here = f"data_test/{trip}", folder / "metro" / day
        save(here / "Accelerometer.csv", METRO.read(f"{there}/Accelerometer.csv"))
        about = pl.read_csv(METRO.read(f"{there}/Metadata.csv"), infer_schema=False)
        about.with_columns(pl.lit(NO_DEVICE).alias("device id")).write_csv(here / "Metadata.csv")
        lines = METRO.read(f"{there}/{listed}").splitlines()[1:] if listed else []
        times = [round(float(line.split()[0]), 2) for line in lines]
        stops = STOPS[-1 - len(times) // 2 : -1]
        for stop, start_s, end_s in zip(stops, times[::2], times[1::2], strict=True):
            yield f"metro/{day}", stop, start_s, end_s, RECORDIST


def _bratislava(folder):
    """Save each ride, and yield its standstills: where its notes name one place twice in a row."""
    notes = json.loads(PHONE.read(f"{DATASETS}/smartphone/metadata.json"))
    for name, (source, path) in BRATISLAVA.items():
        save(folder / name, source.read(f"{DATASETS}/{path}"))
        for first, then in pairwise(notes.get(path.split("/")[-1], {}).get("stops", ())):
            if first["x"] == then["x"]:
                yield name, first["x"], float(first["s"]), float(then["s"]), RECORDIST


def _maps(folder):
    network = MAP.read("export.geojson")
    save(folder / "paris_metro.geojson", network)
    places = {
        it["properties"].get("name"): it["geometry"]["coordinates"][::-1]
        for it in json.loads(network)["features"]
        if any(line["rel"] == SOUTHBOUND for line in it["properties"].get("@relations", ()))
    }
    rows = [(name, *places[name]) for name in STOPS]
    columns = ["name", "latitude", "longitude"]
    pl.DataFrame(rows, columns, orient="row").write_csv(folder / "line4_stops.csv")
