"""A container's health check: `healthcheck.py api PORT` or `healthcheck.py worker`."""

import socket
import sys
from http.client import HTTPConnection


def check_api(port: str) -> str | None:
    connection = HTTPConnection("127.0.0.1", int(port), timeout=8)
    try:
        connection.request("GET", "/health")
        reply = connection.getresponse()
    except OSError as error:
        return f"The server does not answer: {error}"
    return None if reply.status == 200 else reply.read().decode()


def check_worker() -> str | None:
    """Healthy means that this container's own processes have told the database lately that they are alive."""
    from fetchyard import Client, FetchyardError

    try:
        with Client() as client:
            roles = {worker.role for worker in client.workers() if worker.id.endswith(f"@{socket.gethostname()}")}
    except FetchyardError as error:
        return error.message
    missing = {"fetch", "research"} - roles
    return f"No {' or '.join(sorted(missing))} worker is alive here." if missing else None


if __name__ == "__main__":
    sys.exit(check_api(sys.argv[2]) if sys.argv[1] == "api" else check_worker())
