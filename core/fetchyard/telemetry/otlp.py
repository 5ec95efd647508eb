"""The way to an OpenTelemetry collector: providers that export in the background, and leave quickly."""

import logging
import socket
import threading
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import MetricsData, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from fetchyard._version import VERSION
from fetchyard.settings import Settings
from fetchyard.status import Capability
from fetchyard.telemetry.redaction import Redactor
from fetchyard.telemetry.status import Signal, otlp_url

_Exporter = TypeVar("_Exporter", OTLPSpanExporter, OTLPMetricExporter)
_TRIAL_SECONDS = 3
_complaints: ContextVar[list[str] | None] = ContextVar("complaints", default=None)
_log = logging.getLogger(__name__)


class Providers:
    """They are not the global ones, which belong to the program that uses our client."""

    def __init__(self, settings: Settings, instance: str | None = None) -> None:
        self._settings, self._failing = settings, False
        self._closing, self._sent_or_hopeless = threading.Event(), threading.Event()
        resource = _resource(settings, instance)
        self.traces = TracerProvider(_sampler(settings), resource, shutdown_on_exit=False)
        if spans := _exporter(OTLPSpanExporter, settings, "traces", self._report):
            self.traces.add_span_processor(BatchSpanProcessor(spans))
        measurements = _exporter(OTLPMetricExporter, settings, "metrics", self._report)
        readers = (
            [PeriodicExportingMetricReader(measurements, settings.otel_metric_export_interval)] if measurements else []
        )
        self.metrics = MeterProvider(readers, resource, shutdown_on_exit=False)
        # Started now, because no thread can start while the interpreter exits.
        threading.Thread(target=self._shut_down, name="otlp-close", daemon=True).start()

    def close(self, seconds: float) -> None:
        self._closing.set()
        self._sent_or_hopeless.wait(0 if self._failing else seconds)

    def _shut_down(self) -> None:
        self._closing.wait()
        # The exporters retry a refused connection for seconds, which a command's caller would have to sit through.
        if _refuses(otlp_url(self._settings, "traces") or otlp_url(self._settings, "metrics") or ""):
            self._sent_or_hopeless.set()
        self.traces.shutdown()
        self.metrics.shutdown()
        self._sent_or_hopeless.set()

    def _report(self, trouble: str | None) -> None:
        if trouble and not self._failing:
            _log.warning("%s Jobs go on without it.", trouble)
        elif self._failing and not trouble:
            _log.info("The OpenTelemetry collector is back.")
        self._failing = bool(trouble)


def diagnose(settings: Settings) -> Capability:
    """Sends each signal's endpoint an empty export."""
    troubles: list[str | None] = []
    if spans := _exporter(OTLPSpanExporter, settings, "traces", troubles.append, _TRIAL_SECONDS):
        spans.export([])
    if measurements := _exporter(OTLPMetricExporter, settings, "metrics", troubles.append, _TRIAL_SECONDS):
        measurements.export(MetricsData([]))
    if trouble := next(filter(None, troubles), None):
        return Capability(name="opentelemetry", state="failing", detail=trouble)
    signals = [name for name, exporter in (("traces", spans), ("metrics", measurements)) if exporter]
    return Capability(name="opentelemetry", state="on", detail=" and ".join(signals))


def _exporter(
    kind: type[_Exporter],
    settings: Settings,
    signal: Signal,
    report: Callable[[str | None], None],
    timeout: float | None = None,
) -> _Exporter | None:
    """An exporter that tells `report` how each export went, instead of logging every retry."""
    if not (url := otlp_url(settings, signal)):
        return None
    headers, certificate = settings.otel_exporter_otlp_headers, settings.otel_exporter_otlp_certificate
    exporter = kind(
        endpoint=url,
        headers=_pairs(headers.get_secret_value()) if headers else None,
        certificate_file=str(certificate) if certificate else None,
        timeout=timeout,
    )
    logging.getLogger(kind.__module__).addFilter(_is_not_ours)
    export, redact = exporter.export, Redactor(settings)

    def export_and_report(*arguments: Any, **options: Any) -> Any:
        complaints: list[str] = []
        token = _complaints.set(complaints)
        try:
            result = export(*arguments, **options)
        finally:
            _complaints.reset(token)
        reason = "Connection refused" if any("refused" in each for each in complaints) else "".join(complaints[:1])
        trouble = f"Cannot send {signal} to {url}: {reason[:200].rstrip('.')}. Start the collector, or correct OTEL_*."
        report(None if result.name == "SUCCESS" else redact(trouble))
        return result

    exporter.export = export_and_report  # type: ignore[method-assign]
    return exporter


def _is_not_ours(record: logging.LogRecord) -> bool:
    if (complaints := _complaints.get()) is not None and record.levelno >= logging.WARNING:
        complaints.append(record.getMessage())
    return complaints is None


def _refuses(url: str) -> bool:
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or socket.getservbyname(parts.scheme)), 0.3).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def _resource(settings: Settings, instance: str | None) -> Resource:
    ours = {"service.name": "fetchyard", "service.version": VERSION}
    named = {"service.name": settings.otel_service_name} if settings.otel_service_name else {}
    # Each process counts by itself, so two that shared an id would overwrite each other's sums.
    own = {"service.instance.id": instance or str(uuid.uuid4())}
    return Resource.create(ours | _pairs(settings.otel_resource_attributes) | named | own)


def _sampler(settings: Settings) -> sampling.Sampler:
    name = settings.otel_traces_sampler.removeprefix("parentbased_")
    root = sampling.TraceIdRatioBased({"always_on": 1, "always_off": 0}.get(name, settings.otel_traces_sampler_arg))
    return root if name == settings.otel_traces_sampler else sampling.ParentBased(root)


def _pairs(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(","))
    return {unquote(name.strip()): unquote(value.strip()) for name, equals, value in pairs if equals}
