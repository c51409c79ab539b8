"""A real scheduler in this process, and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from onboard_rig import PATIENCE_S, free_port, hum_model, sound, write_wav

import railsense
from railsense import RailsenseError, RailsenseWarning, progress
from railsense.batch import cluster

OUTPUT = ("findings.csv", "windows.csv", "scan.json", "findings.geojson", "report.html")


@pytest.fixture
def fleet(tmp_path):
    """A client, and the workers' processes by name. They run in another folder than the test."""
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
        )
        workers = {}
        for name in "ab":
            command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
            command += ["--name", name, "--nthreads", "1", "--no-nanny", "--no-dashboard"]
            command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
            command += ["--local-directory", str(tmp_path / "dask")]
            process = subprocess.Popen(command, cwd=os.sep, stderr=subprocess.DEVNULL)
            workers[name] = stack.enter_context(process)
            stack.callback(process.kill)
        client = stack.enter_context(Client(scheduler, set_as_default=False))
        client.wait_for_workers(2, timeout=PATIENCE_S)
        yield client, workers


def test_a_cluster_gives_the_local_output_even_if_a_worker_is_killed(fleet, tmp_path, monkeypatch):
    client, workers = fleet
    monkeypatch.chdir(tmp_path)
    for n in range(12):
        write_wav(tmp_path / f"runs/{n:02}.wav", sound(20, [(n, n + 2)], seed=n))
    (tmp_path / "runs/bad.wav").write_bytes(b"RIFF")
    (tmp_path / "runs/03.wav").write_bytes((tmp_path / "runs/03.wav").read_bytes()[:-2000])
    (tmp_path / "runs/04.csv").write_text("seconds_elapsed,lat,lon\n0,50,8\n10,50.001,8\n")
    line = {"type": "LineString", "coordinates": [[8, 49.99], [8, 50.01]]}
    (tmp_path / "line.geojson").write_text(json.dumps(line))

    def scan(output, **options):
        with pytest.warns(RailsenseWarning) as caught:
            batch = railsense.scan(hum_model(), "runs", output, route="line.geojson", **options)
        said = [str(it.message) for it in caught if it.category is RailsenseWarning]
        return batch, said, [(tmp_path / output / name).read_bytes() for name in OUTPUT]

    def kill_a_worker_midway(outcomes, *_):
        for count, outcome in enumerate(outcomes):
            if count == 1:
                workers["a"].kill()
            yield outcome

    local = scan("local")
    assert (len(local[0].findings), len(local[0].failures)) == (12, 1)
    assert sum("03.wav: the file is cut off" in message for message in local[1]) == 1
    assert scan("whole", scheduler=client.scheduler.address) == local

    token = progress.display.set(kill_a_worker_midway)
    try:
        assert scan("killed", scheduler=client.scheduler.address, jobs=4) == local
    finally:
        progress.display.reset(token)
    assert workers["a"].wait(PATIENCE_S) == -9

    rides = [write_wav(tmp_path / f"{n}.wav", sound(60, [(30, 33)], seed=n)) for n in range(2)]
    here = railsense.scan(None, rides, "here")
    assert railsense.scan(None, rides, "there", scheduler=client.scheduler.address) == here
    assert here.findings
    for name in OUTPUT:
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()

    monkeypatch.setattr(railsense, "__version__", "99")
    with pytest.raises(RailsenseError, match="same version"):
        railsense.scan(hum_model(), "runs", "other", scheduler=client.scheduler.address)


def test_an_absent_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    run = write_wav(tmp_path / "run.wav", sound(2))
    unused = f"127.0.0.1:{free_port()}"
    for address in f"tcp://{unused}", f"odd://{unused}", " ":
        with pytest.raises(RailsenseError, match="tcp://HOST:8786"):
            railsense.scan(hum_model(), run, tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()
