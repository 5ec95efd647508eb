"""/metrics, for Prometheus. The figures come from the database, so any server gives those of all workers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from fastapi import APIRouter, Response
from fastapi.telemetry import TelemetryConfig
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from fetchyard.telemetry import catalog
from fetchyard.telemetry.catalog import Labels
from fetchyard.telemetry.totals import BOUNDS
from fetchyard_api.replies import media
from fetchyard_api.service import Served

router = APIRouter()

REQUEST_TRACING: TelemetryConfig = {
    "operation_spans": False,
    "exclude": lambda scope: scope["path"].startswith(("/health", "/metrics", "/static/")),
}
"""One span for each request, but none for the probes that would drown the rest."""


@router.get(
    "/metrics", tags=["Health"], response_class=Response, responses=media("text/plain", "Prometheus's text format.")
)
async def get_metrics(service: Served) -> Response:
    """The queue, and the outcomes and latencies of all workers."""
    reading = _Collector(await service.gauges(), await service.metric_totals())
    return Response(generate_latest(reading), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Collector:
    gauges: dict[catalog.Metric, dict[Labels, float]]
    totals: dict[catalog.Series, float]

    def collect(self) -> Iterator[Metric]:
        for metric in catalog.METRICS:
            name, labels = f"fetchyard_{metric.name}", list(metric.labels)
            if metric.kind == "histogram":
                histogram = HistogramMetricFamily(name, metric.help, labels=labels)
                for values, parts in self._series(metric):
                    buckets = zip(BOUNDS, accumulate(parts[bound] for bound in BOUNDS), strict=True)
                    histogram.add_metric(values, list(buckets), parts[catalog.SUM])
                yield histogram
            elif metric.kind == "counter":
                counter = CounterMetricFamily(name, metric.help, labels=labels)
                for values, parts in self._series(metric):
                    counter.add_metric(values, parts[""])
                yield counter
            else:
                gauge = GaugeMetricFamily(name, metric.help, labels=labels)
                for values, value in self.gauges[metric].items():
                    gauge.add_metric(values, value)
                yield gauge

    def _series(self, metric: catalog.Metric) -> list[tuple[Labels, dict[str, float]]]:
        series: dict[Labels, dict[str, float]] = {labels: defaultdict(float) for labels in metric.zeros()}
        for (name, labels, part), value in self.totals.items():
            if name == metric.name:
                series.setdefault(labels, defaultdict(float))[part] = value
        return sorted(series.items())
