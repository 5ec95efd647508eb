"""The metrics of all workers: totals that each process adds to, and gauges that are read off the queue."""

from collections.abc import Mapping

import sqlalchemy as sa

from fetchyard.store.db.database import Connection, clock
from fetchyard.store.db.tables import HAS_PENDING, in_state, jobs, queues, steps
from fetchyard.store.engine import workers
from fetchyard.store.stats.metric_tables import metric_totals
from fetchyard.telemetry import catalog
from fetchyard.telemetry.catalog import Labels, Metric, Series

# As text, because SQLAlchemy compiles an upsert anew on each use.
_ADD = sa.text(
    "INSERT INTO metric_totals (name, labels, part, value) VALUES (:name, :labels, :part, :value)"
    " ON CONFLICT (name, labels, part) DO UPDATE SET value = metric_totals.value + excluded.value"
)


def add(connection: Connection, amounts: Mapping[Series, float]) -> None:
    """Rows go in key order, so that two processes never wait for each other in a circle."""
    rows = [
        {"name": name, "labels": " ".join(labels), "part": part, "value": value}
        for (name, labels, part), value in sorted(amounts.items())
    ]
    connection.execute(_ADD, rows)


def totals(connection: Connection) -> dict[Series, float]:
    rows = connection.execute(sa.select(metric_totals))
    return {(name, tuple(labels.split(" ")), part): value for name, labels, part, value in rows}


def gauges(connection: Connection) -> dict[Metric, dict[Labels, float]]:
    """Steps and jobs are read through partial indexes, so those that have ended cost nothing."""
    now = clock(connection)

    def count(*labels: sa.Column[str], where: sa.ColumnElement[bool]) -> dict[Labels, float]:
        rows = connection.execute(sa.select(*labels, sa.func.count()).where(where).group_by(*labels))
        return {tuple(row[:-1]): float(row[-1]) for row in rows}

    roles = [role for worker in workers.alive(connection) for role in worker.roles]
    depth = count(steps.c.lane, where=in_state("queued"))
    due = connection.execute(sa.select(queues.c.lane, sa.func.min(queues.c.due_at)).group_by(queues.c.lane))
    found: dict[Metric, dict[Labels, float]] = {
        catalog.QUEUE_DEPTH: depth,
        # A queue's row outlives its last step for a moment.
        catalog.QUEUE_AGE: {(lane,): max(0, now - since) for lane, since in due if (lane,) in depth},
        catalog.STEPS_RUNNING: count(steps.c.lane, where=in_state("running")),
        catalog.JOBS_UNFINISHED: count(jobs.c.kind, jobs.c.state, where=HAS_PENDING & jobs.c.finished_at.is_(None)),
        catalog.WORKERS: {(role,): roles.count(role) for role in roles},
    }
    return {metric: metric.zeros() | values for metric, values in found.items()}
