"""Against a real Mosquitto on loopback."""

import getpass
import io
import json
import select
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import pytest
from onboard_rig import (
    PATIENCE_S,
    RATE,
    RAW,
    WatchProcess,
    eventually,
    free_port,
    hum_model,
    model_file,
    of_kind,
    raw,
    sound,
)
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import railsense
from railsense import RailsenseError, RailsenseWarning
from railsense.live import broker as settings
from railsense.live import mqtt

SECRET = "s3cret-word"


class Mosquitto:
    """Has an open listener for the subscriber, whose session outlasts a restart."""

    def __init__(self, program, folder):
        self._program, self._folder, self.port = program, folder, free_port()
        self.url, self.received = f"mqtt://127.0.0.1:{self.port}", []
        self._subscriber = Client(CallbackAPIVersion.VERSION2, "depot", clean_session=False)

    def start(self, more=""):
        config = self._folder / "mosquitto.conf"
        config.write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\n"
            f"persistence true\npersistence_location {self._folder}/\n"
            f"{more}\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
        )
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        eventually(self._answers)

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE_S)

    def subscribe(self):
        subscriber, subscribed = self._subscriber, threading.Event()
        subscriber.on_message = lambda _, __, message: self.received.append(message)
        subscriber.on_subscribe = lambda *_: subscribed.set()
        subscriber.reconnect_delay_set(1, 1)
        subscriber.connect("127.0.0.1", self.port)
        subscriber.subscribe("#", qos=1)
        subscriber.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def delivered(self, events):
        """Wait for these events, and return them as they arrived."""

        def by_id():
            return {(it := json.loads(message.payload))["id"]: it for message in self.received}

        eventually(lambda: {event["id"] for event in events} <= by_id().keys())
        return [by_id()[event["id"]] for event in events]

    def close(self):
        self._subscriber.disconnect()
        self._subscriber.loop_stop()
        self.stop()

    def _answers(self):
        assert self._process.poll() is None, "Mosquitto refused its configuration"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "RETRY_S", 0.05)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in settings.USERNAME, settings.PASSWORD, settings.CA, settings.CERT, settings.KEY:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def broker(program, tmp_path):
    mosquitto = Mosquitto(program("mosquitto"), tmp_path)
    mosquitto.start()
    mosquitto.subscribe()
    yield mosquitto
    mosquitto.close()


def watch(url, **options):
    source = io.BytesIO(raw(sound(6, [(2, 4)])))
    pcm = {"pcm": "s16le", "rate": RATE, "channels": "left,right"}
    return railsense.watch(hum_model(), source, mqtt=url, **pcm, **options)


@pytest.mark.parametrize("keeps_log", [True, False])
def test_every_event_arrives_across_an_outage_and_a_kill(broker, tmp_path, keeps_log):
    options = [model_file(tmp_path), "--mqtt", broker.url, *["-o", tmp_path / "log"] * keeps_log]
    with ExitStack() as stack:
        first = stack.enter_context(WatchProcess(*options))
        first.send(sound(6, [(2, 4)]))
        broker.delivered([first.events.until("close")])
        broker.stop()
        for _ in range(15):
            first.send(sound(6, [(2, 4)]))
            first.events.until("close")
        first.kill()
        first.wait()

        second = stack.enter_context(WatchProcess(*options))
        second.send(sound(6, [(2, 4)]))
        second.events.until("close")
        broker.start()
        broker.delivered(second.events.seen)
        if keeps_log:  # and an outage within one run
            broker.stop()
            second.send(sound(6, [(2, 4)]))
            second.events.until("close")
            broker.start()
            broker.delivered(second.events.seen)
        second.stdin.close()
        events = first.events.seen + second.events.all()
        assert second.wait(PATIENCE_S) == 0
    assert len(of_kind(events, "close")) == 17 + keeps_log
    assert broker.delivered(events) == events
    assert {message.qos for message in broker.received} == {1}


def test_a_name_stays_one_topic_level_and_nothing_is_sent_twice(broker):
    events = [*watch(f"{broker.url}/depot/north", name="tram #1/+ü"), *watch(broker.url)]
    assert broker.delivered(events) == events
    assert [message.topic for message in broker.received] == [
        f"{prefix}/{kind}"
        for prefix in ("depot/north/tram%20%231%2F%2B%C3%BC", "railsense/stdin")
        for kind in ("heartbeat", "open", "close", "heartbeat")
    ]


def test_tls_and_credentials_and_what_is_refused_is_kept(broker, program, tmp_path, monkeypatch):
    cert, key, users, rights = (tmp_path / name for name in ("cert", "key", "users", "rights"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for command in (
        [program("openssl"), *request.split(), "-out", cert, "-keyout", key],
        [program("mosquitto_passwd"), "-c", "-b", users, "tram", SECRET],
    ):
        subprocess.run(command, check=True, capture_output=True)
    port = free_port()

    def restart(topic):
        rights.write_text(f"user tram\ntopic write {topic}\n")
        broker.stop()
        broker.start(
            f"listener {port} 127.0.0.1\ncertfile {cert}\nkeyfile {key}\ncafile {cert}\n"
            f"require_certificate true\npassword_file {users}\nacl_file {rights}"
        )

    def run_until(complaint, scheme="mqtts"):
        with pytest.warns(RailsenseWarning) as caught:
            stream = watch(f"{scheme}://127.0.0.1:{port}")
            events = [next(stream)]
            eventually(lambda: any(complaint in str(it.message) for it in caught))
            events += stream
        assert not any(SECRET in str(it.message) for it in caught)
        return events

    restart("elsewhere/#")
    monkeypatch.setenv(settings.USERNAME, "tram")
    with monkeypatch.context() as patch:
        patch.setattr(mqtt, "LINGER_S", 0)
        monkeypatch.setenv(settings.PASSWORD, SECRET + "?")
        events = run_until("It may want TLS", "mqtt")
        events += run_until("certificate verify failed")
        monkeypatch.setenv(settings.CA, str(cert))
        events += run_until("It may want a certificate")
        monkeypatch.setenv(settings.CERT, str(cert))
        monkeypatch.setenv(settings.KEY, str(key))
        events += run_until("refuses the connection")
        monkeypatch.setenv(settings.PASSWORD, SECRET)
        events += run_until("refuses events")
    assert not broker.received

    restart("railsense/#")
    monkeypatch.setattr(mqtt, "LINGER_S", PATIENCE_S)
    events += watch(f"mqtts://127.0.0.1:{port}")
    assert broker.delivered(events) == events
    assert not any(SECRET.encode() in it.read_bytes() for it in tmp_path.glob("state/*/*/*"))


class Fussy(socketserver.StreamRequestHandler):
    """Stands before Mosquitto, and turns some greetings away as other brokers do."""

    rbufsize = 0

    def handle(self):
        kind, length = self.rfile.read(2)
        greeting = self.rfile.read(length)
        version, flags = greeting[6:8]
        self.server.greetings.append((version, bool(flags & 0b10), b"railsense" in greeting))
        if version == 5 and self.server.refusal is not None:
            return self.wfile.write(self.server.refusal)
        with socket.create_connection(("127.0.0.1", self.server.broker)) as behind:
            behind.sendall(bytes([kind, length]) + greeting)
            while True:
                source = select.select([self.request, behind], [], [])[0][0]
                data = source.recv(4096)
                is_first_event = data[:1] == b"\x32" and not self.server.has_dropped
                if not data or is_first_event:
                    self.server.has_dropped = True
                    return None
                (behind if source is self.request else self.request).sendall(data)


@pytest.mark.parametrize(
    "refusal", [None, b"\x20\x02\x00\x01", b""], ids=["5", "refuses 5", "hangs up on 5"]
)
def test_each_connection_starts_clean_in_the_version_that_the_broker_speaks(broker, refusal):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Fussy) as front:
        vars(front).update(broker=broker.port, refusal=refusal, greetings=[], has_dropped=False)
        threading.Thread(target=front.serve_forever, args=[0.02], daemon=True).start()
        with pytest.warns(RailsenseWarning, match="dropped the connection"):
            events = list(watch(f"mqtt://127.0.0.1:{front.server_address[1]}"))
        front.shutdown()
    assert broker.delivered(events) == events
    versions = [5, 5] if refusal is None else [5, 4, 5, 4]
    assert front.greetings == [(version, True, True) for version in versions]


def test_two_runs_cannot_share_an_outbox(broker):
    next(first := watch(broker.url))
    with pytest.raises(RailsenseError, match="another `railsense watch`"):
        next(watch(broker.url))
    first.close()


@pytest.mark.parametrize("form", ["tram:{secret}@{at}", "{at}{secret}", "{at}/a/#", "{at}/$x"])
def test_a_bad_url_is_refused_and_not_repeated(tmp_path, cli, monkeypatch, form):
    url = "mqtt://" + form.format(secret=SECRET, at=f"127.0.0.1:{free_port()}")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw(sound(2)))))
    done = cli("watch", model_file(tmp_path), *RAW, "--mqtt", url)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--mqtt" in done.stderr and SECRET not in done.stderr
