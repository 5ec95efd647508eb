"""Empty deployments of either kind, with every durability setting on."""

import contextlib
import tempfile

import psutil

from tests.support.deployment import Deployment
from tests.support.servers import Postgres, Redis

KINDS = ("embedded", "servers")


@contextlib.contextmanager
def deployed(kind, **variables):
    with contextlib.ExitStack() as stack:
        postgres = redis = None
        if kind == "servers":
            postgres = stack.enter_context(contextlib.closing(Postgres(fsync=True)))
            redis = stack.enter_context(contextlib.closing(Redis()))
            variables |= {"FETCHYARD_DATABASE_URL": postgres.new_database(), "FETCHYARD_BROKER_URL": redis.url}
        deployment = stack.enter_context(Deployment(stack.enter_context(tempfile.TemporaryDirectory()), **variables))
        deployment.postgres, deployment.redis = postgres, redis
        yield deployment


def worker_processes(deployment):
    """The live children of the supervisors that this deployment started."""
    alive = [psutil.Process(process.pid) for process in deployment.processes if process.poll() is None]
    return [child for supervisor in alive for child in supervisor.children()]
