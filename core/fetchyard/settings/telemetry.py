"""Settings of logs, OpenTelemetry and NATS events."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr, field_validator

from fetchyard.settings._fields import File, SettingsGroup, check_service_url, usual_name


def _endpoint(url: SecretStr) -> SecretStr:
    check_service_url(url.get_secret_value())
    return SecretStr(url.get_secret_value().strip())


def _nats_server(address: str) -> str:
    url = address if "://" in address else f"nats://{address}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("nats", "tls") and parts.hostname and parts.port != 0:
            return url
    except ValueError:  # Its message would quote what it took for a port, which may be a password.
        pass
    raise ValueError("expected addresses such as nats://localhost:4222 or tls://host:4222, with commas between")


_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Endpoint = Annotated[SecretStr, AfterValidator(_endpoint)]
_Sampler = Literal[
    "always_on",
    "always_off",
    "traceidratio",
    "parentbased_always_on",
    "parentbased_always_off",
    "parentbased_traceidratio",
]


class TelemetrySettings(SettingsGroup):
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    log_format: Annotated[Literal["text", "json"], _AnyCase] = "text"

    # The SDK would read these from the environment by itself, but not from `.env`.
    otel_exporter_otlp_endpoint: _Endpoint | None = usual_name("OTEL_EXPORTER_OTLP_ENDPOINT")
    otel_exporter_otlp_traces_endpoint: _Endpoint | None = usual_name("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    otel_exporter_otlp_metrics_endpoint: _Endpoint | None = usual_name("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
    otel_exporter_otlp_headers: SecretStr | None = usual_name("OTEL_EXPORTER_OTLP_HEADERS")
    otel_exporter_otlp_certificate: File | None = usual_name("OTEL_EXPORTER_OTLP_CERTIFICATE")
    otel_sdk_disabled: bool = usual_name("OTEL_SDK_DISABLED", False)
    otel_service_name: str | None = usual_name("OTEL_SERVICE_NAME")
    otel_resource_attributes: str = usual_name("OTEL_RESOURCE_ATTRIBUTES", "")
    otel_traces_sampler: Annotated[_Sampler, _AnyCase] = usual_name("OTEL_TRACES_SAMPLER", "parentbased_always_on")
    otel_traces_sampler_arg: float = usual_name("OTEL_TRACES_SAMPLER_ARG", 1, ge=0, le=1)
    otel_metric_export_interval: int = usual_name("OTEL_METRIC_EXPORT_INTERVAL", 60_000, gt=0)
    # Any value passes here, since these are often set for another program. One that we lack turns the export off.
    otel_exporter_otlp_protocol: str = usual_name("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
    otel_traces_exporter: str = usual_name("OTEL_TRACES_EXPORTER", "otlp")
    otel_metrics_exporter: str = usual_name("OTEL_METRICS_EXPORTER", "otlp")

    nats_url: SecretStr | None = usual_name("NATS_URL")
    nats_creds: File | None = usual_name("NATS_CREDS")
    nats_user: str | None = usual_name("NATS_USER")
    nats_password: SecretStr | None = usual_name("NATS_PASSWORD")
    nats_subject_prefix: str = usual_name("NATS_SUBJECT_PREFIX", "fetchyard")

    @field_validator("nats_url")
    @classmethod
    def _servers(cls, urls: SecretStr | None) -> SecretStr | None:
        return urls and SecretStr(",".join(_nats_server(url.strip()) for url in urls.get_secret_value().split(",")))

    @field_validator("nats_subject_prefix")
    @classmethod
    def _a_subject(cls, prefix: str) -> str:
        prefix = prefix.removesuffix(".")
        if not all(prefix.split(".")) or not prefix.isprintable() or set(prefix) & set(" *>"):
            raise ValueError("expected words with dots between, such as acme.fetchyard, with no spaces or wildcards")
        return prefix
