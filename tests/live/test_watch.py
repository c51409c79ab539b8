import io
import json
import os
import signal
import sys
import time
from contextlib import contextmanager
from functools import reduce
from operator import xor

import numpy as np
import pytest
from onboard_rig import (
    PATIENCE_S,
    RATE,
    RAW,
    Events,
    WatchProcess,
    eventually,
    hum_model,
    model_file,
    of_kind,
    raw,
    sound,
    write_wav,
)

import railsense
from railsense.live import gps, port
from railsense.scanning.results import FINDING_COLUMNS

PCM = {"pcm": "s16le", "rate": RATE, "channels": "left,right"}
METRES_PER_DEGREE = 111_229
NOON = "2026-03-01T12:00:00Z"


@contextmanager
def watching(**options):
    """Yield the writing end of a pipe, and the events of what is written to it."""
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as source, open(writing, "wb", 0) as pipe:
        yield pipe, Events(railsense.watch(hum_model(), source, **options))


def nmea(second):
    """A fix of a vehicle that leaves 50 degrees north at noon, northwards at 10 m/s."""
    minutes = 60 * 10 * second / METRES_PER_DEGREE
    body = f"GPRMC,1200{second:02},A,50{minutes:08.5f},N,00800.0,E,19.44,0,010326,,"
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n".encode()


def metres_north(event):
    return (event["latitude"] - 50) * METRES_PER_DEGREE


def test_the_command_prints_findings_between_two_heartbeats(tmp_path, cli, monkeypatch):
    data = write_wav(tmp_path / "run.wav", sound(9, [(3, 5)])).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    done = cli("watch", model_file(tmp_path), "--speed", 36, "--start-km", 2, "-o", tmp_path / "o")
    events = list(map(json.loads, done.stdout.splitlines()))
    assert (done.returncode, done.stderr) == (0, "")
    assert [it["event"] for it in events] == ["heartbeat", "open", "close", "heartbeat"]
    assert set(events[2]) == {"event", "id", "time", *FINDING_COLUMNS}
    assert events[2]["start_m"] == 2000 + 10 * events[2]["start_s"]
    assert (events[3]["status"], events[3]["assessed_s"]) == ("stopped", 9)
    assert len({it["id"] for it in events}) == 4
    assert (tmp_path / "o/events.jsonl").read_text() == done.stdout


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", [], "ended before any data"),
        (bytes(9000), ["--pcm", "s16le"], "--rate"),
        (bytes(9000), ["--pcm", "s16le", "--rate", 300], "too low"),
        (bytes(9000), [*RAW, "--stall", 0], "--stall"),
        (bytes(9000), [*RAW, "--name", "a\nb"], "--name"),
        (bytes(9000), [*RAW, "--gps", "nowhere.gpx"], "no such file"),
    ],
    ids=range(6),
)
def test_bad_input_gets_one_plain_message(tmp_path, cli, monkeypatch, data, options, message):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    done = cli("watch", model_file(tmp_path), *options)
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1


def test_a_stall_is_a_reported_gap():
    with watching(**PCM, stall=0.3, heartbeat=0.1) as (pipe, events):
        assert events.until("stall")["time_s"] == 0
        pipe.write(raw(sound(2.2, [(1, 3)])))
        assert events.until("close")["end_s"] == 2.2
        assert events.until("stall")["time_s"] == 2.2
        beat = events.until("heartbeat")
        assert (beat["status"], beat["channels"]["right"]["label"]) == ("stalled", "not_assessed")
        pipe.write(raw(sound(0.01, [(0, 1)])))
        silent_s = events.until("resume")["silent_s"]
        pipe.close()
        last = events.all()[-1]
    assert silent_s >= 0.3
    assert last["assessed_s"] == 2.2
    assert last["not_assessed_s"] == pytest.approx({"gap": silent_s, "too short": 0.01}, abs=0.02)


def test_time_stamps_say_how_long_a_stall_was():
    def lines(from_s):
        rows = np.column_stack([from_s + np.arange(RATE) / RATE, sound(1, [(0, 1)])[0] / 2**15])
        return "".join(f"{time_s:.4f},{value:.3f}\n" for time_s, value in rows).encode()

    with watching(columns="time,mono", units="mono=FS", rate=RATE, stall=0.3) as (pipe, events):
        pipe.write(lines(0))
        events.until("stall", time_s=1)
        pipe.write(lines(60))
        pipe.close()
        closed = of_kind(events.all(), "close")
    assert [(it["start_s"], it["end_s"]) for it in closed] == [(0, 1), (60, 61)]


def test_a_frozen_sensor_is_reported():
    samples = sound(9)
    samples[1, 3 * RATE : 6 * RATE] = 77
    events = list(railsense.watch(hum_model(), io.BytesIO(raw(samples)), **PCM))
    changes = [(it["event"], it["start_s"], it.get("reason")) for it in events if "channel" in it]
    assert ("not_assessed", 3, "dead channel") in changes
    assert changes[-1] == ("assessed", 6, None)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_the_open_finding(tmp_path, number):
    with WatchProcess(model_file(tmp_path)) as watch:
        watch.send(sound(3, [(1, 3)]))
        watch.events.until("open")
        watch.send_signal(number)
        assert [it["event"] for it in watch.events.all()[-2:]] == ["close", "heartbeat"]
        assert (watch.wait(PATIENCE_S), watch.stderr.read()) == (0, b"")


def test_a_closed_stdout_ends_it_quietly_with_the_log_complete(tmp_path):
    with WatchProcess(model_file(tmp_path), "-o", tmp_path, read=False) as watch:
        watch.stdout.readline()
        watch.stdout.close()
        watch.send(sound(3, [(1, 3)]))
        assert (watch.wait(PATIENCE_S), watch.stderr.read()) == (0, b"")
    logged = [json.loads(line)["event"] for line in (tmp_path / "events.jsonl").open()]
    assert logged[-3:] == ["open", "close", "heartbeat"]


def test_the_log_survives_a_kill_and_a_torn_line(tmp_path):
    log = tmp_path / "events.jsonl"
    with WatchProcess(model_file(tmp_path), "-o", tmp_path) as watch:
        watch.send(sound(6, [(2, 4)]))
        watch.events.until("close")
    with log.open("a") as file:
        file.write('{"event": "op')
    later = list(railsense.watch(hum_model(), io.BytesIO(raw(sound(2))), tmp_path, **PCM))
    logged = list(map(json.loads, log.read_text().splitlines()))
    assert logged[: len(watch.events.seen)] == watch.events.seen
    assert logged[-len(later) :] == later


@contextmanager
def receiver(kind, path):
    """Yield the path of a receiver of this kind, and a function that makes it say something."""
    if kind == "serial":
        ends = os.openpty()
        path = os.ttyname(ends[1])
    else:
        os.mkfifo(path) if kind == "fifo" else path.touch()
        ends = [os.open(path, os.O_RDWR)]
    yield path, lambda data: os.write(ends[0], data)
    for end in ends:
        os.close(end)


@pytest.mark.parametrize("kind", ["fifo", "file", "serial"])
def test_a_live_receiver_locates_findings(tmp_path, kind):
    seconds = np.split(sound(12, [(6, 8)]), 12, axis=1)
    with (
        receiver(kind, tmp_path / "gps") as (path, say),
        watching(**PCM, gps=path, heartbeat=0.1, stall=600) as (pipe, events),
    ):
        for count, samples in enumerate(seconds, 1):
            if count > 1:
                say(b"\xb5b\x01noise\r\n" + nmea(count)[:20])
                say(nmea(count)[20:])
                time.sleep(0.02)
            pipe.write(raw(samples))
            events.until("heartbeat", time_s=count)
        pipe.close()
        (found,) = of_kind(events.all(), "close")
    assert metres_north(found) == pytest.approx(5 * (found["start_s"] + found["end_s"]), abs=1)
    assert found["speed_kmh"] == pytest.approx(36, abs=0.1)


def test_a_receiver_that_comes_back_is_heard_again(tmp_path, monkeypatch):
    monkeypatch.setattr(port, "REOPEN_S", 0)
    path = tmp_path / "gps"
    path.touch()
    listener = gps.Receiver(path)
    path.unlink()
    with pytest.warns(railsense.RailsenseWarning, match="no position until"):
        assert listener.take(1.0) == []
    path.write_bytes(nmea(1) + nmea(3))
    assert eventually(lambda: listener.take(3.0))[0].time_s.tolist() == [1, 3]
    listener.close()


def test_a_receiver_that_is_missing_at_the_start_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(port, "REOPEN_S", 0)
    with (
        pytest.warns(railsense.RailsenseWarning, match="ttyACM0: .*no position until") as caught,
        watching(**PCM, gps=tmp_path / "ttyACM0", heartbeat=0.1, stall=600) as (pipe, events),
    ):
        pipe.write(raw(sound(6, [(2, 4)])))
        assert events.until("close")["latitude"] is None
        (tmp_path / "ttyACM0").write_bytes(nmea(6))
        for count in 7, 8:
            with (tmp_path / "ttyACM0").open("ab") as device:
                device.write(nmea(count))
            pipe.write(raw(sound(1)))
            beat = events.until("heartbeat", time_s=count)
    assert len(caught) == 1 and beat["latitude"] is not None


@pytest.mark.parametrize("kind", ["fifo", "file"])
def test_a_receiver_needs_no_flag_that_windows_lacks(tmp_path, monkeypatch, kind):
    with receiver(kind, tmp_path / "gps") as (path, say):
        monkeypatch.delattr(os, "O_NONBLOCK")
        monkeypatch.delattr(os, "O_NOCTTY")
        listener = gps.Receiver(path)
        assert listener.take(1.0) == []
        say(nmea(1) + nmea(3))
        assert eventually(lambda: listener.take(3.0))[0].time_s.tolist() == [1, 3]
        listener.close()


def test_a_wav_that_ends_where_arecord_stops_says_so(tmp_path, monkeypatch):
    wav = write_wav(tmp_path / "run.wav", sound(3)).read_bytes()
    monkeypatch.setattr("railsense.api.watch.LONGEST_WAV", len(wav))
    with pytest.warns(railsense.RailsenseWarning, match="-t raw"):
        list(railsense.watch(hum_model(), io.BytesIO(wav)))


def test_a_persons_last_line_in_the_log_is_not_taken_for_a_torn_one(tmp_path):
    (tmp_path / "events.jsonl").write_text("microphone moved")
    list(railsense.watch(hum_model(), io.BytesIO(raw(sound(2))), tmp_path, **PCM))
    assert (tmp_path / "events.jsonl").read_text().startswith("microphone moved\n{")


def test_a_finished_log_places_a_replay_as_scan_does(tmp_path):
    log = tmp_path / "gps.nmea"
    log.write_bytes(b"".join(map(nmea, range(30))))
    path = write_wav(tmp_path / "run.wav", sound(20, [(12, 14)]))
    with path.open("rb") as source:
        (live,) = of_kind(railsense.watch(hum_model(), source, gps=log, start=NOON), "close")
    (whole,) = hum_model().scan(path, gps=log, start=NOON).findings
    assert (live["start_m"], live["latitude"]) == (whole.start_m, whole.latitude)
    assert metres_north(live) == pytest.approx(130, abs=3)
