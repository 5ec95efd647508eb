"""Last of all, ask for the earlier crawls' pages that nothing links to now. Only a 404 proves a removal."""

from fetchyard.kinds.crawl import CrawlContext
from fetchyard.store.crawl import changes
from fetchyard.work import Done, Effects, Outcome, Payload, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.crawling.discovery import Finder

_AT_ONCE = 2000


class _Place(Payload):
    turn: int = 1
    """Which of the earlier crawls is being read, counted from 1."""
    after: int = 0
    """The id of its last step that has been read."""


def run(step: Step, context: Context) -> Outcome:
    crawl, place = CrawlContext.model_validate(step.job.context), _Place.model_validate(step.payload)
    if place.turn > len(crawl.earlier) or crawl.capped:
        return Done()
    with context.database.read() as connection:
        unseen, after = changes.unseen_pages(
            connection, step.job.id, crawl.earlier[: place.turn], place.after, _AT_ONCE
        )
    finder = Finder(step, context, crawl.scope)
    limit = finder.scope.max_depth
    finder.add_pages(unseen, depth=1 if limit is None else limit, revisit=True)
    onward = _Place(turn=place.turn, after=after) if after else _Place(turn=place.turn + 1)
    return Snooze(payload=onward, effects=Effects(discovery=finder.found))
