"""The operator's rules for domains, from FETCHYARD_DOMAINS_FILE, which is read again when it changes."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from fetchyard import urls
from fetchyard.failures import FetchyardError, invalid
from fetchyard.settings import Settings
from fetchyard.settings.fetching import known_tier

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.5
_NUMBERED_TIERS = {"tier1": "firecrawl", "tier2": "browser", "tier3": "http", "tier4": "wayback"}


class _Location(NamedTuple):
    host: str
    port: int | None
    path: str


@lru_cache(maxsize=4096)
def _place(text: str) -> _Location | None:
    """A pattern or a URL, in one spelling."""
    url = urls.try_normalize(text if "://" in text else f"http://{text.strip().lstrip('*.')}")
    if url is None:
        return None
    parts = urlsplit(url)
    path = "".join(f"/{segment}" for segment in unquote(parts.path).split("/") if segment)
    return _Location(parts.hostname or "", parts.port, path)


class Patterns:
    """Domains with optional path prefixes. A domain covers its subdomains, and a path whole segments."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._by_host: dict[str, list[_Location]] = {}
        for place in filter(None, map(_place, patterns)):
            self._by_host.setdefault(place.host.removeprefix("www."), []).append(place)

    def __or__(self, other: "Patterns") -> "Patterns":
        both = Patterns()
        for host in self._by_host.keys() | other._by_host.keys():
            both._by_host[host] = [*self._by_host.get(host, ()), *other._by_host.get(host, ())]
        return both

    def __bool__(self) -> bool:
        return bool(self._by_host)

    def __call__(self, url: str) -> bool:
        place = _place(url) if self._by_host else None
        if place is None:
            return False
        labels = place.host.split(".")
        return any(
            pattern.port in (None, place.port) and f"{place.path}/".startswith(f"{pattern.path}/")
            for start in range(len(labels))
            for pattern in self._by_host.get(".".join(labels[start:]), ())
        )


def matches(pattern: str, url: str) -> bool:
    return Patterns([pattern])(url)


@dataclass(frozen=True, eq=False)
class DomainRules:
    """Call a set of patterns with a URL to learn whether it covers that URL."""

    blocks: Patterns
    boosts: Patterns
    has_llms_txt: Patterns
    skips_adblock: Patterns
    tier_skips: dict[str, Patterns]

    def skips_tier(self, tier: str, url: str) -> bool:
        return tier in self.tier_skips and self.tier_skips[tier](url)


def _pattern(text: str) -> str:
    if _place(text) is None:
        raise ValueError(f"{text!r} is not a domain with an optional path, such as example.org/docs")
    return text


def _tier(name: str) -> str:
    return known_tier(_NUMBERED_TIERS.get(name, name))


_Pattern = Annotated[str, AfterValidator(_pattern)]


class _Profile(BaseModel):
    model_config = ConfigDict(defer_build=True)

    boost: list[_Pattern] = []
    block: list[_Pattern] = []


class _File(_Profile):
    llms_txt: list[_Pattern] = []
    adblock_skip: list[_Pattern] = []
    tier_skip: dict[_Pattern, list[Annotated[str, AfterValidator(_tier)]]] = {}
    profiles: dict[str, _Profile] = {}


_BUILT_IN_BOOSTS = {
    "homelab": "docs.docker.com wiki.archlinux.org wiki.debian.org pve.proxmox.com forum.proxmox.com serverfault.com"
    " docs.linuxserver.io home-assistant.io openwrt.org truenas.com reddit.com/r/homelab reddit.com/r/selfhosted",
    "dev": "stackoverflow.com github.com developer.mozilla.org docs.python.org docs.rs pkg.go.dev nodejs.org"
    " typescriptlang.org readthedocs.io learn.microsoft.com cppreference.com",
}


def _compile(file: _File) -> dict[str | None, DomainRules]:
    skipped = {tier for tiers in file.tier_skip.values() for tier in tiers}
    skips = {tier: Patterns(key for key, tiers in file.tier_skip.items() if tier in tiers) for tier in skipped}
    base = DomainRules(
        Patterns(file.block), Patterns(file.boost), Patterns(file.llms_txt), Patterns(file.adblock_skip), skips
    )
    built_in = {name: _Profile.model_construct(boost=boosts.split()) for name, boosts in _BUILT_IN_BOOSTS.items()}
    rules: dict[str | None, DomainRules] = {None: base}
    for name, profile in (built_in | file.profiles).items():
        blocks, boosts = Patterns(file.block + profile.block), Patterns(file.boost + profile.boost)
        rules[name] = replace(base, blocks=blocks, boosts=boosts)
    return rules


class RulesFile(NamedTuple):
    by_profile: dict[str | None, DomainRules]
    text: str
    digest: str


@lru_cache(maxsize=16)
def parse_rules(text: str) -> RulesFile:
    file = _File.model_validate_json(text) if text else _File.model_construct()
    return RulesFile(_compile(file), text, urls.digest(text))


def read_rules(path: Path) -> RulesFile:
    """The file's rules, or a `bad_setting` error that says what is wrong with the file."""
    try:
        return parse_rules(path.read_text("utf-8-sig", errors="replace") or " ")  # An empty file is a broken one.
    except OSError as error:
        reason = f"cannot read {path} ({error.strerror})"
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        reason = f"{path}: {where}: {problem['msg'].removeprefix('Value error, ')}"
    raise FetchyardError("bad_setting", f"Bad value for FETCHYARD_DOMAINS_FILE: {reason}.", blame="us")


class _Watched:
    """The rules of one file. A broken edit leaves the last good rules in force."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._looked_at = path, time.monotonic()
        self._stamp = self._current_stamp()
        self._rules = read_rules(path) if path else parse_rules("")

    def rules(self) -> RulesFile:
        if self._path and time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
            self._looked_at = time.monotonic()
            if (stamp := self._current_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._rules = read_rules(self._path)
                except FetchyardError as error:
                    log.warning("%s The earlier rules stay in force.", error.message)
        return self._rules

    def _current_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self._path and self._path.stat()
        except OSError:
            return None
        return (status.st_mtime_ns, status.st_size, status.st_ino) if status else None


_watch = lru_cache(maxsize=16)(_Watched)


def file_of(settings: Settings) -> RulesFile:
    return _watch(settings.domains_file).rules()


def rules_for(settings: Settings, profile: str | None = None) -> DomainRules:
    """In a job, the submitter's rules hold beside the worker's."""
    files = [file_of(settings).by_profile]
    if theirs := settings._submitters_domains:
        files.append((_watch(theirs).rules() if isinstance(theirs, Path) else parse_rules(theirs)).by_profile)
    if not any(profile in rules for rules in files):
        known = ", ".join(sorted({name for rules in files for name in rules if name}))
        raise invalid(f"domain_profile: there is no {profile!r}. Choose from {known}, or add it to the domains file.")
    return reduce(_united, (rules.get(profile, rules[None]) for rules in files))


@lru_cache(maxsize=64)
def _united(first: DomainRules, second: DomainRules) -> DomainRules:
    skips = first.tier_skips | {
        tier: patterns | first.tier_skips.get(tier, Patterns()) for tier, patterns in second.tier_skips.items()
    }
    return DomainRules(
        first.blocks | second.blocks,
        first.boosts | second.boosts,
        first.has_llms_txt | second.has_llms_txt,
        first.skips_adblock | second.skips_adblock,
        skips,
    )
