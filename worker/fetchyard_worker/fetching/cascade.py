"""Gets a page by the cheapest way that works: the policy, the fast paths, robots.txt, the live tiers, the archive."""

from collections.abc import Mapping
from dataclasses import dataclass

from fetchyard import urls
from fetchyard.failures import FetchyardError, invalid
from fetchyard.policy import Policy
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard_worker.extract import ScriptShell, check_selector
from fetchyard_worker.fetching.capabilities import capabilities
from fetchyard_worker.fetching.robots import Robots, RobotsCache
from fetchyard_worker.fetching.routing import Router
from fetchyard_worker.fetching.tiers.base import Errand, Fetched, PageRequest, Tier, check_status
from fetchyard_worker.fetching.tiers.firecrawl import FirecrawlTier
from fetchyard_worker.fetching.tiers.lineup import line_up
from fetchyard_worker.fetching.visit import Visit, Walk
from fetchyard_worker.net.bodies import SizeLimit
from fetchyard_worker.net.web import Web

__all__ = ["Cascade", "Download", "Fetched", "PageRequest", "Robots", "Visit"]


@dataclass
class Download:
    body: bytes
    final_url: str
    content_type: str | None


class Cascade:
    """One for each process, shared by its threads."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._web = Web(settings)
        self._robots = RobotsCache(settings, database, self._web)
        self._router = Router(database)
        self._tiers = line_up(settings, self._web)

    def close(self) -> None:
        for tier in self._tiers:
            tier.close()
        self._web.close()

    def fetch(self, request: PageRequest) -> Visit:
        """A page's failure is not raised: it is the visit's `error`."""
        spec = request.spec
        try:
            request.policy.check_url(spec.url)
            for selector in filter(None, (spec.target_selector, spec.wait_for_selector)):
                check_selector(selector)
            if spec.archive and not any(tier.kind == "archive" for tier in self._tiers):
                raise invalid("archive needs the wayback tier, which FETCHYARD_TIERS leaves out. Add it there.")
        except FetchyardError as error:
            return Visit(error=error)
        walk = Walk(Errand(request, self._robots, spec.timeout_seconds or self._settings.fetch_timeout_seconds))
        tiers = [tier for tier in self._tiers if tier.applies(walk.errand)]
        needs_rendering = bool(spec.wait_for_selector or spec.screenshot)
        if not spec.archive:
            for tier in tiers:
                if tier.kind == "fast_path" and not (walk.over or needs_rendering):
                    walk.attempt(tier)
            if not walk.over and self._robots_allow(walk):
                self._try_live(walk, [tier for tier in tiers if tier.kind == "live"], needs_rendering)
        for tier in tiers:
            if tier.kind == "archive" and not (walk.over or walk.has_thin_page):
                walk.attempt(tier)
        visit = walk.finish()
        if visit.page and needs_rendering and not any(t.renders and t.name == visit.page.tier for t in tiers):
            visit.page.warnings.append(
                "No browser rendered this page, so wait_for_selector and screenshot had no effect."
                " Run `fetchyard doctor` to see why."
            )
        if visit.error and isinstance(visit.error, ScriptShell) and not any(tier.renders for tier in tiers):
            cure = next(part.detail for part in capabilities(self._settings) if part.name == "browser")
            visit.error = ScriptShell("no_content", f"{visit.error.message} That tier is off. {cure}")
        return visit

    def robots(self, url: str, policy: Policy) -> Robots:
        """Raises a transient error while the site's robots.txt cannot be read."""
        policy.check_url(url)
        return self._robots.get(urls.clean(url), policy)

    def download(self, url: str, policy: Policy, *, max_bytes: int) -> Download:
        """The bytes of a sitemap, a feed or the like."""

        def check(target: str) -> None:
            self.robots(target, policy).check(target)

        url = urls.clean(url)
        check(url)
        reply = self._web.get(
            url, policy, deadline=self._web.deadline(), limit=SizeLimit(max_bytes), before_redirect=check
        )
        check_status(reply.status, reply.body, reply.retry_after)
        return Download(reply.body, reply.url, reply.headers.get("Content-Type"))

    def post(self, url: str, policy: Policy, *, body: bytes, headers: Mapping[str, str]) -> int:
        """Deliver a webhook, and return the status. No redirect is followed."""
        deadline, limit = self._web.deadline(), SizeLimit(4096, cut=True)
        url = urls.clean(url)
        return self._web.send("POST", url, policy, deadline=deadline, headers=headers, body=body, limit=limit).status

    def map_site(self, url: str, policy: Policy, *, limit: int) -> list[str]:
        """The site's URLs as Firecrawl knows them, where it is set up."""
        firecrawl = next((tier for tier in self._tiers if isinstance(tier, FirecrawlTier)), None)
        if firecrawl is None or policy.rules.skips_tier(firecrawl.name, url):
            return []
        return firecrawl.map_site(urls.clean(url), policy, limit)

    def _robots_allow(self, walk: Walk) -> bool:
        errand = walk.errand
        try:
            robots = self._robots.get(errand.url, errand.policy, errand.timeout)
            walk.visit.crawl_delay = robots.crawl_delay
            robots.check(errand.url)
        except FetchyardError as error:
            walk.failures.append(error)
            return False
        walk.visit.too_soon = robots.crawl_delay > errand.request.host_delay
        return not walk.visit.too_soon

    def _try_live(self, walk: Walk, tiers: list[Tier], needs_rendering: bool) -> None:
        rules, url = walk.errand.policy.rules, walk.errand.url
        usable = [tier for tier in tiers if not rules.skips_tier(tier.name, url)]
        if needs_rendering and any(tier.renders for tier in usable):
            skips = {
                tier.name: "wait_for_selector and screenshot need the browser." for tier in usable if not tier.renders
            }
        else:
            skips = self._router.skips(walk.host, (tier.name for tier in usable)) if len(usable) > 1 else {}
        if all(tier.name in skips or tier.declines([]) for tier in usable):
            skips = {}
        for tier in tiers:
            if walk.over or walk.site_has_spoken:
                break
            if tier.name in skips:
                walk.skip(tier.name, skips[tier.name])
            else:
                walk.attempt(tier)
        # Where the chosen tiers broke down before the site answered, one GET is cheap and may still do.
        if not walk.over and "http" in skips and walk.site_is_unheard:
            walk.attempt(next(tier for tier in tiers if tier.name == "http"))
        if len(usable) > 1:
            self._router.learn(walk.host, walk.visit.tallies)
