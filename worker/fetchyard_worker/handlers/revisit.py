"""Last of all, ask for the previous crawl's pages that nothing links to now. Only a 404 proves a removal."""

from fetchyard.store import frontier
from fetchyard.work import Done, Effects, Outcome, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.crawling.discovery import Finder

_AT_ONCE = 2000


def run(step: Step, context: Context) -> Outcome:
    previous = step.job.context.get("previous")
    if not previous or step.job.context.get("capped"):
        return Done()
    with context.database.read() as connection:
        unseen = frontier.unseen_pages(connection, step.job.id, previous, step.payload.get("after", 0), _AT_ONCE)
    if not unseen:
        return Done()
    finder = Finder(step, context, step.job.context["scope"])
    limit = finder.scope.max_depth
    finder.add_pages((url for _, url in unseen), depth=1 if limit is None else limit, revisit=True)
    return Snooze(payload={"after": unseen[-1][0]}, effects=Effects(discovery=finder.found))
