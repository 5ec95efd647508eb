"""`fetchyard prune`, `fetchyard cache` and `fetchyard db`."""

from datetime import timedelta
from typing import Annotated, Literal

import typer

from fetchyard_cli.running import connect
from fetchyard_cli.terminal import count, show

cache = typer.Typer(help="Make cached searches and pages stale.", no_args_is_help=True)
db = typer.Typer(help="Upgrade the database.", no_args_is_help=True)


def prune(
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, max=36_500, help="Keep jobs that ended since.")
    ] = 30,
) -> None:
    """Delete old jobs, and the pages that no kept job holds or cites."""
    with connect() as client:
        pruned = client.prune(timedelta(days=older_than))
    show(f"Deleted {count(pruned.jobs, 'job')} and {count(pruned.snapshots, 'snapshot')}.")


@cache.command()
def clear(target: Annotated[Literal["search", "fetch", "crawl", "all"], typer.Argument()] = "all") -> None:
    """Have the next request ask again. No job's result is removed."""
    with connect() as client:
        show(f"Cache entries made stale: {client.clear_cache(target):,}.")


@db.command()
def upgrade() -> None:
    """Bring the database's schema up to this version's."""
    from fetchyard_migrations import revisions

    connect().close()
    show(f"The database is up to date, at revision {revisions()[-1]}.")
