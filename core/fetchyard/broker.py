"""Celery's settings, and sending its tasks. A message is only a hint, so losing one loses nothing."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fetchyard.broker_urls import celery_settings
from fetchyard.settings import Settings
from fetchyard.work import Lane, Ready

if TYPE_CHECKING:
    from celery import Celery

_REST_AFTER_FAILURE_SECONDS = 1
_log = logging.getLogger(__name__)


def queue_name(lane: Lane) -> str:
    return f"fetchyard.{lane}"


def task_name(kind: str) -> str:
    return f"fetchyard.{kind}"


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.broker_url.get_secret_value() if settings.broker_url else None
        self.shared = self._url is not None
        """False for the memory transport, whose messages stay in the process."""
        self._connection: Any = None
        self._lock = threading.Lock()
        self._failed_at = -float("inf")

    @cached_property
    def app(self) -> "Celery":
        from celery import Celery
        from kombu import Exchange, Queue

        app = Celery("fetchyard", set_as_current=False, fixups=[])
        memory = {"broker_read_url": "memory://localhost", "broker_write_url": "memory://localhost"}
        app.conf.update(celery_settings(self._url) if self._url else memory)
        app.conf.update(
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_queues=[Queue(name, Exchange(name), name) for name in map(queue_name, Lane)],
            task_default_queue=queue_name(Lane.FETCH),
            task_ignore_result=True,
        )
        return app

    def send(self, ready: Ready, queue: str | None = None) -> bool:
        """Send the job's task to its lane's queue, or to a worker's own `queue`. Say whether the broker took it."""

        def publish(connection: Any) -> None:
            self.app.send_task(
                task_name(ready.kind),
                (ready.job_id, ready.lane.value),
                queue=queue or queue_name(ready.lane),
                # A worker declares its own queue, and a queue that it has left must stay gone.
                declare=[] if queue else None,
                connection=connection,
                retry=False,
                ignore_result=True,
            )

        return self._ask(publish)

    def reachable(self) -> bool:
        def declare_a_queue(connection: Any) -> None:
            queue = self.app.amqp.queues[queue_name(Lane.FETCH)]
            queue.queue_declare(channel=connection.default_channel)

        return not self.shared or self._ask(declare_a_queue)

    def close(self) -> None:
        if self._connection:
            self._connection.collect()
            self._connection = None

    def _ask(self, request: Callable[[Any], None]) -> bool:
        with self._lock:
            if time.monotonic() - self._failed_at < _REST_AFTER_FAILURE_SECONDS:
                return False
            # A connection that outlived its server fails once.
            if (self._connection and self._try(request)) or self._try(request):
                return True
            self._failed_at = time.monotonic()
            return False

    def _try(self, request: Callable[[Any], None]) -> bool:
        try:
            self._connection = self._connection or self.app.connection_for_write()
            request(self._connection)
        except Exception as error:  # kombu, each transport and the socket have their own errors.
            _log.debug("The broker is unreachable: %s", type(error).__name__)
            self.close()
            return False
        return True
