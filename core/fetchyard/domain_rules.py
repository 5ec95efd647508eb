"""The operator's rules for domains, from FETCHYARD_DOMAINS_FILE, which is read again when it changes."""

import json
import logging
import time
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from pathlib import Path
from typing import NamedTuple

from fetchyard import urls
from fetchyard.domain_patterns import Patterns
from fetchyard.domains_file import DomainsFile, Profile, parse
from fetchyard.failures import FetchyardError, invalid
from fetchyard.settings import Settings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.5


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


_BUILT_IN_BOOSTS = {
    "homelab": "docs.docker.com wiki.archlinux.org wiki.debian.org pve.proxmox.com forum.proxmox.com serverfault.com"
    " docs.linuxserver.io home-assistant.io openwrt.org truenas.com reddit.com/r/homelab reddit.com/r/selfhosted",
    "dev": "stackoverflow.com github.com developer.mozilla.org docs.python.org docs.rs pkg.go.dev nodejs.org"
    " typescriptlang.org readthedocs.io learn.microsoft.com cppreference.com",
}


def _compile(file: DomainsFile) -> dict[str | None, DomainRules]:
    skipped = {tier for tiers in file.tier_skip.values() for tier in tiers}
    skips = {tier: Patterns(key for key, tiers in file.tier_skip.items() if tier in tiers) for tier in skipped}
    base = DomainRules(
        Patterns(file.block), Patterns(file.boost), Patterns(file.llms_txt), Patterns(file.adblock_skip), skips
    )
    built_in = {name: Profile.model_construct(boost=boosts.split()) for name, boosts in _BUILT_IN_BOOSTS.items()}
    rules: dict[str | None, DomainRules] = {None: base}
    for name, profile in (built_in | file.profiles).items():
        blocks, boosts = Patterns(file.block + profile.block), Patterns(file.boost + profile.boost)
        rules[name] = replace(base, blocks=blocks, boosts=boosts)
    return rules


class RulesFile(NamedTuple):
    by_profile: dict[str | None, DomainRules]
    text: str
    digest: str
    warnings: list[str]


@lru_cache(maxsize=16)
def parse_rules(text: str) -> RulesFile:
    file, warnings = parse(text) if text else (DomainsFile.model_construct(), [])
    return RulesFile(_compile(file), text, urls.digest(text), warnings)


def read_rules(path: Path) -> RulesFile:
    """The file's rules, or a `bad_setting` error that says what is wrong with the file."""
    try:
        content = path.read_bytes() or b" "  # An empty file is a broken one.
        return parse_rules(content.decode(json.detect_encoding(content), errors="replace"))
    except OSError as error:
        reason = f"cannot read {path} ({error.strerror})"
    except ValueError as error:
        reason = f"{path}: {error}"
    raise FetchyardError("bad_setting", f"Bad value for FETCHYARD_DOMAINS_FILE: {reason}.", blame="us")


class _Watched:
    """The rules of one file. A broken edit leaves the last good rules in force."""

    def __init__(self, path: Path | None, earlier_text: str | None = None) -> None:
        self._path, self._looked_at = path, time.monotonic()
        self._stamp = self._current_stamp()
        try:
            self._rules = self._read(path) if path else parse_rules(earlier_text or "")
        except FetchyardError:
            if earlier_text is None:
                raise
            self._rules = parse_rules(earlier_text)
        self.is_broken = False

    def rules(self) -> RulesFile:
        if self._path and time.monotonic() - self._looked_at > _SECONDS_BETWEEN_LOOKS:
            self._looked_at = time.monotonic()
            if (stamp := self._current_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._rules, self.is_broken = self._read(self._path), False
                except FetchyardError as error:
                    self.is_broken = True
                    log.warning("%s The earlier rules stay in force.", error.message)
        return self._rules

    @staticmethod
    def _read(path: Path) -> RulesFile:
        rules = read_rules(path)
        for warning in rules.warnings:
            log.warning("In %s, %s.", path, warning)
        return rules

    def _current_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self._path and self._path.stat()
        except OSError:
            return None
        return (status.st_mtime_ns, status.st_size, status.st_ino) if status else None


_watch = lru_cache(maxsize=16)(_Watched)


def file_of(settings: Settings) -> RulesFile:
    return _watch(settings.domains_file).rules()


def kept_file(path: str | None, text: str) -> RulesFile:
    """The file itself, so that an edit reaches running jobs. While it cannot be read, the text that it once had."""
    return _watch(Path(path) if path else None, text).rules()


def warnings_for_jobs(settings: Settings) -> list[str]:
    """Whoever has just edited the file may never look at a server's log."""
    watched = _watch(settings.domains_file)
    watched.rules()
    warning = "The domains file cannot be read since its last edit, so its earlier rules hold. Run `fetchyard doctor`."
    return [warning] if watched.is_broken else []


def rules_for(settings: Settings, profile: str | None = None) -> DomainRules:
    """In a job, the submitter's rules hold beside the worker's."""
    files = [file_of(settings).by_profile, *(kept_file(*kept).by_profile for kept in settings._kept_domains)]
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
