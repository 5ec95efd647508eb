"""Writing to a terminal. Results go to stdout and everything else to stderr."""

import typer

from fetchyard.text.controls import harmless


def show(text: str = "", color: str | None = None, *, bold: bool = False) -> None:
    """A result. It is made harmless for a pipe too, since most pipes end in a terminal."""
    typer.secho(harmless(text), fg=color, bold=bold)


def show_json(json: str) -> None:
    """Escapes keep every character, where `show` would replace some."""
    from fetchyard.export_lines import one_line

    print(one_line(json))


def say(text: str, color: str | None = None) -> None:
    typer.secho(harmless(text), fg=color, err=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
