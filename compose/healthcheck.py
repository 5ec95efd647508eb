"""A container's health check: `healthcheck.py api PORT`, `flower PORT` or `worker [ROLE...]`."""

import socket
import sys
from http.client import HTTPConnection

PATHS = {"api": "/health", "flower": "/healthcheck"}


def check_server(path: str, port: str) -> str | None:
    connection = HTTPConnection("127.0.0.1", int(port), timeout=8)
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
    except OSError as error:
        return f"The server does not answer: {error}"
    return None if reply.status == 200 else reply.read().decode()


def check_worker(roles: list[str]) -> str | None:
    """Healthy means that this container's own processes have told the database lately that they are alive."""
    from fetchyard import Client, FetchyardError

    try:
        with Client() as client:
            here = [worker for worker in client.workers() if worker.id.endswith(f"@{socket.gethostname()}")]
    except FetchyardError as error:
        return error.message
    missing = [role for role in roles if not any(role in worker.roles for worker in here)]
    return f"No {' or '.join(missing)} worker is alive here." if missing else None


if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    if part == "worker":
        sys.exit(check_worker(arguments or ["fetch", "research"]))
    sys.exit(check_server(PATHS[part], *arguments))
