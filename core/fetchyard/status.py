"""What the service says of itself: its workers, their capabilities, and its health."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from fetchyard.failures import FetchyardError
from fetchyard.results import Model


class Capability(Model):
    name: str
    state: Literal["on", "unverified", "failing", "off"]
    """`unverified` is set up, and has not been tried. `failing` is set up, and does not work."""
    detail: str = ""


def verify(part: Capability, check: Callable[[], str | None]) -> Capability:
    """Try a part that is set up. `check` may say what it found, and raises FetchyardError if the part fails."""
    if part.state in ("off", "failing"):
        return part
    try:
        return Capability(name=part.name, state="on", detail=check() or part.detail)
    except FetchyardError as error:
        return Capability(name=part.name, state="failing", detail=error.message)


class Worker(Model):
    id: str
    role: str
    """`fetch`, `research`, or `fetch+research`."""
    roles: list[str] = []
    on_demand: bool
    started_at: datetime
    seen_at: datetime
    capabilities: list[Capability]


class Health(Model):
    status: Literal["ok", "degraded", "down"]
    database: Literal["ok", "unreachable"]
    broker: Literal["ok", "unreachable"]
    workers: int
    missing_roles: list[str] = []
    """The roles that jobs wait for and that no live worker has."""
    indexing: int = 0
    """How many passages still wait to be indexed by meaning; 0 if none will be."""
