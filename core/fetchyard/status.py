"""What the service says of itself: its workers, their capabilities, and its health."""

from datetime import datetime
from typing import Literal

from fetchyard.results import Model


class Capability(Model):
    name: str
    state: Literal["on", "unverified", "off"]
    detail: str = ""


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
