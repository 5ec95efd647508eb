"""The tiers that the settings turn on, in the order in which they are tried, and the doctor's trial of them."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fetchyard.domain_rules import read_rules
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.status import Capability
from fetchyard_worker.fetching.capabilities import capabilities, named_tiers
from fetchyard_worker.fetching.tiers.base import Tier
from fetchyard_worker.fetching.tiers.browser import LocalBrowserTier, RemoteBrowserTier
from fetchyard_worker.fetching.tiers.chromium.filters import download_list
from fetchyard_worker.fetching.tiers.firecrawl import FirecrawlTier
from fetchyard_worker.fetching.tiers.github import GitHubTier
from fetchyard_worker.fetching.tiers.hister import HisterTier
from fetchyard_worker.fetching.tiers.http import HttpTier
from fetchyard_worker.fetching.tiers.kiwix import KiwixTier
from fetchyard_worker.fetching.tiers.llms_txt import LlmsTxtTier
from fetchyard_worker.fetching.tiers.reddit import RedditTier
from fetchyard_worker.fetching.tiers.solver import SolverTier
from fetchyard_worker.fetching.tiers.wayback import WaybackTier
from fetchyard_worker.fetching.tiers.youtube import YouTubeTier
from fetchyard_worker.net.web import Web

_NEED_SETTINGS = (HttpTier, FirecrawlTier, SolverTier, KiwixTier, HisterTier, GitHubTier, LlmsTxtTier)
# Without their settings these still serve a request for the archive, or a site whose robots.txt allows them.
_ALWAYS_AT_HAND = (WaybackTier, YouTubeTier, RedditTier)


def line_up(settings: Settings, web: Web) -> list[Tier]:
    browser = RemoteBrowserTier if settings.crawl4ai_url else LocalBrowserTier
    configured = {capability.name for capability in capabilities(settings) if capability.state != "off"}
    available: dict[str, Callable[[Settings, Web], Tier]] = {kind.name: kind for kind in _ALWAYS_AT_HAND}
    available |= {kind.name: kind for kind in (browser, *_NEED_SETTINGS) if kind.name in configured}
    return [available[name](settings, web) for name in named_tiers(settings) if name in available]


def diagnose(settings: Settings) -> list[Capability]:
    """Try each configured part: "on" works, and "unverified" does not, with the cure in its detail."""

    def count_filters() -> str:
        return f"{sum(len(download_list(url).splitlines()) for url in settings.adblock_filters_url):,} lines of filters"

    def read_domains_file() -> str:
        assert settings.domains_file
        return f"profiles: {', '.join(sorted(filter(None, read_rules(settings.domains_file))))}"

    def try_out(part: Capability) -> Capability:
        if part.state == "off":
            # A path that was given and is wrong is a fault, not a choice.
            mistaken = "Correct FETCHYARD_BROWSER_PATH" in part.detail
            return part.model_copy(update={"state": "unverified"}) if mistaken else part
        try:
            return Capability(name=part.name, state="on", detail=checks[part.name]() or part.detail)
        except FetchyardError as error:
            return Capability(name=part.name, state="unverified", detail=error.message)

    parts = capabilities(settings) + [Capability(name="domains_file", state="on")] * bool(settings.domains_file)
    with contextlib.ExitStack() as stack:
        web = stack.enter_context(contextlib.closing(Web(settings)))
        checks = {tier.name: stack.enter_context(contextlib.closing(tier)).check for tier in line_up(settings, web)}
        checks |= {"adblock": count_filters, "domains_file": read_domains_file}
        return list(stack.enter_context(ThreadPoolExecutor(len(parts))).map(try_out, parts))
