"""Finds what the environment and `.env` hold that was meant for us, but that no setting would read."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from dotenv.parser import parse_stream

from fetchyard.failures import FetchyardError

PREFIX = "FETCHYARD_"
# Without one of these, work would go on unguarded or in another place, so a slip in its name stops start-up.
_VITAL = tuple(
    PREFIX + name
    for name in ("ONLY_HOSTS", "DOMAINS_FILE", "TIERS", "API_TOKEN", "WEBHOOK_SECRET", "DATABASE_URL", "BROKER_URL")
)
# Other programs have a DATABASE_URL or an API_TOKEN, but hardly one of these.
_OURS_WITHOUT_PREFIX = ("ONLY_HOSTS", "DOMAINS_FILE", "ALLOW_PRIVATE")


def check_names(environment: Collection[str], file: Collection[str], known: Collection[str]) -> Iterator[str]:
    """Warnings about unknown names. All names are in upper case."""
    given = {*environment, *file}
    for name in sorted(given - {*known}):
        if name.startswith(PREFIX):
            short_names = [each.removeprefix(PREFIX) for each in known if each.startswith(PREFIX)]
            close = [PREFIX + each for each in get_close_matches(name.removeprefix(PREFIX), short_names, 1, 0.8)]
        elif name in _OURS_WITHOUT_PREFIX:
            close = [PREFIX + name]
        elif name in file or name.startswith("FETCH"):
            close = get_close_matches(name, known, 1, 0.9)
        else:
            continue
        problem = f"{name} in {'the environment' if name in environment else '.env'} is not a setting"
        if close and close[0] not in given:
            if close[0] in _VITAL and name.startswith("FETCH"):
                raise _refusal(f"{problem}. Did you mean {close[0]}? Correct it or remove it.")
            yield f"{problem}, so it is ignored. Did you mean {close[0]}?"
        elif name.startswith(PREFIX):
            yield f"{problem}, so it is ignored."


def check_lines(file: Path, known: Collection[str]) -> Iterator[str]:
    """Warnings about a `.env` file's lines. None is quoted, since it may hold a secret."""
    with file.open(encoding="utf-8-sig") as stream:
        lines = list(parse_stream(stream))
    values: dict[str, str | None] = {}
    for line in lines:
        text, name = line.original.string, (line.key or "").upper()
        number = line.original.line + text.removesuffix(text.lstrip()).count("\n")
        if line.error or not re.fullmatch(r"[\w.-]*", name):
            problem = f"Line {number} of {file} is not of the form NAME=value"
            if ours := [word for word in re.findall(r"\w+", text.upper()) if word in known]:
                raise _refusal(f"{problem}, so {ours[0]} cannot be read. Check its = and its quotes.")
            yield f"{problem}, so it is ignored."
        elif name in known:
            if values.get(name, line.value) != line.value:
                yield f"{file} sets {name} more than once. Line {number} replaces the earlier value."
            values[name] = line.value


def _refusal(message: str) -> FetchyardError:
    return FetchyardError("bad_setting", message, blame="us")
