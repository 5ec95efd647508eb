"""Reads the text of a domains file. What is not understood is refused, or else named in a warning."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from fetchyard.domain_patterns import check_pattern
from fetchyard.settings.fetching import known_tier

_NUMBERED_TIERS = {"tier1": "firecrawl", "tier2": "browser", "tier3": "http", "tier4": "wayback"}
_WORDS_FOR_BLOCK = ("block", "deny", "denied", "blacklist", "ban", "exclude", "disallow")
_COMMENT_MARKS = ("_", "$", "//", "#", "comment")


def _tier(name: str) -> str:
    return known_tier(_NUMBERED_TIERS.get(name, name))


def _pattern(text: str, info: ValidationInfo) -> str:
    check_pattern(text)
    if "?" in text or "#" in text:
        _warn(info, f"{text!r} covers its whole path, since what follows ? or # is ignored")
    return text


def _warn(info: ValidationInfo, warning: str) -> None:
    assert isinstance(info.context, list)
    info.context.append(warning)


_Pattern = Annotated[str, AfterValidator(_pattern)]


class Profile(BaseModel):
    model_config = ConfigDict(defer_build=True)

    boost: list[_Pattern] = []
    block: list[_Pattern] = []

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            raise ValueError('expected an object such as {"block": ["example.org"]}')
        keys = _joined((key.strip().lower(), value) for key, value in given.items())
        for key, value in keys.items():
            if key in cls.model_fields or key.startswith(_COMMENT_MARKS):
                continue
            close = ["block"] if key.startswith(_WORDS_FOR_BLOCK) else get_close_matches(key, cls.model_fields, 1, 0.7)
            if close and isinstance(value, list | dict) and value and not keys.get(close[0]):
                raise ValueError(f"there is no key {key!r}; the nearest is {close[0]!r}")
            _warn(info, f"the key {key!r} is ignored, since only {', '.join(cls.model_fields)} are read in its place")
        return keys


class DomainsFile(Profile):
    llms_txt: list[_Pattern] = []
    adblock_skip: list[_Pattern] = []
    tier_skip: dict[_Pattern, list[Annotated[str, AfterValidator(_tier)]]] = {}
    profiles: dict[str, Profile] = {}


def parse(text: str) -> tuple[DomainsFile, list[str]]:
    """The file and its warnings. Raises a ValueError that says where it is wrong."""
    warnings: list[str] = []
    try:
        return DomainsFile.model_validate(json.loads(text, object_pairs_hook=_joined), context=warnings), warnings
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: this is not JSON ({error.msg})") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise ValueError(f"{where}: {problem['msg'].removeprefix('Value error, ')}") from None


def _joined(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given twice keeps both its lists, where JSON readers would drop the first."""
    joined: dict[str, Any] = {}
    for key, value in pairs:
        earlier = joined.get(key)
        if isinstance(earlier, list) and isinstance(value, list):
            joined[key] = earlier + value
        elif isinstance(earlier, dict) and isinstance(value, dict):
            joined[key] = _joined([*earlier.items(), *value.items()])
        else:
            joined[key] = value
    return joined
