"""One handler for each kind of step: a module with `run(step, context) -> Outcome`."""

from collections.abc import Callable
from importlib import import_module

from fetchyard.work import Outcome, Step
from fetchyard_worker.context import Context

_BY_ROLE = {
    "fetch": ("fetch", "crawl", "url_list", "revisit", "child_crawl", "webhook"),
    "research": ("search", "summarize"),
}


def named(name: str) -> Callable[[Step, Context], Outcome]:
    run: Callable[[Step, Context], Outcome] = import_module(f"{__name__}.{name}").run
    return run


def load(role: str) -> None:
    """Import a role's handlers now, so that the first job does not wait for it."""
    for name in _BY_ROLE[role]:
        named(name)
