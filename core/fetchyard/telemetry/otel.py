"""Our spans and instruments, in OpenTelemetry's terms."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial

from opentelemetry.context import Context
from opentelemetry.metrics import CallbackOptions, Observation
from opentelemetry.trace import Span, SpanKind, StatusCode, get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from fetchyard._version import VERSION
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.stats import metrics
from fetchyard.telemetry.catalog import BUCKETS, METRICS, Labels, Metric
from fetchyard.telemetry.otlp import Providers

Attributes = Mapping[str, str | int | float | None]
_W3C = TraceContextTextMapPropagator()


class Otel:
    def __init__(self, settings: Settings, instance: str | None) -> None:
        providers = Providers(settings, instance)
        self.close = providers.close
        self._tracer = providers.traces.get_tracer("fetchyard", VERSION)
        self._meter = providers.metrics.get_meter("fetchyard", VERSION)
        self._instruments: dict[Metric, Callable[[float, dict[str, str]], None]] = {}
        for metric in METRICS:
            if metric.kind == "counter":
                self._instruments[metric] = self._meter.create_counter(*_described(metric)).add
            elif metric.kind == "histogram":
                made = self._meter.create_histogram(*_described(metric), explicit_bucket_boundaries_advisory=BUCKETS)
                self._instruments[metric] = made.record

    def add(self, metric: Metric, labels: Labels, value: float) -> None:
        self._instruments[metric](value, dict(zip(metric.labels, labels, strict=True)))

    def observe_gauges(self, database: Database) -> None:
        read_at, readings = -float("inf"), {}

        def observe(metric: Metric, _: CallbackOptions) -> Iterator[Observation]:
            nonlocal read_at, readings
            if time.monotonic() - read_at > 1:  # One reading serves all the gauges of an export.
                try:
                    with database.read() as connection:
                        readings = metrics.gauges(connection)
                except FetchyardError:
                    readings = {}
                read_at = time.monotonic()
            for labels, value in readings.get(metric, {}).items():
                yield Observation(value, dict(zip(metric.labels, labels, strict=True)))

        for metric in METRICS:
            if metric.kind == "gauge":
                name, unit, description = _described(metric)
                self._meter.create_observable_gauge(name, [partial(observe, metric)], unit, description)

    def producing(self, name: str) -> AbstractContextManager[Span]:
        """A span under the caller's own, such as that of the HTTP request."""
        return self._current(name, None, SpanKind.PRODUCER)

    def consuming(self, name: str, trace: str | None) -> AbstractContextManager[Span]:
        return self._current(name, _parent(trace), SpanKind.CONSUMER)

    def traceparent(self) -> str | None:
        carrier: dict[str, str] = {}
        _W3C.inject(carrier)
        return carrier.get("traceparent")

    def describe(self, attributes: Attributes, error: str | None = None) -> None:
        """Add to the current span."""
        _describe(get_current_span(), attributes, error)

    def past(
        self,
        name: str,
        start: float,
        end: float,
        attributes: Attributes,
        error: str | None = None,
        trace: str | None = None,
    ) -> None:
        """A span that is over already, under `trace` or else under the current span."""
        span = self._tracer.start_span(name, _parent(trace) if trace else None, start_time=int(start * 1e9))
        _describe(span, attributes, error)
        span.end(int(end * 1e9))

    def _current(self, name: str, parent: Context | None, kind: SpanKind) -> AbstractContextManager[Span]:
        # An exception's text has not been redacted.
        return self._tracer.start_as_current_span(
            name, parent, kind, record_exception=False, set_status_on_exception=False
        )


def _parent(trace: str | None) -> Context:
    return _W3C.extract({"traceparent": trace} if trace else {})


def _describe(span: Span, attributes: Attributes, error: str | None) -> None:
    span.set_attributes({name: value for name, value in attributes.items() if value is not None})
    if error:
        span.set_status(StatusCode.ERROR, error)


def _described(metric: Metric) -> tuple[str, str, str]:
    """A collector's Prometheus exporter turns this name and unit into the name that /metrics uses."""
    bare = metric.name.removesuffix("_seconds")
    return f"fetchyard.{bare}", "" if bare == metric.name else "s", metric.help
