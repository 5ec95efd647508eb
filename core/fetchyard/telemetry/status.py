"""Whether OpenTelemetry and NATS are on under these settings. Only `diagnose` imports them or uses the network."""

from importlib.util import find_spec
from typing import Literal

from fetchyard.extras import install_command
from fetchyard.settings import Settings
from fetchyard.status import Capability

Signal = Literal["traces", "metrics"]

FAREWELL_SECONDS = 1
"""How long a process that is leaving waits for its last spans and events to be sent."""


def _how_to_install() -> str:
    return f"Run `{install_command('telemetry')}`."


def otlp_url(settings: Settings, signal: Signal) -> str | None:
    own, exporters = {
        "traces": (settings.otel_exporter_otlp_traces_endpoint, settings.otel_traces_exporter),
        "metrics": (settings.otel_exporter_otlp_metrics_endpoint, settings.otel_metrics_exporter),
    }[signal]
    if settings.otel_sdk_disabled or "otlp" not in exporters.lower().replace(",", " ").split():
        return None
    if own:
        return own.get_secret_value()
    shared = settings.otel_exporter_otlp_endpoint
    return f"{shared.get_secret_value().rstrip('/')}/v1/{signal}" if shared else None


def wants_otel(settings: Settings) -> bool:
    return bool(otlp_url(settings, "traces") or otlp_url(settings, "metrics"))


def otel_obstacle(settings: Settings) -> str | None:
    if settings.otel_exporter_otlp_protocol != "http/protobuf":
        return "Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and name the collector's HTTP port (usually 4318)."
    return None if _installed("opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.http") else _how_to_install()


def nats_obstacle(settings: Settings) -> str | None:
    if settings.nats_creds and not settings.nats_creds.is_file():
        return f"{settings.nats_creds} is not a file. Correct NATS_CREDS."
    return None if _installed("nats", *(["nkeys"] if settings.nats_creds else [])) else _how_to_install()


def capabilities(settings: Settings) -> list[Capability]:
    otel_cure = "OTEL_SDK_DISABLED is true." if settings.otel_sdk_disabled else "Set OTEL_EXPORTER_OTLP_ENDPOINT."
    return [
        _set_up("opentelemetry", otel_obstacle(settings))
        if wants_otel(settings)
        else Capability(name="opentelemetry", state="off", detail=otel_cure),
        _set_up("nats", nats_obstacle(settings))
        if settings.nats_url
        else Capability(name="nats", state="off", detail="Set NATS_URL to publish events."),
    ]


def diagnose(settings: Settings) -> list[Capability]:
    """Tries each that is set up."""
    collector, events = capabilities(settings)
    if collector.state == "unverified":
        from fetchyard.telemetry import otlp

        collector = otlp.diagnose(settings)
    if events.state == "unverified":
        from fetchyard.telemetry import events as publishing

        events = publishing.diagnose(settings)
    return [collector, events]


def _set_up(name: str, obstacle: str | None) -> Capability:
    return Capability(name=name, state="failing" if obstacle else "unverified", detail=obstacle or "")


def _installed(*modules: str) -> bool:
    try:
        return all(map(find_spec, modules))
    except ModuleNotFoundError:  # A parent package is missing.
        return False
