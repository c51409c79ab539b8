"""Publish events at QoS 1. Each stays in the outbox until the broker has acknowledged it."""

import queue
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from railsense.errors import RailsenseError, warn
from railsense.live.broker import PASSWORD, USERNAME, Broker
from railsense.live.coverage import Row
from railsense.live.journal import to_line
from railsense.live.outbox import Outbox

IN_FLIGHT = 10
"""Messages in memory at a time; brokers take at least this many unacknowledged."""
KEEPALIVE_S = 15
RETRY_S = 3
"""The longest pause between attempts to connect."""
LINGER_S = 5.0
"""At the end, how long the broker may go without acknowledging anything."""

Answer = tuple[int, ReasonCode]


class Publisher:
    """`write` only stores. A thread sends, so that scoring never waits for the network."""

    def __init__(self, broker: Broker, client: Client, folder: Path) -> None:
        self._broker, self._client, self._outbox = broker, client, Outbox(folder)
        self._news: queue.SimpleQueue[Answer | None] = queue.SimpleQueue()
        self._in_flight: dict[int, int] = {}
        self._last_sent = 0
        self._leave_at: float | None = None
        self._error: RailsenseError | None = None
        self._trouble = ""
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_publish = lambda _, __, mid, reason, ___: self._news.put((mid, reason))
        client.reconnect_delay_set(1, RETRY_S)
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()
        self._sender = threading.Thread(target=self._send_until_closed, daemon=True)
        self._sender.start()

    def write(self, rows: Sequence[Row]) -> None:
        if self._error:
            raise self._error
        topic = self._broker.topic
        self._outbox.add((topic(row["recording"], row["event"]), to_line(row)) for row in rows)
        self._news.put(None)

    def close(self) -> None:
        """Send what the broker will take. The rest waits for the next run."""
        self._leave_at = time.monotonic() + LINGER_S
        self._news.put(None)
        self._sender.join()
        self._client.disconnect()
        # Stopping waits for any attempt to connect, which can hang for long in a tunnel.
        stopper = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopper.start()
        stopper.join(0.5)
        if left := len(self._outbox):
            warn(f"{left} event(s) wait in {self._outbox.path}. The next run sends them.")
        self._outbox.close()

    def _send_until_closed(self) -> None:
        try:
            while not self._may_leave():
                self._settle(self._answers())
                if self._client.is_connected():
                    self._send()
        except RailsenseError as error:
            self._error = error

    def _may_leave(self) -> bool:
        if self._leave_at is None:
            return False
        busy = self._in_flight or self._outbox.after(self._last_sent, most=1)
        return not busy or time.monotonic() > self._leave_at

    def _answers(self) -> list[Answer]:
        try:
            news = [self._news.get(timeout=0.5)]
        except queue.Empty:
            return []
        news += [self._news.get() for _ in range(self._news.qsize())]
        return [answer for answer in news if answer]

    def _settle(self, answers: list[Answer]) -> None:
        delivered = []
        for mid, reason in answers:
            number = self._in_flight.pop(mid)
            if reason.is_failure:
                self._complain(f"refuses events under {self._broker.prefix}/ ({reason})")
            else:
                delivered.append(number)
        if delivered:
            self._outbox.remove(delivered)
            self._leave_at = self._leave_at and time.monotonic() + LINGER_S

    def _send(self) -> None:
        """If the connection breaks, paho sends these again by itself."""
        for message in self._outbox.after(self._last_sent, most=IN_FLIGHT - len(self._in_flight)):
            sent = self._client.publish(message.topic, message.payload, qos=1)
            self._in_flight[sent.mid] = self._last_sent = message.number

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            self._complain(f"refuses the connection ({reason}); check {USERNAME} and {PASSWORD}")
        self._news.put(None)

    def _on_connect_fail(self, *_: Any) -> None:
        self._complain(f"cannot be reached ({sys.exception()})")  # paho calls from its `except`

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            warn(f"{self._broker} {trouble}. Events wait in {self._outbox.path}.")
