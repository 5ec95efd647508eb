"""Publishes events to NATS from a thread of its own, so that a dead server holds up nothing else."""

import asyncio
import contextlib
import json
import logging
import threading
import uuid
from collections import deque
from datetime import UTC, datetime
from typing import Any

from nats.aio.client import Client as Nats

from fetchyard.settings import Settings
from fetchyard.status import Capability
from fetchyard.telemetry.redaction import Redactor

_KEPT_EVENTS = 10_000
_AT_ONCE = 500
_PATIENCE_SECONDS = 5
_LONGEST_REST_SECONDS = 5
_log = logging.getLogger(__name__)


class Publisher:
    """While the server is away it keeps the newest events, and sends them when the server is back."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._redact = settings, Redactor(settings)
        self._waiting: deque[dict[str, Any]] = deque(maxlen=_KEPT_EVENTS)
        self._closing, self._failures = False, 0
        self._loop, self._news = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="nats", daemon=True)
        self._thread.start()

    def publish(self, name: str, **facts: Any) -> None:
        self._waiting.append({"event": name, "id": uuid.uuid4().hex, "time": datetime.now(UTC).isoformat(), **facts})
        if not (self._news.is_set() or self._failures):
            self._wake()

    def close(self, seconds: float) -> None:
        self._closing = True
        self._wake()
        self._thread.join(0 if self._failures else seconds)

    def _wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._news.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._keep_sending())

    async def _keep_sending(self) -> None:
        batch: list[dict[str, Any]] = []
        while True:
            connection = Nats()
            try:
                await _connect(connection, self._settings)
                return await self._send(connection, batch)
            except Exception as error:  # The client, TLS and the socket each have their own errors.
                if not self._failures:
                    _log.warning("%s Jobs go on, and the newest events are kept.", self._redact(_trouble(error)))
                self._failures += 1
            finally:
                await _hang_up(connection)
            if self._closing:
                return None
            await asyncio.sleep(min(0.25 * self._failures, _LONGEST_REST_SECONDS))

    async def _send(self, connection: Nats, batch: list[dict[str, Any]]) -> None:
        """`batch` keeps what the server has not confirmed, for the next connection."""
        while True:
            if self._failures and not batch:
                self._failures = 0
                _log.info("NATS is back.")
            self._news.clear()
            while self._waiting and len(batch) < _AT_ONCE:
                batch.append(self._waiting.popleft())
            if not batch:
                if self._closing:
                    return
                await self._news.wait()
                continue
            for event in batch:
                subject = f"{self._settings.nats_subject_prefix}.{event['event']}"
                # JetStream drops a second message with the same id.
                await connection.publish(subject, json.dumps(event).encode(), headers={"Nats-Msg-Id": event["id"]})
            await connection.flush(_PATIENCE_SECONDS)
            batch.clear()


def diagnose(settings: Settings) -> Capability:
    async def try_it() -> Capability:
        connection = Nats()
        try:
            await _connect(connection, settings)
            return Capability(name="nats", state="on", detail=f"events under {settings.nats_subject_prefix}.>")
        except Exception as error:
            return Capability(name="nats", state="failing", detail=Redactor(settings)(_trouble(error)))
        finally:
            await _hang_up(connection)

    return asyncio.run(try_it())


async def _connect(connection: Nats, settings: Settings) -> None:
    assert settings.nats_url
    errors: list[Exception] = []

    async def note(error: Exception) -> None:
        if connection.is_connected:  # Such as a subject that this user may not publish to.
            _log.log(logging.DEBUG if errors else logging.WARNING, "NATS reports an error: %s", error)
        errors.append(error)

    try:
        await connection.connect(
            settings.nats_url.get_secret_value().split(","),
            name="fetchyard",
            user=settings.nats_user,
            password=settings.nats_password.get_secret_value() if settings.nats_password else None,
            user_credentials=settings.nats_creds,
            error_cb=note,
            # The client's own reconnection would keep a second buffer. This tries each server, and gives up.
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            connect_timeout=_PATIENCE_SECONDS,
        )
    except Exception as error:
        # "No servers available" says less than the reason why the last one was not.
        raise (errors[-1] if errors else error) from None


async def _hang_up(connection: Nats) -> None:
    with contextlib.suppress(Exception):
        await asyncio.wait_for(connection.close(), 1)


def _trouble(error: Exception) -> str:
    said = str(error).removeprefix("nats: ").strip("'") or type(error).__name__
    reason = "it does not answer" if isinstance(error, TimeoutError) else said
    return f"Cannot publish to NATS: {reason}. Start it, or correct NATS_URL and its credentials."
