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
) -> None:
    """Run workers for any job, until stopped."""
    from fetchyard import logs
    from fetchyard_worker.runtime.supervisor import supervise

    stop = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stop.set())
    with connect() as client:  # A database that cannot be used fails here, in one line.
        settings = client.settings.model_copy(update={"worker_processes": processes} if processes else {})
    logs.configure(settings)
    supervise(settings, stop.is_set)


def stop() -> None:
    """Stop the workers that were started on demand. Their jobs go on when someone waits for them."""
    from fetchyard.client import on_demand
    from fetchyard.settings import load_settings

    show("Stopped the workers." if on_demand.stop_all(load_settings()) else "No on-demand workers were running.")
