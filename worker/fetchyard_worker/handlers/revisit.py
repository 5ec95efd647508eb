"""Last of all, ask for the earlier crawls' pages that nothing links to now. Only a 404 proves a removal."""

from fetchyard.store.crawl import changes
from fetchyard.work import Done, Effects, Outcome, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.crawling.discovery import Finder

_AT_ONCE = 2000


def run(step: Step, context: Context) -> Outcome:
    crawls, turn = step.job.context.get("earlier", ()), step.payload.get("turn", 1)
    if turn > len(crawls) or step.job.context.get("capped"):
        return Done()
    with context.database.read() as connection:
        unseen, after = changes.unseen_pages(
            connection, step.job.id, crawls[:turn], step.payload.get("after", 0), _AT_ONCE
        )
    finder = Finder(step, context, step.job.context["scope"])
    limit = finder.scope.max_depth
    finder.add_pages(unseen, depth=1 if limit is None else limit, revisit=True)
    onward = {"turn": turn, "after": after} if after else {"turn": turn + 1}
    return Snooze(payload=onward, effects=Effects(discovery=finder.found))
