"""`railsense watch`."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import railsense
from railsense.cli import options

Pcm = Annotated[
    str | None, Option(metavar="FORMAT", help="Raw samples, such as s16le. Needs --rate.")
]
Gps = Annotated[
    Path | None, Option(metavar="FILE", help="NMEA: a serial device, a FIFO or a growing file.")
]
Log = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="Also append to DIR/events.jsonl.")
]
Mqtt = Annotated[
    str | None,
    Option(
        metavar="URL",
        help="Also publish to mqtts://HOST[:PORT][/PREFIX], or mqtt:// without TLS. Credentials: "
        "RAILSENSE_MQTT_USERNAME, _PASSWORD, _CA, _CERT and _KEY in the environment.",
    ),
]
Name = Annotated[str, Option(metavar="TEXT", help="The vehicle's name in events and topics.")]
Heartbeat = Annotated[float, Option(metavar="SECONDS", help="Time between heartbeats.")]
Stall = Annotated[float, Option(metavar="SECONDS", help="So long without samples is a stall.")]


def command(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")],
    pcm: Pcm = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    units: options.Units = None,
    columns: options.Columns = None,
    gps: Gps = None,
    speed: options.Speed = None,
    start: options.Start = None,
    start_km: options.StartKm = None,
    route: options.Route = None,
    line: options.Line = None,
    stops: options.Stops = None,
    assets: options.Assets = None,
    sensitivity: options.Sensitivity = None,
    output: Log = None,
    mqtt: Mqtt = None,
    name: Name = "stdin",
    heartbeat: Heartbeat = 10.0,
    stall: Stall = 2.0,
) -> None:
    """Scan WAV, raw samples or CSV from standard input, and print events as JSON lines."""
    with _stopped_by_signals() as stop:
        events = railsense.watch(
            model,
            output=output,
            pcm=pcm,
            name=name,
            mqtt=mqtt,
            heartbeat=heartbeat,
            stall=stall,
            stop=stop,
            rate=rate,
            channels=channels,
            units=units,
            columns=columns,
            gps=gps,
            speed=speed,
            start=start,
            start_km=start_km,
            route=route,
            line=line,
            stops=stops,
            assets=assets,
            sensitivity=sensitivity,
        )
        with closing(events):
            try:
                for event in events:
                    print(json.dumps(event), flush=True)
            except BrokenPipeError:  # The reader has left; spare it Python's last flush too.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    stop = threading.Event()
    earlier = {
        number: signal.signal(number, lambda *_: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
