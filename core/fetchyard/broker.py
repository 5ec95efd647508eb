"""The broker. A message means only "claim the next steps in this lane", so losing one loses nothing."""

import logging
import threading
import time
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fetchyard.broker_urls import celery_settings
from fetchyard.settings import Settings
from fetchyard.work import Lane

if TYPE_CHECKING:
    from celery import Celery

TASK = "fetchyard.work_lane"
_ENOUGH_WAKE_UPS = 8
_REST_AFTER_FAILURE_SECONDS = 1
_log = logging.getLogger(__name__)


def queue_name(lane: Lane) -> str:
    return f"fetchyard.{lane}"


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

        app = Celery("fetchyard", set_as_current=False, fixups=[])
        memory = {"broker_read_url": "memory://localhost", "broker_write_url": "memory://localhost"}
        app.conf.update(celery_settings(self._url) if self._url else memory)
        app.conf.update(
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_acks_late=True,
            task_ignore_result=True,
            # The memory transport acknowledges only between messages, so a limit there stalls the worker.
            worker_prefetch_multiplier=1 if self.shared else 0,
            worker_enable_prefetch_count_reduction=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_remote_control=False,
        )
        return app

    def wake(self, lanes: Collection[Lane]) -> bool:
        """Top each lane up to a few wake-ups, and say whether the broker is there."""
        with self._lock:
            if time.monotonic() - self._failed_at < _REST_AFTER_FAILURE_SECONDS:
                return False
            # A connection that outlived its server fails once.
            if (self._connection and self._publish(lanes)) or self._publish(lanes):
                return True
            self._failed_at = time.monotonic()
            return False

    def reachable(self) -> bool:
        return not self.shared or self.wake([])

    def close(self) -> None:
        if self._connection:
            self._connection.collect()
            self._connection = None

    def _publish(self, lanes: Collection[Lane]) -> bool:
        try:
            self._connection = self._connection or self.app.connection_for_write()
            channel = self._connection.default_channel
            if self.shared and not lanes:
                channel.queue_declare(queue_name(Lane.FETCH), durable=True, auto_delete=False)
            for lane in lanes:
                queue = channel.queue_declare(queue_name(lane), durable=True, auto_delete=False)
                if queue.message_count < _ENOUGH_WAKE_UPS:
                    self.app.send_task(
                        TASK,
                        (lane.value,),
                        queue=queue_name(lane),
                        connection=self._connection,
                        retry=False,
                        ignore_result=True,
                    )
        except Exception as error:  # kombu, redis and the socket each have their own errors.
            _log.debug("The broker is unreachable: %s", type(error).__name__)
            self.close()
            return False
        return True
