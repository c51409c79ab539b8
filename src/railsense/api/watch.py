"""`railsense.watch`: a live byte stream in, events out."""

import io
import os
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import BinaryIO, Unpack

from railsense.api.arguments import Scanning, scan_options
from railsense.api.checking import checked
from railsense.api.inputs import PathLike
from railsense.api.model import Model, as_model
from railsense.errors import RailsenseError, require, warn
from railsense.live.feed import Feed
from railsense.live.journal import Journal, Log, Sink
from railsense.live.tally import Row
from railsense.live.watcher import Intervals, Watcher
from railsense.reading.live import open_stream
from railsense.recording.recording import Recording

LONGEST_NAME = 200
LONGEST_WAV = 2**31


@checked
def watch(
    model: Model | PathLike,
    source: "BinaryIO | None" = None,
    output: PathLike | None = None,
    *,
    pcm: str | None = None,
    name: str = "stdin",
    mqtt: str | None = None,
    heartbeat: float = 10.0,
    stall: float = 2.0,
    stop: "threading.Event | None" = None,
    **options: Unpack[Scanning],
) -> Generator[Row, None, None]:
    """Yield the events of a WAV stream, raw samples or lines of text, each as a dictionary.

    Every event is in the log and in the outbox before it is yielded. However the stream ends,
    open findings are closed, logged and published.

    Parameters
    ----------
    model
        A model or its file.
    source
        Any binary file; by default standard input.
    output
        A folder for the log, `events.jsonl`, and for the outbox.
    pcm
        The format of raw samples, such as "s16le". It needs `rate`.
    name
        The vehicle's name in events and topics.
    mqtt
        A broker to publish to, as "mqtts://HOST[:PORT][/PREFIX]".
    heartbeat, stall
        The seconds between heartbeats, and those without samples that count as a stall.
    stop
        Setting it ends the watch.
    **options
        As for `scan`. `gps` may also be a receiver's device, a FIFO or a growing file.

    Examples
    --------
    >>> with open("ride.wav", "rb") as source:
    ...     for event in railsense.watch("cart.model", source, speed=30):
    ...         print(event["event"], event.get("label"))
    """
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise RailsenseError(f"--name must be 1 to {LONGEST_NAME} printable characters.")
    settings, intervals = scan_options(**options), Intervals(heartbeat, stall)

    def decode(stream: BinaryIO) -> Recording:
        return open_stream(stream, options=settings.reading, pcm=pcm, name=name).reporting(warn)

    start_feed = partial(Feed, _binary(source), decode)
    watcher = Watcher(as_model(model).scorer, settings, intervals)
    settings.placement.read_maps()
    open_sinks = _sinks(None if output is None else Path(output), mqtt, name)

    def events() -> Generator[Row, None, None]:
        with ExitStack() as stack:
            journal = Journal(name, open_sinks(stack))
            feed = stack.enter_context(closing(start_feed()))
            try:
                for rows in watcher.events(feed, stop or threading.Event()):
                    yield from journal.record(rows)
            except GeneratorExit:
                journal.record(watcher.finish())
                raise
            except BaseException:
                yield from journal.record(watcher.finish())
                raise
            yield from journal.record(watcher.finish())
            if pcm is None and abs(feed.bytes_read - LONGEST_WAV) < LONGEST_WAV / 1000:
                warn(
                    "the stream ended after 2 GiB, where arecord ends a WAV. To go on for ever, "
                    "give it -t raw, and give `watch` --pcm, --rate and --channels."
                )

    return events()


def _binary(source: BinaryIO | None) -> BinaryIO:
    if source is None:
        if sys.stdin is None or _is_keyboard():
            raise RailsenseError(
                "nothing is piped in. Try: arecord -t raw -f S16_LE -r 48000 | "
                "railsense watch MODEL --pcm s16le --rate 48000"
            )
        # Unbuffered, since Python aborts at exit if a thread still waits on the buffer's lock.
        return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise RailsenseError('the source must be a binary file, as from open(path, "rb").')
    return source


def _is_keyboard() -> bool:
    """A serial port is a terminal too, but not the one that messages go to."""
    terminals = sys.stdin.isatty() and sys.stderr.isatty()
    return terminals and os.path.sameopenfile(sys.stdin.fileno(), sys.stderr.fileno())


def _sinks(folder: Path | None, url: str | None, name: str) -> Callable[[ExitStack], list[Sink]]:
    """Check the broker's settings now, and return what opens the log and the connection."""
    if url is not None:
        require("paho", extra="mqtt", purpose="--mqtt")
        from railsense.live.broker import Broker
        from railsense.live.mqtt import Publisher

        broker = Broker.parse(url)
        outbox = folder or broker.state_folder(name)
        publisher = partial(Publisher, broker, broker.client_maker(), outbox)

    def open_sinks(stack: ExitStack) -> list[Sink]:
        sinks: list[Sink] = [Log(folder)] if folder else []
        if url is not None:
            sinks.append(stack.enter_context(closing(publisher())))
        return sinks

    return open_sinks
