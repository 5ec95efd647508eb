"""What a step's outcome means for its host: when it may be asked again, and when to stop asking.

A host gets one strike for each round of requests that it fails, however many were in flight, and loses them all with
its next answer.
"""

import sqlalchemy as sa

from fetchyard.settings import Settings
from fetchyard.store.db.database import Connection
from fetchyard.store.db.tables import hosts
from fetchyard.store.stats import domains
from fetchyard.work import Effects, Step

# With the default back-off, these pauses ride out an outage of ten minutes.
OUTAGE_STRIKES = range(3, 27)
_LONGEST_PAUSE_IN_BACK_OFFS = 30
_REFUSALS_BEFORE_GIVING_UP = 10
_SHORTEST_BAR_SECONDS = 10


def pace(connection: Connection, step: Step, effects: Effects, now: float, settings: Settings) -> None:
    def update(*conditions: sa.ColumnElement[bool], **values: float) -> None:
        connection.execute(hosts.update().where(hosts.c.host == step.host, *conditions).values(**values))

    pause, strikes = effects.host_pause or 0, step.host_strikes + 1
    if effects.host_reply == "answer" and step.host_strikes:
        update(strikes=0, barred_until=0)
    elif effects.host_reply in ("outage", "refusal"):
        update(hosts.c.strikes == step.host_strikes, strikes=strikes)
    if effects.host_reply == "outage" and strikes in OUTAGE_STRIKES and _has_worked(connection, step.host):
        pause = settings.retry_seconds * min(2 ** (strikes - OUTAGE_STRIKES.start), _LONGEST_PAUSE_IN_BACK_OFFS)
    if effects.host_reply == "refusal" and strikes >= _REFUSALS_BEFORE_GIVING_UP:
        update(barred_until=now + max(pause, _SHORTEST_BAR_SECONDS))
    if pause:
        update(hosts.c.paused_until < now + pause, paused_until=now + pause)
    if effects.crawl_delay is not None:
        update(crawl_delay=effects.crawl_delay)
    if effects.host_unused and step.host_delay:
        update(hosts.c.claimed_at == step.claimed_at, next_at=now)


def _has_worked(connection: Connection, host: str) -> bool:
    """A host that never has is dead rather than down, and a list of URLs must not wait for it."""
    stats = domains.read(connection, host, all_ports=False)
    return bool(stats and any(tier.ok for tier in stats.tiers.values()))
