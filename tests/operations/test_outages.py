"""A collector or NATS server that is dead, silent or strict."""

import base64
import contextlib
import hashlib
import json
import os
import signal
import socket
import threading
import time

import nkeys
import pytest

from fetchyard import Client
from fetchyard.settings import Settings
from fetchyard.telemetry import events, status
from tests.operations.outside import Nats
from tests.support.deployment import Deployment
from tests.support.servers import free_port, until
from tests.support.site import page


def test_jobs_go_on_while_both_outlets_hang(tmp_path, make_site):
    site = make_site({"/": page("Home", *(f"/{n}" for n in range(20))), "*": lambda request: page(request.path)})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        # With this patience, a job that waited for one export would never end.
        outlets = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{address}", "OTEL_EXPORTER_OTLP_TIMEOUT": 1_000_000}
        outlets |= {"OTEL_BSP_SCHEDULE_DELAY": 10, "OTEL_METRIC_EXPORT_INTERVAL": 10, "NATS_URL": address}
        with Deployment(tmp_path, FETCHYARD_WORKER_PROCESSES=1, **outlets) as deployment:
            workers = deployment.start()
            crawled = deployment.run("crawl", site.url, "--json", "--max-pages", 50)
            assert json.loads(crawled.stdout)["progress"]["done"] == 21, crawled.stderr
            workers.terminate()
            assert workers.wait(60) == 0
            assert deployment.client.workers() == []
            assert "Traceback" not in deployment.log + crawled.stderr


def test_events_wait_for_nats_to_come_back(tmp_path, caplog):
    with contextlib.closing(Nats()) as nats:
        nats.subscribe()
        settings = Settings(home=tmp_path, autostart=False, nats_url=f"127.0.0.1:{free_port()},{nats.url}")
        with Client(settings) as client:
            request = {"kind": "search", "query": "anything"}
            first = client.submit(request, idempotency_key="once")
            client.submit(request, idempotency_key="once")
            until(lambda: nats.about(first.id))
            nats.close()
            client.cancel(first.id)
            client.cancel(first.id)
            client.retry(first.id)
            until(lambda: "Cannot publish to NATS" in caplog.text)
            # Frozen, the publisher cannot reconnect before the subscriber has.
            frozen, thaw = threading.Event(), threading.Event()
            client._recorder._outlets.events._loop.call_soon_threadsafe(lambda: frozen.set() or thaw.wait(60))
            frozen.wait()
            nats.start()
            nats.subscribe()
            thaw.set()
            until(lambda: "fetchyard.job.retried" in dict(nats.events))
    # The first may come twice, if the server died before it confirmed it.
    assert list({event["id"]: subject for subject, event in nats.events}.values()) == [
        "fetchyard.job.submitted",
        "fetchyard.job.cancelled",
        "fetchyard.job.retried",
    ]
    assert caplog.text.count("Cannot publish to NATS") == 1


def test_events_that_cannot_be_sent_are_bounded():
    with contextlib.closing(Nats()) as nats:
        nats.process.send_signal(signal.SIGSTOP)
        publisher = events.Publisher(Settings(nats_url=nats.url))
        for number in range(12_000):
            publisher.publish("test", number=number)
        assert (len(publisher._waiting), publisher._waiting[-1]["number"]) == (10_000, 11_999)
        publisher.close(0)


def test_a_credentials_file_signs_in(tmp_path):
    operator, account, user = (
        nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix))
        for prefix in (nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER)
    )
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    account_jwt = _jwt(operator, account, type="account", limits={**unlimited, "conn": -1, "wildcards": True})
    (tmp_path / "nats.conf").write_text(
        f'operator: "{_jwt(operator, operator, type="operator")}"\nresolver: MEMORY\n'
        f'resolver_preload: {{ {account.public_key.decode()}: "{account_jwt}" }}\n'
    )
    parts = {"NATS USER JWT": _jwt(account, user, type="user", **unlimited), "USER NKEY SEED": user.seed.decode()}
    creds = tmp_path / "user.creds"
    creds.write_text(
        "".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n" for name, text in parts.items())
    )
    with contextlib.closing(Nats("--config", str(tmp_path / "nats.conf"))) as nats:
        assert events.diagnose(Settings(nats_url=nats.url, nats_creds=creds)).state == "on"
        assert "Authorization" in events.diagnose(Settings(nats_url=nats.url)).detail


def _jwt(issuer, subject, **claims):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"iat": int(time.time()), "iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
    body |= {"jti": hashlib.sha256(subject.public_key).hexdigest(), "nats": {**claims, "version": 2}}
    signed = b".".join(encode(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
    return (signed + b"." + encode(issuer.sign(signed))).decode()


@pytest.mark.parametrize(
    ("changes", "cure"),
    [
        (
            {"otel_exporter_otlp_endpoint": "http://127.0.0.1:1", "otel_exporter_otlp_protocol": "grpc"},
            "OTEL_EXPORTER_OTLP_PROTOCOL",
        ),
        ({"nats_url": "127.0.0.1:1", "nats_creds": "/no/such.creds"}, "NATS_CREDS"),
        ({"otel_exporter_otlp_endpoint": "http://127.0.0.1:1"}, "[telemetry]"),
        ({"nats_url": "127.0.0.1:1"}, "[telemetry]"),
    ],
)
def test_an_outlet_that_cannot_start_says_why_and_fails_no_job(tmp_path, monkeypatch, caplog, changes, cure):
    monkeypatch.setattr(status, "find_spec", lambda _: None)
    settings = Settings(home=tmp_path, autostart=False, **changes)
    with Client(settings) as client:
        assert client.submit({"kind": "search", "query": "anything"}).state == "queued"
    assert cure in caplog.text
    [failing] = [part for part in status.diagnose(settings) if part.state == "failing"]
    assert cure in failing.detail
