"""What Fetchyard has learned about hosts over the last 30 days."""

from datetime import datetime

from pydantic import Field

from fetchyard.results import Model

WINDOW_DAYS = 30


class TierStats(Model):
    attempts: int = 0
    """`ok` and `fail` together."""
    ok: int = 0
    fail: int = 0
    success_rate: float | None = None
    mean_seconds: float | None = None
    excused: int = 0
    """Further tries that do not count, such as a 404, an outage of the host or a fast path's miss."""
    last_attempt_at: datetime | None = None


class DomainStats(Model):
    host: str
    tiers: dict[str, TierStats] = Field(default_factory=dict)
    robots_txt: bool | None = None
    """Whether the host had the file when last asked. None if it was not asked."""
    llms_txt: bool | None = None
    search_appearances: int = 0
    last_seen_at: datetime
    window_days: int = WINDOW_DAYS


class DomainTotals(Model):
    hosts: int = 0
    tiers: dict[str, TierStats] = Field(default_factory=dict)
    search_appearances: int = 0
    window_days: int = WINDOW_DAYS
