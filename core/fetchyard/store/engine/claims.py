"""Leasing steps. The per-host limits are taken here, in the same transaction, so they hold across all workers."""

import math
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from fetchyard.store.db.bulk import among, each_text
from fetchyard.store.db.database import Clock, Connection, Database, Row, clock
from fetchyard.store.db.tables import HAS_PENDING, hosts, in_state, jobs, pages, queues, steps, workers
from fetchyard.work import LONGEST_INTERACTIVE_WAIT_SECONDS, JobFacts, Lane, Step, usual_delay

_SLOTS_THAT_SPARE_ONE = 8
_TRIES_FOR_A_CALLER = 5


@dataclass
class Claimant:
    id: str
    pool: str | None
    """On-demand workers take only the jobs of their own pool; the others take any."""
    peers: int = 1
    """Live workers of this role, itself included. They split each host's slots, so that every core gets work."""


_now: sa.BindParameter[float] = sa.bindparam("now", type_=sa.Double)
# Hidden from Postgres's planner, which would else plan each poll anew for the sake of a NULL.
_pool = sa.select(sa.bindparam("pool", type_=sa.Text)).scalar_subquery()


def _host_has_room(now: sa.ColumnElement[float], *, bulk: bool) -> sa.ColumnElement[bool]:
    on_host = sa.select(sa.func.count()).where(in_state("running"), steps.c.host == queues.c.host).correlate(queues)
    conditions = [on_host.scalar_subquery() < sa.bindparam("slots")]
    if bulk:
        waiting, its_job = queues.alias("waiting"), jobs.alias("its_job")
        somebody_waits = (
            sa.exists()
            .correlate(queues)
            .where(
                waiting.c.host == queues.c.host,
                waiting.c.lane == Lane.FETCH.value,
                waiting.c.due_at <= now,
                its_job.c.id == waiting.c.job_id,
                workers.c.alive_until > now,
                sa.or_(workers.c.pool.is_(None), workers.c.pool == its_job.c.pool),
            )
        )
        own = on_host.where(steps.c.worker == sa.bindparam("claimant")).scalar_subquery()
        conditions += [own < sa.bindparam("share"), ~somebody_waits]
    return sa.or_(queues.c.host == "", sa.and_(*conditions))


def _ready_queues(now: sa.ColumnElement[float], *, bulk: bool) -> sa.Select[*tuple[Any, ...]]:
    free = sa.and_(hosts.c.next_at <= now, hosts.c.paused_until <= now)
    # A step that would wait too long is claimed too, only to be told so.
    hopeless = [hosts.c.barred_until > now]
    if not bulk:
        hopeless += [
            column > now + LONGEST_INTERACTIVE_WAIT_SECONDS for column in (hosts.c.next_at, hosts.c.paused_until)
        ]
    return (
        sa.select(hosts)
        .join_from(queues, hosts, hosts.c.host == queues.c.host)
        .where(queues.c.lane == sa.bindparam("lane"), queues.c.due_at <= now)
        .where(sa.or_(free, *hopeless), _host_has_room(now, bulk=bulk))
    )


def _ready_jobs(*, bulk: bool) -> sa.Select[*tuple[Any, ...]]:
    columns = [
        jobs.c[name] for name in ("id", "kind", "spec", "context", "private_hosts", "created_at", "trace", "state")
    ]
    has_work = _ready_queues(Clock(), bulk=bulk).where(queues.c.job_id == jobs.c.id).correlate(jobs)
    return (
        sa.select(*columns)
        .where(HAS_PENDING, sa.or_(_pool.is_(None), jobs.c.pool == _pool))
        .where(has_work.with_only_columns(queues.c.host).limit(1).scalar_subquery().is_not(None))
        # Chance shares the bulk lanes evenly between jobs, whatever their size.
        .order_by(sa.func.random() if bulk else jobs.c.created_at)
        .limit(sa.bindparam("most"))
    )


_JOBS = {bulk: _ready_jobs(bulk=bulk) for bulk in (False, True)}
_QUEUES = {
    bulk: _ready_queues(_now, bulk=bulk)
    .where(queues.c.job_id == sa.bindparam("job"))
    .order_by(queues.c.due_at)
    .limit(sa.bindparam("most"))
    .with_for_update(skip_locked=True)
    for bulk in (False, True)
}
_RUNNING = sa.select(steps.c.host, steps.c.worker, steps.c.resource).where(in_state("running"))
_IN_QUEUE = (
    in_state("queued"),
    steps.c.job_id == sa.bindparam("job"),
    steps.c.lane == sa.bindparam("lane"),
    steps.c.host == sa.bindparam("name"),
)
_STORED_AT = sa.select(pages.c.checked_at).where(pages.c.key == steps.c.resource).scalar_subquery()
_NEXT_STEPS = (
    sa.select(*(steps.c[name] for name in ("id", "key", "handler", "payload", "saved", "resource", "is_item")))
    .add_columns(steps.c.priority, steps.c.attempts, steps.c.losses, _STORED_AT.label("stored_at"))
    .where(*_IN_QUEUE, steps.c.run_at <= _now)
    .order_by(steps.c.priority, steps.c.id)
    .limit(sa.bindparam("most"))
)
_NEXT_DUE = sa.select(sa.func.min(steps.c.run_at)).where(*_IN_QUEUE, steps.c.run_at > _now)
_THE_QUEUE = (
    queues.c.job_id == sa.bindparam("job"),
    queues.c.lane == sa.bindparam("in_lane"),
    queues.c.host == sa.bindparam("name"),
)
_MOVE_QUEUE, _DROP_QUEUE = queues.update().where(*_THE_QUEUE), queues.delete().where(*_THE_QUEUE)
_LEASE = steps.update().where(among(steps.c.id))
_PACE_HOST = hosts.update().where(hosts.c.host == sa.bindparam("name"))
_CONTEXT = sa.select(jobs.c.context).where(jobs.c.id == sa.bindparam("job"))
_UNLOCKED_JOB = sa.select(jobs.c.id).where(jobs.c.id == sa.bindparam("job"), jobs.c.state == "queued")
_START_JOB = jobs.update().where(jobs.c.id.in_(_UNLOCKED_JOB.with_for_update(key_share=True, skip_locked=True)))
_ITS_POOL = sa.select(jobs.c.pool).where(jobs.c.id == queues.c.job_id).scalar_subquery()
_LANE = each_text().c.value
_DUE = sa.select(queues.c.due_at).where(queues.c.lane == _LANE, queues.c.due_at <= Clock())
_LANES_DUE = sa.select(_LANE).where(
    _DUE.where(sa.or_(_pool.is_(None), _pool == _ITS_POOL)).limit(1).scalar_subquery().is_not(None)
)


def lanes_with_due_steps(connection: Connection, lanes: Iterable[Lane], pool: str | None) -> list[Lane]:
    return [Lane(name) for name in connection.scalars(_LANES_DUE, {"among": lanes, "pool": pool})]


def claim(database: Database, claimant: Claimant, lane: Lane, most: int) -> list[Step]:
    """Lease up to `most` steps, spread over the jobs and hosts that are ready."""
    slots = database.settings.host_concurrency
    # Many slots are freed together, a commit apart, so one is kept for a caller who waits.
    slots -= lane.bulk and slots >= _SLOTS_THAT_SPARE_ONE
    limits = {
        "lane": lane.value,
        "slots": slots,
        "share": math.ceil(slots / claimant.peers) if lane.bulk else slots,
        "claimant": claimant.id,
    }
    ready: Sequence[Row]

    def take(connection: Connection) -> list[Step]:
        return _Claim(database, connection, lane, limits).take(ready, most)

    for tries_before in range(1 if lane.bulk else _TRIES_FOR_A_CALLER):
        if tries_before:
            time.sleep(0.002)  # Another claim had the host's row locked.
        # Looking first keeps a worker that polls in vain off SQLite's write lock.
        with database.read() as connection:
            ready = connection.execute(_JOBS[lane.bulk], {**limits, "pool": claimant.pool, "most": most}).all()
        if not ready:
            break
        # A claim that a power cut undoes is simply made again, under a new token.
        if taken := database.transact(take, durable=False):
            return taken
    return []


class _Claim:
    def __init__(self, database: Database, connection: Connection, lane: Lane, limits: dict[str, Any]) -> None:
        self.settings, self.connection, self.lane, self.limits = database.settings, connection, lane, limits
        self.now, self.token = clock(connection), secrets.token_hex(8)

    def take(self, ready_jobs: Sequence[Row], most: int) -> list[Step]:
        taken: list[Step] = []
        for position, row in enumerate(ready_jobs):
            share = math.ceil((most - len(taken)) / (len(ready_jobs) - position))
            job = JobFacts(row.id, row.kind, row.spec, row.context, tuple(row.private_hosts), row.created_at, row.trace)
            leased = self._from_job(job, share) if share else []
            if leased and row.kind == "crawl" and "scope" not in row.context:
                # The start page may have committed since the look, and then these are its links.
                job.context.update(self.connection.execute(_CONTEXT, {"job": row.id}).scalar_one())
            if leased and row.state == "queued":
                self.connection.execute(_START_JOB, {"job": row.id, "state": "running", "started_at": self.now})
            taken += leased
        return taken

    def _from_job(self, job: JobFacts, most: int) -> list[Step]:
        wanted = {**self.limits, "now": self.now, "job": job.id, "most": most}
        ready = self.connection.execute(_QUEUES[self.lane.bulk], wanted).all()
        if not ready:
            return []
        # Counted again now that the hosts are locked: another claim may have committed in between.
        running = self.connection.execute(_RUNNING).all()
        by_all = Counter(row.host for row in running)
        by_us = Counter(row.host for row in running if row.worker == self.limits["claimant"])
        busy = {row.resource for row in running if row.resource}
        taken: list[Step] = []
        for position, host in enumerate(ready):
            room = math.ceil((most - len(taken)) / (len(ready) - position))
            if name := host.host:
                free = min(self.limits["slots"] - by_all[name], self.limits["share"] - by_us[name])
                room = min(room, free, 1 if self._delay(host) else room)
            if room > 0:
                taken += self._from_queue(job, host, room, busy)
        if taken:
            lease = {
                "worker": self.limits["claimant"],
                "token": self.token,
                "lease_until": self.now + self.settings.lease_seconds,
            }
            self.connection.execute(_LEASE, {"among": [step.id for step in taken], "state": "running", **lease})
        return taken

    def _wait(self, host: Row) -> float:
        return float(max(host.next_at, host.paused_until, host.barred_until, self.now) - self.now)

    def _delay(self, host: Row) -> float:
        asks = host.host and not self._wait(host)
        return float(max(host.crawl_delay, usual_delay(self.settings, host.host))) if asks else 0

    def _from_queue(self, job: JobFacts, host: Row, most: int, busy: set[str]) -> list[Step]:
        queue, delay = {"job": job.id, "name": host.host}, self._delay(host)
        in_lane = {**queue, "lane": self.lane.value, "now": self.now}
        rows = self.connection.execute(_NEXT_STEPS, {**in_lane, "most": most + 1}).all()
        taken: list[Step] = []
        for row in rows:
            if len(taken) < most and row.resource not in busy:
                busy.update([row.resource] if row.resource else [])
                taken.append(self._step(row, job, host))
        if taken and delay:
            self.connection.execute(
                _PACE_HOST, {"name": host.host, "claimed_at": self.now, "next_at": self.now + delay}
            )
        # The host goes to the back of the line, and stays out of it a moment if its steps wait for their twins.
        more_are_due = len(rows) > len(taken)
        due_at = self.now + (0 if taken else 0.02) if more_are_due else self.connection.scalar(_NEXT_DUE, in_lane)
        if due_at is None:
            self.connection.execute(_DROP_QUEUE, {**queue, "in_lane": self.lane.value})
        else:
            self.connection.execute(_MOVE_QUEUE, {**queue, "in_lane": self.lane.value, "due_at": due_at})
        return taken

    def _step(self, row: Row, job: JobFacts, host: Row) -> Step:
        return Step(
            id=row.id,
            token=self.token,
            job=job,
            key=row.key,
            handler=row.handler,
            lane=self.lane,
            payload=row.payload if row.saved is None else row.saved,
            host=host.host,
            host_delay=self._delay(host),
            host_strikes=host.strikes,
            host_wait=self._wait(host),
            claimed_at=self.now,
            is_item=row.is_item,
            priority=row.priority,
            attempts=row.attempts,
            losses=row.losses,
            page_is_new=row.stored_at is None,
        )
