"""Read a large crawl's pages for its report, so that the transaction which ends it need not."""

from fetchyard.store.crawl import report
from fetchyard.work import Done, Effects, Outcome, Snooze, Step
from fetchyard_worker.context import Context


def run(step: Step, context: Context) -> Outcome:
    with context.database.read() as connection:
        if surplus := report.find_surplus(connection, step.job.id):
            return Snooze(effects=Effects(discovery=surplus))
        return Done(effects=Effects(discovery=report.tally(connection, step.job.id)))
