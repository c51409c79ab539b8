"""The broker as its URL names it, and the credentials that the environment holds for it."""

import hashlib
import os
import secrets
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from railsense.errors import RailsenseError, warn

PORTS = {"mqtt": 1883, "mqtts": 8883}
USERNAME, PASSWORD, CA, CERT, KEY = (
    f"RAILSENSE_MQTT_{name}" for name in ("USERNAME", "PASSWORD", "CA", "CERT", "KEY")
)
LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_PREFIX = 1000

ClientMaker = Callable[[MQTTProtocolVersion], Client]


@dataclass(frozen=True)
class Broker:
    tls: bool
    host: str
    port: int
    prefix: str

    @classmethod
    def parse(cls, url: str) -> "Broker":
        """Read `mqtt[s]://HOST[:PORT][/PREFIX]`. No message repeats it: it may hold a password."""
        if "@" in url:
            raise RailsenseError(
                f"--mqtt takes no credentials, since others can read a command line. Set "
                f"{USERNAME} and {PASSWORD}."
            )
        try:
            parts = urlsplit(url)
            usual, port = PORTS[parts.scheme], parts.port
            host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            host = ""
        if not host or port == 0 or "?" in url:
            raise RailsenseError(
                "--mqtt takes mqtts://HOST[:PORT][/PREFIX], or mqtt:// for no TLS."
            )
        prefix = unquote(parts.path).strip("/") or "railsense"
        reserved = prefix.startswith("$") or {"#", "+"} & set(url + prefix)
        if reserved or not prefix.isprintable() or len(prefix) > LONGEST_PREFIX:
            raise RailsenseError(
                "--mqtt: a topic cannot hold # or +, nor start with $. Choose a plain prefix."
            )
        return cls(parts.scheme == "mqtts", host, port or usual, prefix)

    def __str__(self) -> str:
        return f"the MQTT broker {self.host}:{self.port}"

    def topic(self, name: str, event: str) -> str:
        """Percent-encoding keeps any name to one level, with no wildcard."""
        return f"{self.prefix}/{quote(name, safe='')}/{event}"

    def state_folder(self, name: str) -> Path:
        """Return where the outbox goes without `-o`: the same for the same broker and name."""
        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        digest = hashlib.sha256(f"{self} {self.topic(name, '')}".encode()).hexdigest()
        return home / "railsense" / digest[:16]

    def client_maker(self) -> ClientMaker:
        """Check the credentials, and return what makes a client for each connection."""
        username, password = _setting(USERNAME), _setting(PASSWORD)
        if password and not username:
            raise RailsenseError(f"{PASSWORD} is set without {USERNAME}. Set both.")
        context = _tls_context() if self.tls else None
        if not self.tls and (_setting(CA) or _setting(CERT)):
            raise RailsenseError(f"{CA} or {CERT} is set, but mqtt:// has no TLS. Use mqtts://.")
        if not self.tls and password and self.host not in LOOPBACK:
            warn(f"the password goes to {self} unencrypted. Use mqtts://.")
        # Every broker takes 23 letters and digits. At random, as two vehicles may share a name.
        identity = f"railsense{secrets.token_hex(7)}"

        def make(protocol: MQTTProtocolVersion) -> Client:
            client = Client(
                CallbackAPIVersion.VERSION2, identity, protocol=protocol, reconnect_on_failure=False
            )
            client.username_pw_set(username, password)
            if context:
                client.tls_set_context(context)
            return client

        return make


def _setting(name: str) -> str | None:
    return os.environ.get(name) or None


def _tls_context() -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=_setting(CA))
        if certificate := _setting(CERT):
            context.load_cert_chain(certificate, _setting(KEY), password="")
    except OSError as error:
        raise RailsenseError(
            f"{CA}, {CERT} or {KEY} names a file that cannot be used: {error.strerror}. "
            "Each must be a readable PEM file, the key without a passphrase."
        ) from error
    return context
