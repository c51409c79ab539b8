"""The three labelled sets, each with a manifest whose folds keep runs whole.

The manual's figures were measured on exactly these files and folds, so the lists are fixed.
"""

import numpy as np
import polars as pl

from benchmarks.fetch.source import Source, save

FOLDS = 5
MANIFEST = ["file", "label", "run", "fold"]

CORRUGATION = Source(
    "TiraMisuLab01/AVMD_for_Rail_Corrugation_Detection", "e286d0b", "Soochow University, GPL-3.0"
)
SHEETS = "高速列车轨道波摩检测模型设计/Dataset"
PIECES = {
    "normal": ("正常区段/正常数据", range(1, 54)),
    "corrugated": ("波磨区段/波磨数据", [it for it in range(1, 56) if it not in (35, 41, 47)]),
}

BOREALTC = Source("norlab-ulaval/BorealTC", "fe64e38", "Université Laval, CC0")
RUN_FOLDS = {
    "asphalt": "4345121",
    "flooring": "2435-1-433",
    "ice": "4-31531122523",
    "sandy_loam": "15255322143414",
    "snow": "421153154535344232455412123",
}
"""The fold of run 0, run 1 and so on. A dash is a run that is left out."""
WINDOW_S, WINDOW_ROWS, WHEEL_POINTS = 1.7, 170, 17

ESC10 = Source(
    "karolpiczak/ESC-10", "553c8f1743b9dba6b282e1323c3ca8fa76923448", "K. Piczak, CC BY 3.0"
)


def corrugation(folder):
    """A kilometre of each class in pieces of 1 s. A fold, and a run, is a fifth of a kilometre."""
    rows = []
    with CORRUGATION.tree() as tree:
        for label, (stem, numbers) in PIECES.items():
            for place, number in enumerate(numbers):
                sheet = pl.read_excel((tree / SHEETS / f"{stem}{number}.xlsx").read_bytes())
                file, fold = f"{label}/{label}_{number:03}.csv", place * FOLDS // len(numbers) + 1
                save(folder / file, sheet["Meter", "Speed", "Left", "Right"].write_csv().encode())
                rows.append((file, label, f"{label}-{fold}", fold))
    _write(rows, MANIFEST, folder / "manifest.csv")
    return [CORRUGATION]


def borealtc(folder):
    """A robot's IMU on five surfaces, and `wheel_speed.csv`: each window's speed, as an amount."""
    rows, windows = [], []
    with BOREALTC.tree() as tree:
        for label, folds in RUN_FOLDS.items():
            runs = tree / "data" / "borealtc" / label.upper()
            for number, fold in ((at, it) for at, it in enumerate(folds) if it != "-"):
                imu, wheels = (
                    (runs / f"{it}_{number:02}.csv").read_bytes() for it in ("imu", "pro")
                )
                row = f"{label}/imu_{number:02}.csv", label, f"{label}-{number:02}", int(fold)
                save(folder / row[0], imu)
                rows.append(row)
                windows += [(*row, *window) for window in _wheel_speeds(imu, wheels)]
    _write(rows, MANIFEST, folder / "manifest.csv")
    _write(windows, [*MANIFEST, "start_s", "end_s", "wheel_speed"], folder / "wheel_speed.csv")
    return [BOREALTC]


def esc10(folder):
    """Sounds in their official folds. A run is the recording that clips were cut from."""
    rows = []
    with ESC10.tree() as tree:
        for kind in _sorted(it for it in tree.iterdir() if it.is_dir() and " - " in it.name):
            label = kind.name.split(" - ")[1].lower().replace(" ", "_")
            for clip in _sorted(it for it in kind.iterdir() if it.name.endswith(".ogg")):
                fold, run, _ = clip.name.split("-")
                save(folder / label / clip.name, clip.read_bytes())
                rows.append((f"{label}/{clip.name}", label, run, int(fold)))
        save(folder / "ATTRIBUTION.txt", (tree / "README.md").read_bytes())
    _write(rows, MANIFEST, folder / "manifest.csv")
    return [ESC10]


def _wheel_speeds(imu, wheels):
    """Yield the start, end and mean wheel speed of each window that both logs cover."""
    log = pl.read_csv(wheels, infer_schema_length=None)
    speed = (log["velL"].abs() + log["velR"].abs()) / 2
    count = len(pl.read_csv(imu, infer_schema=False)) // WINDOW_ROWS
    for at in range(min(count, int(log["time"][-1] / WINDOW_S))):
        start_s, end_s = round(at * WINDOW_S, 1), round((at + 1) * WINDOW_S, 1)
        mean = np.interp(np.linspace(start_s, end_s, WHEEL_POINTS), log["time"], speed).mean()
        yield start_s, end_s, round(float(mean), 3)


def _sorted(paths):
    return sorted(paths, key=lambda path: path.name)


def _write(rows, columns, path):
    pl.DataFrame(rows, columns, orient="row").write_csv(path)
