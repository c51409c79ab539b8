"""One connection to an MQTT broker. A new one starts afresh, so none depends on an earlier one."""

import time
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from railsense.live.broker import CERT, KEY, PASSWORD, USERNAME, Broker, ClientMaker

KEEPALIVE_S = 15
GREETING_S = 10
"""How long a broker may take to accept or refuse a connection."""
POLL_S = 0.02
LOGIN_REASONS = ("Bad user name or password", "Not authorized", "Bad authentication method")

Answer = tuple[int, ReasonCode]
"""A message's id, and whether the broker took it."""


class Trouble(Exception):
    """Says what the broker does, in words that follow its name."""


class _NoGreeting(Trouble):
    """The broker may not know this version of MQTT."""


def connect(broker: Broker, make_client: ClientMaker) -> "Link":
    """Try MQTT 5 first, since under 3.1.1 a broker acknowledges even what it refuses."""
    try:
        return Link(broker, make_client(MQTTProtocolVersion.MQTTv5))
    except _NoGreeting:
        return Link(broker, make_client(MQTTProtocolVersion.MQTTv311))


class Link:
    """A connection that the broker has accepted, for use by one thread."""

    def __init__(self, broker: Broker, client: Client) -> None:
        self._client = client
        self._answers: list[Answer] = []
        self._greeting: ReasonCode | None = None
        client.on_connect = self._on_connect
        client.on_publish = lambda _, __, mid, reason, ___: self._answers.append((mid, reason))
        try:
            client.connect(broker.host, broker.port, KEEPALIVE_S)
        except OSError as error:
            raise Trouble(f"cannot be reached ({error})") from error
        try:
            self._await_greeting(broker)
        except Trouble:
            self.close()
            raise

    def send(self, topic: str, payload: str) -> int:
        """Publish at QoS 1, and return the id that the answer will have."""
        return self._client.publish(topic, payload, qos=1).mid

    def exchange(self) -> bool:
        """Read and write for a moment, and return whether the connection still stands."""
        try:
            return self._client.loop(POLL_S) == MQTTErrorCode.MQTT_ERR_SUCCESS
        except Exception:  # paho raises errors of many classes on bytes that are no MQTT
            return False

    def take_answers(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers

    def close(self) -> None:
        self._client.disconnect()
        if socket := self._client.socket():
            with suppress(OSError):
                socket.close()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        self._greeting = reason

    def _await_greeting(self, broker: Broker) -> None:
        deadline = time.monotonic() + GREETING_S
        while self.exchange() and self._greeting is None:
            if time.monotonic() > deadline:
                raise Trouble("takes the connection, but does not answer; check the port")
        if self._greeting is None:
            advice = f"a certificate; check {CERT} and {KEY}" if broker.tls else "TLS; try mqtts://"
            raise _NoGreeting(f"hangs up before it answers. It may want {advice}")
        if self._greeting == "Unsupported protocol version":
            raise _NoGreeting("speaks neither MQTT 5 nor 3.1.1")
        if self._greeting.is_failure:
            is_login = str(self._greeting) in LOGIN_REASONS
            advice = f"; check {USERNAME} and {PASSWORD}" if is_login else ""
            raise Trouble(f"refuses the connection ({self._greeting}){advice}")
