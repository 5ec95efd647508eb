"""The optional outlets of one client or worker. Their libraries are imported only when they are set up and used."""

import atexit
import logging
import time
from typing import TYPE_CHECKING

from fetchyard.settings import Settings
from fetchyard.telemetry import status

if TYPE_CHECKING:
    from fetchyard.telemetry.events import Publisher
    from fetchyard.telemetry.otel import Otel

_log = logging.getLogger(__name__)


class Outlets:
    def __init__(self, settings: Settings, instance: str | None) -> None:
        self.otel: Otel | None = None
        self.events: Publisher | None = None
        if status.wants_otel(settings) and _clear("OpenTelemetry", status.otel_obstacle(settings)):
            from fetchyard.telemetry import otel

            try:
                self.otel = otel.Otel(settings, instance)
            except Exception as error:  # The SDK reads further OTEL_ variables by itself, and may refuse one.
                _clear("OpenTelemetry", f"Correct the OTEL_ variables: {error}")
        if settings.nats_url and _clear("NATS", status.nats_obstacle(settings)):
            from fetchyard.telemetry import events

            self.events = events.Publisher(settings)
        if self.otel or self.events:
            atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        deadline = time.monotonic() + status.FAREWELL_SECONDS
        for outlet in (self.events, self.otel):
            if outlet:
                outlet.close(max(0, deadline - time.monotonic()))


def trace_doors(settings: Settings) -> None:
    """FastAPI and the MCP SDK read a caller's `traceparent` and trace each request, given global providers."""
    if status.wants_otel(settings) and not status.otel_obstacle(settings):
        from opentelemetry import metrics, trace

        from fetchyard.telemetry.otlp import Providers

        try:
            providers = Providers(settings)
        except Exception as error:
            _clear("OpenTelemetry", f"Correct the OTEL_ variables: {error}")
            return
        trace.set_tracer_provider(providers.traces)
        metrics.set_meter_provider(providers.metrics)
        atexit.register(providers.close, status.FAREWELL_SECONDS)


def _clear(name: str, obstacle: str | None) -> bool:
    if obstacle:
        _log.warning("%s is set up, but stays off. %s", name, obstacle)
    return not obstacle
