"""Checks of the client's plain arguments."""

from typing import get_args

from fetchyard.failures import invalid

_LONGEST_LISTING = 1000


def checked_limit(limit: int) -> int:
    if not 1 <= limit <= _LONGEST_LISTING:
        raise invalid(f"limit: give a number from 1 to {_LONGEST_LISTING}.")
    return limit


def check_ids(*ids: object) -> None:
    for id in ids:
        if not isinstance(id, str):
            raise invalid(f"Give an id, such as job.id or result.job_id, not a value of type {type(id).__name__}.")


def check_choice(name: str, value: str | None, choices: object) -> None:
    """A misspelt filter would otherwise look like an empty list."""
    if value is not None and value not in get_args(choices):
        raise invalid(f"{name}: give one of {', '.join(get_args(choices))}.")


def checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise invalid(f"Give a collection's name, not a value of type {type(name).__name__}.")
    return name
