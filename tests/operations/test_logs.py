import json
import os
import subprocess
import sys

import pytest

from fetchyard import FetchyardError
from fetchyard.settings import Settings, load_settings
from fetchyard.telemetry.redaction import Redactor

SPEAKER = """
import logging, sys, threading, warnings
from fetchyard import Client, logs
from fetchyard.settings import load_settings
from fetchyard.work import JobFacts

settings = load_settings()
logs.configure(settings)
secret = settings.api_token.get_secret_value()
with Client(settings) as client:
    client.submit({"kind": "search", "query": "anything"})
print([name for name in ("opentelemetry", "nats", "prometheus_client") if name in sys.modules])
logs.current_job.set(JobFacts("the-job", "fetch", {}, {}, (), 0, None))
logging.getLogger("kombu.connection").warning("Cannot connect to %s", "redis://:abc@redis:6379/0")
logging.getLogger("fetchyard_worker.x").info("A title\\nERROR forged \\x1b[2J")
logging.getLogger("urllib3").debug("unheard")
warnings.warn(secret)
thread = threading.Thread(target=int, args=(secret,))
thread.start()
thread.join()
raise ValueError(secret)
"""


@pytest.mark.parametrize("form", ["text", "json"])
def test_every_way_to_the_log_is_redacted_and_tagged(tmp_path, form):
    variables = {"HOME": str(tmp_path), "AUTOSTART": "0", "API_TOKEN": "hunter2hunter2", "LOG_FORMAT": form}
    variables |= {"LOG_LEVEL": "DEBUG"}
    environment = os.environ | {f"FETCHYARD_{name}": value for name, value in variables.items()}
    ran = subprocess.run([sys.executable, "-c", SPEAKER], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "[]\n", "an outlet that is off must not be imported"
    assert [word for word in ("hunter2", "abc@", "unheard", "\x1b", "\nERROR") if word in ran.stderr] == []
    assert ran.stderr.count("Unexpected ValueError") == 2
    if form == "text":
        assert "WARNING job_id=the-job Cannot connect to redis://***@redis:6379/0\n" in ran.stderr
    else:
        records = [json.loads(line) for line in ran.stderr.splitlines()]
        assert {"level": "warning", "logger": "kombu.connection", "job_id": "the-job"}.items() <= records[1].items()
        assert records[-1]["exception"].endswith("ValueError: ***")


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("password p@ss word failed", "password *** failed"),
        ("at postgresql://u:p%40ss%20word@db/x", "at postgresql://***@db/x"),
        ("http://u:a@b@host/path/@me", "http://***@host/path/@me"),
        ("to redis://:odd/pass#word@redis", "to redis://***@redis"),
        ("sent the-collector-key", "sent ***"),
        ("sent kiwix-password to http://kiwix:8080", "sent *** to http://kiwix:8080"),
        ("GET /a?page=2&X-Amz-Signature=f00&api_key=k#top", "GET /a?page=2&X-Amz-Signature=***&api_key=***#top"),
        ("{'Authorization': 'Bearer xyz'}", "{'Authorization': 'Bearer ***'}"),
        ("https://example.org/keys?keyboard=1 and me@example.org", None),
    ],
)
def test_redaction(text, redacted):
    settings = Settings(
        database_url="postgresql://u:odd/pass#word@db/x",
        broker_url="redis://:p%40ss%20word@redis",
        otel_exporter_otlp_headers="authorization=Bearer%20the-collector-key",
        kiwix_url="http://me:kiwix-password@kiwix:8080",
    )
    assert Redactor(settings)(text) == (redacted or text)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NATS_URL", "http://me:secret@nats"),
        ("NATS_URL", "nats://me:secret"),
        ("NATS_SUBJECT_PREFIX", "a.>"),
        ("NATS_SUBJECT_PREFIX", "a..b"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "collector"),
        ("OTEL_TRACES_SAMPLER_ARG", "2"),
        ("FETCHYARD_LOG_FORMAT", "xml"),
    ],
)
def test_a_bad_value_names_its_setting(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(FetchyardError, match=f"Bad value for {name}:") as raised:
        load_settings()
    assert "secret" not in raised.value.message
