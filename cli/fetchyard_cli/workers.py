"""`fetchyard worker` and `fetchyard stop`."""

import signal
import threading
from typing import Annotated

import typer

from fetchyard_cli.running import connect
from fetchyard_cli.terminal import show


def worker(
    processes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Fetch workers.  [default: one a core]")
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="ROLE", help="Take only this work: fetch or research.  [default: both]"),
    ] = None,
) -> None:
    """Run workers for any job, until stopped."""
    from fetchyard import logs
    from fetchyard.broker_check import check_broker
    from fetchyard.failures import invalid
    from fetchyard.roles import ROLES
    from fetchyard_worker.runtime.supervisor import supervise

    roles = list(dict.fromkeys(role or ROLES))
    if unknown := [name for name in roles if name not in ROLES]:
        raise invalid(f"There is no role {unknown[0][:80]!r}. Give --role {' or --role '.join(ROLES)}.")
    stop = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stop.set())
    with connect() as client:  # A database that cannot be used fails here, in one line.
        settings = client.settings.model_copy(update={"worker_processes": processes} if processes else {})
    logs.configure(settings)
    check_broker(settings)
    supervise(settings, stop.is_set, roles=roles)


def stop() -> None:
    """Stop the workers that were started on demand. Their jobs go on when someone waits for them."""
    from fetchyard.client import on_demand
    from fetchyard.settings import load_settings

    show("Stopped the workers." if on_demand.stop_all(load_settings()) else "No on-demand workers were running.")
