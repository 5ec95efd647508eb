"""Empty deployments of either kind, with every durability setting on."""

import contextlib
import tempfile

import psutil

from tests.support.brokers import RabbitMQ
from tests.support.deployment import Deployment
from tests.support.servers import Postgres, Redis

KINDS = ("embedded", "servers")
BROKERS = {"redis": Redis, "rabbitmq": RabbitMQ}


@contextlib.contextmanager
def deployed(kind, broker="redis", **variables):
    with contextlib.ExitStack() as stack:
        postgres = server = None
        if kind == "servers":
            postgres = stack.enter_context(contextlib.closing(Postgres(fsync=True)))
            server = stack.enter_context(contextlib.closing(BROKERS[broker]()))
            url = server.new_url() if broker == "rabbitmq" else server.url
            variables |= {"FETCHYARD_DATABASE_URL": postgres.new_database(), "FETCHYARD_BROKER_URL": url}
        deployment = stack.enter_context(Deployment(stack.enter_context(tempfile.TemporaryDirectory()), **variables))
        deployment.postgres, deployment.broker = postgres, server
        yield deployment


def worker_processes(deployment):
    """The live children of the supervisors that this deployment started."""
    alive = [psutil.Process(process.pid) for process in deployment.processes if process.poll() is None]
    return [child for supervisor in alive for child in supervisor.children()]
