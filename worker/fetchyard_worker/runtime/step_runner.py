"""Runs one step to an outcome, whatever goes wrong. A step that may be killing workers gets a process of its own."""

import logging
import os
import pickle
import sys
import threading

from fetchyard import logs
from fetchyard.failures import FetchyardError
from fetchyard.settings import load_from_parent
from fetchyard.store.db.database import OUTAGES
from fetchyard.store.db.schema import open_database
from fetchyard.work import Fail, Outcome, Retry, Snooze, Step
from fetchyard_worker import handlers
from fetchyard_worker.context import Context
from fetchyard_worker.cores import unpin_child
from fetchyard_worker.runtime.supervisor import spawn, take_stdout

_SUSPECT_AFTER_LOSSES = 2
# Only the death of its own process convicts a step. This bound is for one that takes the machine down with it.
_GIVE_UP_AFTER_LOSSES = 12
_alone = threading.Semaphore(2)
_log = logging.getLogger("fetchyard_worker.runtime.step_runner")


def run(step: Step, context: Context) -> Outcome:
    try:
        if step.losses >= _GIVE_UP_AFTER_LOSSES:
            return _lost(step, "was lost with its worker")
        if step.losses >= _SUSPECT_AFTER_LOSSES:
            return _run_alone(step, context)
    except Exception as error:
        return Retry(our_fault(step, error))
    return _run_here(step, context)


def our_fault(step: Step, error: Exception) -> FetchyardError:
    _log.error("A %s step of job %s met an unexpected error", step.handler, step.job.id, exc_info=error)
    message = f"Fetchyard met an unexpected {type(error).__name__}. The workers' log has the details; please report it."
    return FetchyardError("internal_error", message, blame="us")


def _run_here(step: Step, context: Context) -> Outcome:
    try:
        with context.of(step.job) as its_context:
            outcome = handlers.named(step.handler)(step, its_context)
        if its_context.warning:
            outcome.effects.job_warnings.append(its_context.warning)
        return outcome
    except FetchyardError as error:
        if error.code in OUTAGES:
            return Snooze(seconds=1)
        return Retry(error) if error.transient else Fail(error)
    except Exception as error:
        return Retry(our_fault(step, error))


def _run_alone(step: Step, context: Context) -> Outcome:
    if not _alone.acquire(timeout=10):
        return Snooze(seconds=1)
    try:
        with spawn(__name__, context.settings) as child:
            assert child.stdin and child.stdout
            deadline = threading.Timer(context.settings.step_deadline_seconds, child.kill)
            deadline.start()
            pickle.dump((step, context.on_demand), child.stdin)
            child.stdin.flush()
            reply = child.stdout.read()
            deadline.cancel()
            status = child.wait()
    finally:
        _alone.release()
    if status:
        return _lost(step, "ended its process, or ran past FETCHYARD_STEP_DEADLINE_SECONDS,")
    outcome: Outcome = pickle.loads(reply)
    return outcome


def _lost(step: Step, what: str) -> Fail:
    message = (
        f"This step {what} on {step.losses + 1} tries. See the workers' log, and their memory; then retry the job."
    )
    return Fail(FetchyardError("worker_lost", message, blame="us"))


def _serve_one_step() -> None:
    unpin_child()
    pipe = take_stdout()
    settings = load_from_parent(sys.stdin.buffer.readline())
    step, on_demand = pickle.load(sys.stdin.buffer)

    def leave_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    logs.configure(settings)
    logs.current_job.set(step.job)
    try:
        context = Context(settings, open_database(settings), on_demand=on_demand)
    except FetchyardError:
        outcome: Outcome = Snooze(seconds=1)
    else:
        outcome = _run_here(step, context)
        context.close()
    pickle.dump(outcome, pipe)
    pipe.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve_one_step()
