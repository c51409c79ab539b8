"""Run `watch` on each kind of stream and with each option, using no more than it needs itself.

`.ci/installs` runs this in the small install for a computer on board.
"""

import io
import json
import socket
import subprocess
import sys
import tempfile
import wave
from functools import reduce
from pathlib import Path

import numpy as np

MODELS = Path(__file__).parent / "model" / "stored" / "v1"
SECONDS = 8


def watch(model, stream, options, folder):
    """Return the last heartbeat, and what was printed on stderr."""
    command = [sys.executable, "-m", "railsense", "watch", MODELS / model, *options.split()]
    done = subprocess.run(command, input=stream, capture_output=True, cwd=folder)
    assert done.returncode == 0, done.stderr.decode()
    last = json.loads(done.stdout.splitlines()[-1])
    assert (last["status"], last["time_s"]) == ("stopped", SECONDS) and last["assessed_s"], last
    return last, done.stderr.decode()


def write_places(folder):
    """A line that runs north, and a log of 36 km/h along it."""
    line = {"type": "LineString", "coordinates": [[8, 50], [8, 50.01]]}
    (folder / "line.geojson").write_text(json.dumps(line))
    (folder / "assets.csv").write_text("name,km\njoint,0.03\n")
    with (folder / "run.nmea").open("w") as log:
        for second in range(SECONDS + 2):
            north = f"50{second * 10 / 1853:08.5f}"
            fix = f"GPRMC,1200{second:02}.00,A,{north},N,00800.000,E,19.4,0.0,010326,,"
            print(f"${fix}*{reduce(int.__xor__, fix.encode()):02X}", file=log)


def trial(folder):
    """Return all that was printed on stderr."""
    noise = np.random.default_rng(0).normal(0, 0.1, (SECONDS * 48000, 2))
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes((noise * 2**15).astype("<i2").tobytes())
    rows = (f"{at / 100},{x:.4f},{z:.4f}\n" for at, (x, z) in enumerate(noise[: SECONDS * 100]))
    table = "".join(["time,ax,az\n", *rows]).encode()
    write_places(folder)
    places = "--gps run.nmea --start 2026-03-01T12:00:00Z --route line.geojson --assets assets.csv"
    last, said = watch("hybrid-lr.model", sound.getvalue(), f"{places} -o log", folder)
    assert abs(last["chainage_m"] - 10 * SECONDS) < 2, last
    return said + watch("auto.model", table, "--speed 30", folder)[1]


def mqtt_trial(folder):
    """This broker never answers, so the events must end in the outbox."""
    sound = np.random.default_rng(0).normal(0, 600, SECONDS * 2000).astype("<i2").tobytes()
    with socket.create_server(("127.0.0.1", 0)) as broker:
        options = (
            f"--pcm s16le --rate 2000 -o log --mqtt mqtt://127.0.0.1:{broker.getsockname()[1]}"
        )
        assert "wait in" in watch("hybrid-lr.model", sound, options, folder)[1]
        assert b"MQTT" in broker.accept()[0].recv(100)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        trial(Path(name))
        mqtt_trial(Path(name))
