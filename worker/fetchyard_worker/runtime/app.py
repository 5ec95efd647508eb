"""The Celery app: a task for each kind of job, and the bootsteps that make a Celery worker one of ours."""

import gc
import logging
import sys
import warnings
from typing import Any

from celery import Celery, Task, bootsteps, signals
from celery.app.utils import filter_hidden_settings
from kombu import Queue

from fetchyard import logs
from fetchyard.broker import Broker, queue_name, task_name
from fetchyard.broker_check import check_broker
from fetchyard.failures import FetchyardError
from fetchyard.kinds import KINDS
from fetchyard.roles import ROLES
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.db.schema import open_database
from fetchyard.store.engine.claims import Claimant
from fetchyard.work import Lane
from fetchyard_worker.runtime.supervisor import new_worker_id
from fetchyard_worker.runtime.worker import JobFailedError, RunningWorker, pool_size

_LOOP_TURN_SECONDS = 0.2


def create_app(settings: Settings) -> Celery:
    """It opens no database until a worker starts, so `celery inspect` and Flower need only the broker."""
    broker = Broker(settings)
    app: Any = broker.app
    app.fetchyard_settings, app.fetchyard_broker = settings, broker
    app.conf.update(
        # Forking after torch has run can hang.
        worker_pool="threads",
        worker_concurrency=pool_size(settings),
        # A limit would put a waiting caller's task behind bulk ones. Claims set the limits instead.
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=broker.shared,
        worker_send_task_events=broker.shared,
    )
    if not broker.shared:
        app.conf.broker_transport = "fetchyard_worker.runtime.memory_transport:MemoryTransport"
    for kind in KINDS:
        app.task(_run_job, name=task_name(kind), bind=True, shared=False, throws=(JobFailedError,))
    app.task(_work_lane, name="fetchyard.work_lane", shared=False, send_events=False)
    app.steps["worker"].add(WorkerStep)
    app.steps["consumer"].add(ConsumerStep)
    app.set_default()
    return broker.app


def _run_job(task: "Task[Any, Any]", job_id: str, lane: str) -> dict[str, int]:
    app: Any = task.app
    worker: RunningWorker = app.fetchyard_worker
    return worker.run_task(job_id, Lane(lane))


def _work_lane(lane: str) -> None:
    """Earlier releases sent this, and a broker may still hold some. The sweeper finds the steps that they meant."""


class WorkerStep(bootsteps.StartStopStep):
    """Starts and stops our worker with Celery's. A supervisor's child passes `database`, `claimant` and `core`."""

    requires = ("celery.worker.components:Pool",)

    def __init__(
        self,
        parent: Any,
        database: Database | None = None,
        claimant: Claimant | None = None,
        core: int | None = None,
        **_: Any,
    ) -> None:
        app, roles = parent.app, _roles_of(parent.app)
        claimant = claimant or Claimant(new_worker_id(roles), None)
        # Celery's default name is the same for every worker on a host, and monitors would take them for one.
        if parent.hostname.startswith("celery@"):
            parent.hostname = claimant.id
        try:
            if database is None:  # Else the supervisor has checked.
                check_broker(app.fetchyard_settings)
            database = database or open_database(app.fetchyard_settings)
            self._worker = RunningWorker(database, app.fetchyard_broker, claimant, roles, parent.concurrency, core)
        except FetchyardError as error:
            sys.exit(error.message)
        app.fetchyard_worker = self._worker
        app.amqp.queues.select_add(Queue(self._worker.queue, routing_key=self._worker.queue, auto_delete=True))
        # Workers learn of each other from the database. Only monitors need Celery's heartbeats.
        parent.options.update(without_gossip=True, without_mingle=True)
        if not app.fetchyard_broker.shared:
            parent.options.update(without_heartbeat=True)
        signals.worker_shutting_down.connect(self._on_signal)
        signals.worker_shutdown.connect(self._on_stopped)

    def start(self, parent: Any) -> None:
        self._worker.start()
        # Celery would advise, at each lost connection, on a setting that we have chosen.
        warnings.filterwarnings("ignore", "(?s).*worker_cancel_long_running_tasks_on_connection_loss")
        if hub := getattr(parent, "hub", None):
            # What a task's thread leaves for the event loop, such as its events, waits for the loop's next turn.
            hub.call_repeatedly(_LOOP_TURN_SECONDS, lambda: None)
        # Each page makes thousands of short-lived objects, and the usual threshold would scan them many times over.
        gc.freeze()
        gc.set_threshold(30_000, 10, 10)

    def close(self, parent: Any) -> None:
        self._worker.leave(parent.exitcode or 0)

    def _on_signal(self, **_: Any) -> None:
        self._worker.leave()

    def _on_stopped(self, **_: Any) -> None:
        self._worker.celery_stopped.set()


class ConsumerStep(bootsteps.StartStopStep):
    """A worker sends itself tasks only while it can receive them."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, parent: Any) -> None:
        parent.app.fetchyard_worker.consuming = True

    def stop(self, parent: Any) -> None:
        parent.app.fetchyard_worker.consuming = False

    def info(self, parent: Any) -> dict[str, Any]:  # type: ignore[override]
        """For `inspect stats`, in place of Celery's own entry, which shows the sentinels' password."""
        details = parent.connection.info() if parent.connection else {}
        return {"broker": filter_hidden_settings({**details, "alternates": []})}


def _roles_of(app: Any) -> list[str]:
    """The roles that `--queues` has left. A worker takes all the lanes of each."""
    chosen = set(app.amqp.queues.consume_from)
    known = [queue_name(lane) for lane in Lane]
    if not chosen or not chosen.issubset(known):
        sys.exit(f"Give --queues only some of these: {', '.join(known)}.")
    roles = [role for role, lanes in ROLES.items() if any(queue_name(lane) in chosen for lane in lanes)]
    app.amqp.queues.select([queue_name(lane) for role in roles for lane in ROLES[role]])
    return roles


@signals.celeryd_init.connect
def _log_without_secrets(instance: Any, **_: Any) -> None:
    def configure(loglevel: int, logfile: str | None, **_: Any) -> None:
        logs.configure(instance.app.fetchyard_settings, logfile)
        # At DEBUG, Celery and kombu quote whole messages and connections.
        logging.getLogger("celery").setLevel(max(loglevel, logging.INFO))

    signals.setup_logging.connect(configure, weak=False)
