"""Every metric, named once for both Prometheus and OpenTelemetry."""

import itertools
from dataclasses import dataclass
from typing import Literal, get_args

from fetchyard.kinds import JobKind
from fetchyard.work import Lane

Labels = tuple[str, ...]
Series = tuple[str, Labels, str]
"""A metric's name, its labels' values, and the part of a histogram."""

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0)
SUM = "sum"


@dataclass(frozen=True, eq=False)
class Metric:
    kind: Literal["counter", "gauge", "histogram"]
    name: str
    help: str
    labels: dict[str, Labels]
    """Each label, with its values where those are known beforehand."""

    def zeros(self) -> dict[Labels, float]:
        """A series that starts at zero lets `rate` see its first event, and an alert see an empty queue."""
        return dict.fromkeys(itertools.product(*self.labels.values()), 0)


_KIND, _LANE = {"kind": get_args(JobKind)}, {"lane": tuple(lane.value for lane in Lane)}

QUEUE_DEPTH = Metric("gauge", "queue_depth", "Steps that wait for a worker.", _LANE)
QUEUE_AGE = Metric("gauge", "queue_age_seconds", "The longest that a job's due steps have gone unserved.", _LANE)
STEPS_RUNNING = Metric("gauge", "steps_running", "Steps that a worker holds.", _LANE)
JOBS_UNFINISHED = Metric(
    "gauge", "jobs_unfinished", "Jobs that have not ended.", {**_KIND, "state": ("queued", "running")}
)
WORKERS = Metric("gauge", "workers", "Live worker processes.", {"role": ("fetch", "research")})
JOBS_SUBMITTED = Metric("counter", "jobs_submitted", "Jobs that callers submitted.", _KIND)
JOBS_FINISHED = Metric(
    "counter", "jobs_finished", "Jobs that ended.", {**_KIND, "state": ("succeeded", "failed", "cancelled")}
)
STEPS = Metric("counter", "steps", "Runs of a step, by how they ended.", {"handler": (), "outcome": ()})
FAILURES = Metric("counter", "failures", "Steps that failed for good, by error code.", {"code": ()})
TIER_ATTEMPTS = Metric("counter", "tier_attempts", "Tries of a tier at a page.", {"tier": (), "outcome": ()})
CACHE = Metric(
    "counter",
    "cache_requests",
    "Pages and web searches, by whether the store answered them.",
    {"cache": ("page", "search"), "result": ("hit", "miss")},
)
JOB_WAIT = Metric("histogram", "job_wait_seconds", "From a job's submission to its first step.", _KIND)
JOB_DURATION = Metric("histogram", "job_duration_seconds", "From a job's submission to its end.", _KIND)
STEP_DURATION = Metric("histogram", "step_duration_seconds", "One run of a step.", {"handler": ()})
TIER_DURATION = Metric("histogram", "tier_duration_seconds", "One try of a tier at a page.", {"tier": ()})

METRICS = [value for value in list(vars().values()) if isinstance(value, Metric)]
