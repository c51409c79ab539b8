"""Publish events at QoS 1. Each stays in the outbox until the broker has acknowledged it."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from railsense.errors import RailsenseError, warn
from railsense.live.broker import Broker, ClientMaker
from railsense.live.journal import to_line
from railsense.live.link import POLL_S, Link, Trouble, connect
from railsense.live.outbox import Outbox
from railsense.live.tally import Row

IN_FLIGHT = 10
"""Messages in memory at a time; brokers take at least this many unacknowledged."""
RETRY_S = 2.0
LINGER_S = 5.0
"""At the end, how long the broker may go without acknowledging anything."""


class Publisher:
    """`write` only stores. A thread sends, so that scoring never waits for the network."""

    def __init__(self, broker: Broker, make_client: ClientMaker, folder: Path) -> None:
        self._broker, self._make_client, self._outbox = broker, make_client, Outbox(folder)
        self._has_news, self._is_closed = threading.Event(), threading.Event()
        self._answered = 0
        """The number of the last message that the broker has taken or refused."""
        self._delivered_at = 0.0
        self._error: RailsenseError | None = None
        self._trouble = ""
        # A daemon, since an attempt to connect can hang for long in a tunnel.
        self._sender = threading.Thread(target=self._send_until_closed, daemon=True)
        self._sender.start()

    def write(self, rows: Sequence[Row]) -> None:
        if self._error:
            raise self._error
        topic = self._broker.topic
        self._outbox.add((topic(row["recording"], row["event"]), to_line(row)) for row in rows)
        self._has_news.set()

    def close(self) -> None:
        """Send what the broker will take. The rest waits for the next run."""
        began = time.monotonic()
        while self._sender.is_alive() and self._outbox.after(self._answered, most=1):
            if time.monotonic() > max(began, self._delivered_at) + LINGER_S:
                break
            time.sleep(POLL_S)
        self._is_closed.set()
        self._sender.join(0.5)
        if left := len(self._outbox):
            warn(f"{left} event(s) wait in {self._outbox.path}. The next run sends them.")
        self._outbox.close()

    def _send_until_closed(self) -> None:
        while not self._is_closed.is_set():
            try:
                with closing(connect(self._broker, self._make_client)) as link:
                    self._send_while_connected(link)
            except Trouble as trouble:
                self._complain(str(trouble))
            except RailsenseError as error:
                self._error = error
                return
            self._is_closed.wait(RETRY_S)

    def _send_while_connected(self, link: Link) -> None:
        """Start with the oldest message, since a broken connection may have lost any."""
        in_flight: dict[int, int] = {}
        last_sent = self._answered = 0
        is_connected = True
        self._has_news.set()
        while is_connected and not self._is_closed.is_set():
            if self._has_news.is_set():
                self._has_news.clear()
                for message in self._outbox.after(last_sent, most=IN_FLIGHT - len(in_flight)):
                    last_sent = message.number
                    in_flight[link.send(message.topic, message.payload)] = last_sent
            is_connected = link.exchange()
            if self._settle(link, in_flight):
                self._answered = min(in_flight.values(), default=last_sent + 1) - 1
                self._has_news.set()
        if not is_connected:
            raise Trouble("has dropped the connection")

    def _settle(self, link: Link, in_flight: dict[int, int]) -> bool:
        """Take what the broker has accepted out of the outbox; return whether it answered."""
        answers = [(in_flight.pop(mid), reason) for mid, reason in link.take_answers()]
        if delivered := [number for number, reason in answers if not reason.is_failure]:
            self._outbox.remove(delivered)
            self._delivered_at = time.monotonic()
        for _, reason in answers:
            if reason.is_failure:
                self._complain(f"refuses events under {self._broker.prefix}/ ({reason})")
        return bool(answers)

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble and not self._is_closed.is_set():
            self._trouble = trouble
            warn(f"{self._broker} {trouble}. Events wait in {self._outbox.path}.")
