"""What `FETCHYARD_BROKER_URL` means: which broker it names, and how Celery reaches it."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

_NAMES = {"redis": "Redis", "rediss": "Redis", "sentinel": "Redis Sentinel", "amqp": "RabbitMQ", "amqps": "RabbitMQ"}
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_OPTIONS = (*_FILE_OPTIONS, "ssl_cert_reqs", "ssl_check_hostname", "ssl_ciphers")
_OPTIONS = {
    "Redis": (*_TLS_OPTIONS, "ssl_ca_path", "ssl_password", "credential_provider", "virtual_host"),
    "Redis Sentinel": ("master_name", "sentinel_username", "sentinel_password", *_TLS_OPTIONS),
    "RabbitMQ": _TLS_OPTIONS,
}
_CONNECT_SECONDS = 1
_REPLY_SECONDS = 5
# A connection that goes silent and stays open is dropped after about two of these.
_HEARTBEAT_SECONDS = 10


@dataclass(frozen=True)
class BrokerUrl:
    servers: list[SplitResult] = field(repr=False)
    options: dict[str, str] = field(repr=False)

    @property
    def name(self) -> str:
        return _NAMES[self.servers[0].scheme]

    @property
    def uses_tls(self) -> bool:
        return self.servers[0].scheme in ("rediss", "amqps") or any(name.startswith("ssl_") for name in self.options)

    @property
    def checks_certificate(self) -> bool:
        return self.options.get("ssl_cert_reqs", "").lower() not in ("none", "cert_none")

    @property
    def checks_host_name(self) -> bool:
        return self.checks_certificate and self.options.get("ssl_check_hostname", "").lower() != "false"

    def __str__(self) -> str:
        """Such as "Redis at localhost:6379". It holds no secret."""
        return f"{self.name} at {', '.join(server.netloc.rpartition('@')[2] for server in self.servers)}"


def parse(url: str) -> BrokerUrl:
    """Raises ValueError, which quotes nothing of the URL: in a malformed one, any part may be a password."""
    addresses = [address.strip() for address in url.split(";") if address.strip()]
    if not addresses or addresses[0].partition("://")[0].lower() not in _NAMES:
        raise ValueError(
            "expected a redis://, rediss://, sentinel://, amqp:// or amqps:// address, such as redis://host:6379/0"
        )
    servers = [_split(address) for address in addresses]
    if len({server.scheme for server in servers}) > 1:
        raise ValueError("addresses that are joined by ; must all have the same scheme")
    options = [option for server in servers for option in parse_qsl(server.query, keep_blank_values=True)]
    broker = BrokerUrl(servers, dict(options))
    _check_options(broker)
    if broker.name == "RabbitMQ":
        if broker.uses_tls and len(servers) > 1:
            raise ValueError("RabbitMQ over TLS takes one address, so name the cluster's load balancer")
    elif not all((server.path.removeprefix("/") or "0").isdecimal() for server in servers):
        raise ValueError("the path must be the number of a Redis database, as in redis://host:6379/0")
    return broker


def _split(address: str) -> SplitResult:
    try:
        server = urlsplit(address)
        whole = server.scheme in _NAMES and server.port != 0 and "#" not in address and "@" not in server.path
    except ValueError:
        whole = False
    if not whole:
        raise ValueError(
            "expected scheme://user:password@host:port/path. In a password, write / as %2F, ? as %3F, # as %23"
            " and ; as %3B"
        )
    return server if server.hostname else server._replace(netloc=server.netloc or "localhost")


def _check_options(broker: BrokerUrl) -> None:
    options, known = broker.options, _OPTIONS[broker.name]
    if options.keys() - known:
        raise ValueError(f"it has an unknown option after the ?. {broker.name} takes {', '.join(known)}")
    if broker.name == "Redis Sentinel" and "master_name" not in options:
        raise ValueError("Sentinel needs the master's name, as in sentinel://host:26379/0?master_name=mymaster")
    if options.get("ssl_cert_reqs", "none").lower().removeprefix("cert_") not in ("required", "optional", "none"):
        raise ValueError("ssl_cert_reqs must be required or none")
    if options.get("ssl_check_hostname", "true").lower() not in ("true", "false"):
        raise ValueError("ssl_check_hostname must be true or false")
    for name in _FILE_OPTIONS:
        if name in options and not Path(options[name]).is_file():
            raise ValueError(f"{name} must be the path of a PEM file, and there is no file at that path")


def display_name(url: str) -> str:
    """The broker and its address, with no secret, and a warning if its TLS is not verified."""
    broker = parse(url)
    if not broker.uses_tls:
        return str(broker)
    return f"{broker}, over {'TLS' if broker.checks_host_name else 'unverified TLS'}"


def celery_settings(url: str) -> dict[str, Any]:
    """Celery's settings for reaching this broker. No call to it can block for long, even if it goes silent."""
    broker = parse(url)
    settings = _rabbitmq_settings(broker) if broker.name == "RabbitMQ" else _redis_settings(broker)
    # A publisher tries each address once and goes on, since the sweeper sends again what was not sent.
    settings["broker_transport_options"]["max_retries"] = len(broker.servers) - 1
    # These two, unlike broker_url, do not give way to another application's CELERY_BROKER_URL.
    return settings | {"broker_read_url": settings["broker_url"], "broker_write_url": settings["broker_url"]}


def _rabbitmq_settings(broker: BrokerUrl) -> dict[str, Any]:
    tls: dict[str, Any] = {}
    if broker.uses_tls:
        tls = {name: broker.options.get(f"ssl_{name}") for name in ("ca_certs", "certfile", "keyfile", "ciphers")}
        tls["cert_reqs"] = ssl.CERT_REQUIRED if broker.checks_certificate else ssl.CERT_NONE
        if broker.checks_host_name:
            tls["server_hostname"] = broker.servers[0].hostname
    return {
        "broker_url": _join(broker.servers, {}),
        "broker_use_ssl": tls or False,
        "broker_heartbeat": _HEARTBEAT_SECONDS,
        "broker_transport_options": {"read_timeout": _REPLY_SECONDS, "write_timeout": _REPLY_SECONDS},
    }


def _redis_settings(broker: BrokerUrl) -> dict[str, Any]:
    query = {name: value for name, value in broker.options.items() if name in _OPTIONS["Redis"]}
    tls: dict[str, Any] = {}
    if broker.uses_tls:
        # Left to itself, kombu checks neither.
        query["ssl_cert_reqs"] = "required" if broker.checks_certificate else "none"
        query["ssl_check_hostname"] = str(broker.checks_host_name)
        tls = {name: value for name, value in query.items() if name.startswith("ssl_")}
        tls["ssl_check_hostname"] = broker.checks_host_name
    timeouts = {"socket_connect_timeout": _CONNECT_SECONDS, "socket_timeout": _REPLY_SECONDS}
    # Restoring unacknowledged messages stalls workers after a Redis restart, and the database makes it needless.
    options: dict[str, Any] = {"ack_emulation": False, "health_check_interval": _HEARTBEAT_SECONDS, **timeouts}
    if broker.name == "Redis Sentinel":
        options["master_name"] = broker.options["master_name"]
        options["sentinel_kwargs"] = {
            "username": broker.options.get("sentinel_username"),
            "password": broker.options.get("sentinel_password"),
            "ssl": broker.uses_tls,
            "retry": None,  # The next sentinel is asked instead.
            **tls,
            **timeouts,
        }
    # kombu reads the TLS options from the URL, and Flower from broker_use_ssl.
    return {
        "broker_url": _join(broker.servers, query),
        "broker_use_ssl": tls or False,
        "broker_transport_options": options,
    }


def _join(servers: list[SplitResult], query: dict[str, str]) -> str:
    """Every address gets the login and the path that any of them has, since kombu reads each by itself."""
    login = next((server.netloc.rpartition("@")[0] + "@" for server in servers if "@" in server.netloc), "")
    path = next((server.path for server in servers if server.path), "")
    return ";".join(
        server._replace(
            netloc=server.netloc if "@" in server.netloc else login + server.netloc,
            path=server.path or path,
            query=urlencode(query),
        ).geturl()
        for server in servers
    )
