"""Writing to a terminal. Results go to stdout and everything else to stderr."""

import re
import sys

import typer

# A page could otherwise move the cursor, retitle the window or write to the clipboard.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def show(text: str = "", color: str | None = None, *, bold: bool = False) -> None:
    """A result. It reaches a pipe or a file unchanged."""
    if sys.stdout.isatty():
        typer.secho(harmless(text), fg=color, bold=bold)
    else:
        print(text)


def say(text: str, color: str | None = None) -> None:
    typer.secho(harmless(text), fg=color, err=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
