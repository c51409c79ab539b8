"""Damage small files at random, and hand them to every parser of our own.

A parser may read them or refuse them with a `RailsenseError`. Anything else is a fault: another
exception, a library's warning, a long wait or a large allocation. For a long run:

    python tests/fuzzing.py ROUNDS [SEED]
"""

import gzip
import io
import json
import random
import re
import resource
import signal
import struct
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
import soundfile
from signals import Trickle, imu_text, shaking

from railsense import RailsenseError
from railsense.reading.formats import find_recordings, open_recording
from railsense.reading.gps.assets import read_assets
from railsense.reading.gps.files import read_gps
from railsense.reading.labels import read_examples
from railsense.reading.live import open_stream
from railsense.reading.options import ReadOptions

MOST_CPU_S = 5
MOST_BYTES = 2**30
TOKENS = [
    *(bytes([it]) for it in b',; \t"#%\n\r\0\xff\xb0-.:e01([{}]<'),
    *b"-1 nan inf 1e308 -1e308 1e-320 1e18 time date lat az dt start".split(),
    *"9999-99-99 0001-01-01 25:61:61 +99:99 \ufeff \u0663 \u00b2".encode().split(),
    *(b"9" * 400, b"," * 2000, b" " * 5000, b"\xff" * 4),
]


def samples():
    """Return a file of each kind, by name."""
    count, values = np.arange(90), shaking(90)
    table, rows = imu_text(count / 100, values), imu_text(count / 100, values).partition("\n")[2]
    late = (count + np.maximum(0, 5 - count % 40 * 0.9)) / 100
    dated = [f"2026-03-01T09:30:{at / 50:06.3f}+01:00" for at in count]
    fixes = [f"2026/03/01,09:30:{n:02},33°52.{n}',S,70.{n},W,9,{n % 9} / 12\n" for n in range(30)]
    logger = [
        {"sensor": name, "time": f"{17 * 10**17 + n * 10**7}", "seconds_elapsed": f"{n / 100}"}
        | (
            {"latitude": "47", "longitude": "8"}
            if name == "Location"
            else dict.fromkeys("xyz", n % 7)
        )
        for name in ("Accelerometer", "Gravity", "Gyroscope", "Location")
        for n in range(30)
    ]
    point = '<trkpt lat="47" lon="8.{0}"><time>2026-03-01T09:30:0{0}Z</time><sat>5</sat></trkpt>'
    points = "".join(map(point.format, range(9)))
    texts = {
        "plain.csv": table,
        "late.csv": imu_text(late, values, "time"),
        "held.csv": imu_text(count * 5.0, np.repeat(values[:, :30], 3, axis=1), "timestamp"),
        "steps.txt": imu_text(5.0 + count % 2, values, "dt").replace(",", " "),
        "dated.csv": "Run 1\n"
        + imu_text(dated, values, "date").replace(",", ";").replace(".", ","),
        "gulf.csv": ";Start_time, 2026-03-01, 09:30:00\n;SampleRate, 100,Hz\n"
        + f";Headers, t,Ax,Ay,Az\n{rows}",
        "ni.lvm": "Y_Unit_Label,g,g,g\nDelta_X,0.01\nX_Value,a,b,c,Comment\n" + rows,
        "log.csv": "UTC DATE,UTC TIME,lat,N/S,lon,E/W,speed (km/h),sats\n" + "".join(fixes),
        "log.gpx": f'<gpx><wpt lat="1" lon="2"/><trk>{points}</trk></gpx>',
        "log.nmea": "$GNRMC,093000,A,4700.0,N,00800.0,E,10,90,020326,,,A\n"
        "$GNGGA,093000,4700.0,N,00800.0,E,1,04,1.0,400,M,48,M,,\n" * 4,
        "ride.json": json.dumps([*logger, {"sensor": "Metadata", "platform": "ios"}]),
        "assets.csv": 'name;km;to (m);lat;lon\n"S 1";1,25;1+300;;\nS2;;;47,5;8 15 W\n',
        "manifest.csv": "file,label,from,End (ms),side,speed_kmh\nrun.wav,oil,0:01,2500,L,30\n",
        "run.txt": "# note\n1.5\t2\twheel burn [left rail]\n\\\t1\t2\n3\t4\tnormal\n",
    }
    sound, packed = io.BytesIO(), io.BytesIO()
    soundfile.write(sound, values.T / 20, 8000, "PCM_24", format="WAV")
    bext = struct.pack("<4sI320x18sQ", b"bext", 346, b"2026-03-0109:30:00", 273_600_000)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("Raw Data.csv"), table)
    return {name: text.encode() for name, text in texts.items()} | {
        "sound.wav": sound.getvalue()[:36] + bext + sound.getvalue()[36:],
        "plain.csv.gz": gzip.compress(table.encode(), mtime=0),
        "phone.zip": packed.getvalue(),
    }


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.randrange(min(len(data), rng.choice([80, 400, 10**6])) + 1)
        end, token, lines = at + rng.choice([0, 1, 4, 60]), rng.choice(TOKENS), data.split(b"\n")
        column = rb"(?m)^((?:[^,;\t\n]*[,;\t]){%d})[^,;\t\n]*" % rng.randrange(4)
        data = rng.choice(
            [
                data[:at] + token + data[end:],
                data[:at] + re.sub(rb"[-\d.]+", token, data[at:], count=rng.choice([1, 3])),
                data[:at] + re.sub(column, rb"\g<1>" + token[:9], data[at:]),
                data[:at] + rng.randbytes(end - at) + data[end:],
                data[:at] + data[rng.randrange(len(data) + 1) :],
                data[: rng.choice([at, end, len(data) // 2])],
                b"\n".join([lines[0], *rng.choices(lines, k=rng.choice([1, 2, 3, len(lines)]))]),
            ]
        )
    return data


def read_all(path, rng):
    options = ReadOptions(rate=rng.choice([None, 100.0]))

    def drain(recording):
        for block in recording.blocks():
            assert block.samples.shape[0] == len(recording.channels)

    for read in (
        lambda: drain(open_recording(path, options)),
        lambda: drain(open_stream(Trickle(path.read_bytes(), 900), options)),
        lambda: read_gps(path),
        lambda: read_assets(path),
        lambda: read_examples([path.parent]),
        lambda: find_recordings([path.parent]),
    ):
        try:
            read()
        except RailsenseError as error:
            assert len(str(error)) > 10


def fuzz(rounds, seed, keep):
    """Return a report of each fault. The files that showed them stay in `keep`."""
    faults, originals = {}, samples()
    for number in range(rounds):
        rng = random.Random(f"{seed} {number}")
        name = rng.choice(sorted(originals))
        folder = keep / f"{seed}-{number}"
        folder.mkdir()
        (folder / "run.wav").touch()
        (folder / name).write_bytes(damaged(originals[name], rng))
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_S)
        try:
            read_all(folder / name, rng)
        except BaseException as error:
            ours = [
                it for it in traceback.extract_tb(error.__traceback__) if "railsense" in it.filename
            ]
            where = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else ""
            if (
                faults.setdefault(where, report := f"{folder / name}: {where}: {error!r:.200}")
                is report
            ):
                continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        for file in folder.iterdir():
            file.unlink()
        folder.rmdir()
    return list(faults.values())


def _too_slow(*_):
    raise KeyboardInterrupt(f"over {MOST_CPU_S} s")


if __name__ == "__main__":
    warnings.simplefilter("error")
    signal.signal(signal.SIGPROF, _too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    found = fuzz(int(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "0", Path(tempfile.mkdtemp()))
    print("\n".join(found) or "no faults")
    sys.exit(bool(found))
