"""What fetching can do under these settings. Only `diagnose` uses the network."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from fetchyard.domain_rules import read_rules
from fetchyard.settings import Settings
from fetchyard.status import Capability, verify
from fetchyard_worker.fetching.tiers.chromium import filters
from fetchyard_worker.fetching.tiers.lineup import all_tiers, chosen_tiers, line_up
from fetchyard_worker.net.web import Web


def capabilities(settings: Settings) -> list[Capability]:
    parts = {
        tier.name: Capability(name=tier.name, state="off", detail="Add it to FETCHYARD_TIERS.") for tier in all_tiers()
    }
    parts |= {tier.name: tier.capability(settings) for tier in chosen_tiers(settings)}
    adblock = Capability(name="adblock", state="off", detail="Set ADBLOCK_FILTERS_URL, for the local browser.")
    if settings.adblock_filters_url and parts["browser"].state == "unverified" and not settings.crawl4ai_url:
        adblock = Capability(name="adblock", state="unverified")
    return [*parts.values(), adblock]


def diagnose(settings: Settings) -> list[Capability]:
    parts = capabilities(settings)
    with closing(Web(settings)) as web, ExitStack() as stack, ThreadPoolExecutor(len(parts)) as pool:
        checks = {tier.name: stack.enter_context(closing(tier)).check for tier in line_up(settings, web)}
        checks["adblock"] = lambda: filters.check(settings)
        if file := settings.domains_file:
            parts.append(Capability(name="domains_file", state="unverified"))
            checks["domains_file"] = lambda: _describe_rules(file)
        return list(pool.map(lambda part: verify(part, lambda: checks[part.name]()), parts))


def _describe_rules(file: Path) -> str:
    rules = read_rules(file)
    profiles = f"profiles: {', '.join(sorted(filter(None, rules.by_profile)))}"
    return ". Warning: ".join([profiles, *rules.warnings])
