"""Tries the broker, and says in one line why it cannot be used and what mends that."""

import logging
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from typing import Any

from fetchyard.broker_urls import BrokerUrl, celery_settings, parse
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings

_log = logging.getLogger(__name__)


def broker_problem(settings: Settings) -> FetchyardError | None:
    """The problem is `transient` if the broker is away, and not if it needs another URL."""
    if not settings.broker_url:
        return None
    from celery import Celery
    from redis.sentinel import MasterNotFoundError

    url = settings.broker_url.get_secret_value()
    broker, app = parse(url), Celery(set_as_current=False, fixups=[])
    app.conf.update(celery_settings(url))
    connection: Any = app.connection_for_write()
    try:
        with connection:
            connection.ensure_connection(max_retries=len(broker.servers) - 1, reraise_as_library_errors=False)
        return None
    except MasterNotFoundError:
        pass
    except Exception as error:  # kombu, amqp, redis and the socket each have their own errors.
        return _explain(broker, error)
    return _ask_sentinels(broker, app.conf.broker_transport_options)


def check_broker(settings: Settings) -> None:
    """For a process that is starting: raises if the URL needs mending, and warns if the broker is only away."""
    if problem := broker_problem(settings):
        if not problem.transient:
            raise problem
        _log.warning("%s Jobs wait until it is back.", problem.message)


def wait_for_broker(settings: Settings, should_stop: Callable[[], bool]) -> None:
    """Wait quietly, where each Celery worker would log every try. A broker that comes up and refuses us is logged."""
    said = None
    while not should_stop() and (problem := broker_problem(settings)):
        if not problem.transient and problem.message != said:
            said = problem.message
            _log.error("%s", said)
        time.sleep(0.5)


def _explain(broker: BrokerUrl, error: BaseException) -> FetchyardError:
    import amqp
    import redis

    for cause in _causes(error):
        match cause:
            case ssl.SSLCertVerificationError():
                return _refused(
                    f"The certificate of {broker} is not trusted: {cause.verify_message.rstrip('.')}. In"
                    " FETCHYARD_BROKER_URL, use a host name that it lists, and name its CA with ssl_ca_certs=FILE."
                )
            case redis.AuthenticationError() | amqp.AccessRefused():
                return _refused(f"{broker} refused the user name or password. Correct them in FETCHYARD_BROKER_URL.")
            case amqp.NotAllowed():
                return _refused(
                    f"{broker} has no such virtual host for this user. Correct the path in FETCHYARD_BROKER_URL."
                )
            case redis.ResponseError():
                return _away(broker, f"it answered: {cause}", "Mend the server")
            case ssl.SSLError(library="X509"):
                return _refused(
                    f"The CA for {broker} is not in PEM form. Correct ssl_ca_certs in FETCHYARD_BROKER_URL."
                )
            case ssl.SSLError() if not isinstance(cause, ssl.SSLEOFError):
                return _away(broker, f"TLS failed: {cause.reason}", "See that it speaks TLS on that port")
            case ConnectionRefusedError():
                return _away(broker, "connection refused", "Start it")
            case socket.gaierror():
                return _away(broker, "no such host", "Start it")
    tls = "with TLS" if broker.uses_tls else "without TLS"
    return _away(broker, "no proper answer", f"See that it runs on that port, {tls}")


def _ask_sentinels(broker: BrokerUrl, options: dict[str, Any]) -> FetchyardError:
    """redis-py says only that it found no master, so each sentinel is asked why."""
    import redis

    problems = []
    for server in broker.servers:
        try:
            with redis.Redis(server.hostname or "localhost", server.port or 26379, **options["sentinel_kwargs"]) as one:
                masters = one.sentinel_masters()
        except redis.AuthenticationError:
            problems.append(
                _refused(f"{broker} refused its password. Correct sentinel_password in FETCHYARD_BROKER_URL.")
            )
        except redis.RedisError as error:
            problems.append(_explain(broker, error))
        else:
            if options["master_name"] in masters:
                return _away(broker, "its master is down, and no replica has taken over", "Start the master")
            known = ", ".join(sorted(masters)) or "none"
            problems.append(
                _refused(f"{broker} has no such master; it has {known}. Correct master_name in FETCHYARD_BROKER_URL.")
            )
    return min(problems, key=lambda problem: problem.transient)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _refused(message: str) -> FetchyardError:
    return FetchyardError("bad_setting", message, blame="us")


def _away(broker: BrokerUrl, reason: str, cure: str) -> FetchyardError:
    message = f"Cannot reach {broker} ({reason}). {cure}, or correct FETCHYARD_BROKER_URL."
    return FetchyardError("broker_unreachable", message, blame="us", transient=True)
