"""Sorts the URLs that a crawl comes across into steps and reasons."""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.kinds.crawl import crawl_step
from fetchyard.store.crawl.frontier import Discovery
from fetchyard.work import AFTER_ALL_LINKS, Lane, NewStep, Step
from fetchyard_worker.context import Context
from fetchyard_worker.crawling.scope import Scope
from fetchyard_worker.crawling.traps import Trail
from fetchyard_worker.fetching.page_reading import policy_for

# The start page leads to a sitemap, and that to its pages.
LISTED_DEPTH = 2


@lru_cache(maxsize=16)
def _scope(described: str, max_url_length: int) -> Scope:
    return Scope(json.loads(described), max_url_length)


class Finder:
    def __init__(self, step: Step, context: Context, scope: dict[str, Any]) -> None:
        self.scope = _scope(json.dumps(scope), context.settings.max_url_length)
        self.found = Discovery()
        self._step, self._context = step, context

    def add_pages(self, links: Iterable[str], *, depth: int, trail: Trail | None = None, **payload: Any) -> None:
        limit, allows = self.scope.max_depth, self._robots_rule()
        is_known, job_id = self._context.known_links.has, self._step.job.id
        for link in links:
            url, reason = self.scope.judge(link)
            # A list is charged for all the URLs that it names in vain, so only a page's links are passed over.
            if trail and is_known(job_id, url, reason):
                continue
            onward = trail.onward(url) if trail and not reason else {}
            if reason or onward is None or (limit is not None and depth > limit):
                self.found.skipped_links[url] = reason or ("trap" if onward is None else "max_depth")
                continue
            # With a limit, depths run one after the other, so that a page is always reached by its shortest way.
            page = crawl_step(url, depth=depth, held=limit is not None, **onward, **payload)
            if allows(url):
                self.found.pages.append(page)
            else:
                self.found.refused.append(
                    (page, FetchyardError("robots_disallowed", "The site's robots.txt disallows it."))
                )

    def skip(self, links: Iterable[str], reason: str) -> None:
        for link in links:
            url, other_reason = self.scope.judge(link)
            self.found.skipped_links.setdefault(url, other_reason or reason)

    def add_list(self, link: str, *, last: bool = False, **payload: Any) -> None:
        """Read a sitemap, a feed or an llms.txt."""
        limit = self.scope.max_depth
        if (url := urls.try_normalize(link)) and (limit is None or limit >= LISTED_DEPTH):
            self.found.sources.append(
                NewStep(
                    urls.digest("list", url, payload.get("mapped")),
                    "url_list",
                    Lane.FETCH_BULK,
                    {"url": url, **payload},
                    host=urls.host_and_port(url),
                    priority=AFTER_ALL_LINKS if last else int(not self.scope.is_named_in(url)),
                    held=last or limit is not None,
                )
            )

    def _robots_rule(self) -> Callable[[str], bool]:
        """Checking now keeps barred pages from using up the cap. Each page's own step checks again."""
        own_site = self.scope.origin + "/"
        try:
            robots = self._context.cascade.robots(own_site, policy_for(self._step, self._context))
        except FetchyardError:
            return lambda url: True
        return lambda url: not url.startswith(own_site) or robots.allows(url)
