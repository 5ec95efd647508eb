"""What listens to Fetchyard in these tests: a real NATS server, an OTLP receiver and a Prometheus scrape."""

import asyncio
import json
import shutil
import socket
import subprocess
import threading
from types import SimpleNamespace

import httpx
import nats
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.programs import require
from tests.support.servers import free_port, until
from tests.support.site import Site


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nats:
    """`events` gathers the subject and the body of each message, once `subscribe` has been called."""

    def __init__(self, *arguments):
        self.port, self.arguments, self.events = free_port(), arguments, []
        self.url = f"nats://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        program = require(shutil.which("nats-server") or shutil.which("/usr/sbin/nats-server"), "nats-server")
        command = [program, *self.arguments, "--addr", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(lambda: listening(self.port), what="NATS")

    def subscribe(self, **credentials):
        """The subscriber lasts as long as the server's process."""
        ready, process = threading.Event(), self.process

        async def note(message):
            self.events.append((message.subject, json.loads(message.data)))

        async def ignore(_):
            pass

        async def listen():
            connection = await nats.connect(self.url, allow_reconnect=False, error_cb=ignore, **credentials)
            await connection.subscribe(">", cb=note)
            await connection.flush()
            ready.set()
            await asyncio.to_thread(process.wait)
            await connection.close()

        threading.Thread(target=asyncio.run, args=(listen(),), daemon=True).start()
        assert ready.wait(30)

    def about(self, job_id):
        return [(subject, event) for subject, event in self.events if event["job_id"] == job_id]

    def close(self):
        self.process.kill()
        self.process.wait()


class Collector(Site):
    """Receives OTLP over HTTP, and decodes it with OpenTelemetry's own protocol classes."""

    def __init__(self):
        self.spans, self.metrics, self.bodies = [], [], []
        super().__init__({"/v1/traces": self._take_spans, "/v1/metrics": self._take_metrics})

    def trace(self, trace_id):
        return [span for span in self.spans if span.trace == trace_id]

    def _take_spans(self, request):
        for group in ExportTraceServiceRequest.FromString(request.body).resource_spans:
            for span in (span for scope in group.scope_spans for span in scope.spans):
                ids = {"trace": span.trace_id.hex(), "id": span.span_id.hex(), "parent": span.parent_span_id.hex()}
                facts = {"attributes": _plain(span.attributes), "resource": _plain(group.resource.attributes)}
                self.spans.append(SimpleNamespace(name=span.name, error=span.status.message, **ids, **facts))
        return self._accept(request)

    def _take_metrics(self, request):
        for group in ExportMetricsServiceRequest.FromString(request.body).resource_metrics:
            self.metrics += [metric for scope in group.scope_metrics for metric in scope.metrics]
        return self._accept(request)

    def _accept(self, request):
        self.bodies.append(request.body)
        return 200, {"Content-Type": "application/x-protobuf"}, b""


def _plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def connect(port, token):
    """A client of the API, once that answers."""
    until(lambda: listening(port), what="the API")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False)


def scrape(api):
    """Each sample by its name and its labels' values, such as `jobs_finished_total fetch succeeded`."""
    families = text_string_to_metric_families(api.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples]
    assert all(sample.name.startswith("fetchyard_") for sample in samples)
    return {" ".join((each.name.removeprefix("fetchyard_"), *each.labels.values())): each.value for each in samples}
