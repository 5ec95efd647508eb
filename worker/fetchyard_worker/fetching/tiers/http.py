"""The cheapest tier: one GET."""

from fetchyard.domain_stats import LLMS_TXT
from fetchyard.urls import host_and_port
from fetchyard.work import Tally
from fetchyard_worker.fetching.tiers.base import Errand, Fetched, NotModified, PageRequest, Tier, check_status
from fetchyard_worker.net.dialing import reach_proxy
from fetchyard_worker.net.proxies import parse_proxy
from fetchyard_worker.net.web import redirect_target


class HttpTier(Tier):
    name = "http"

    def fetch(self, errand: Errand) -> Fetched:
        request, url = errand.request, errand.url
        known = {} if request.spec.fresh else _validators_by_url(request)
        deadline, follow = self.web.deadline(errand.timeout), errand.redirect_checker(self.settings.max_redirects)
        while True:
            reply = self.web.get(url, errand.policy, deadline=deadline, validators=known, before_redirect=follow)
            if reply.status == 304 and reply.url in known:
                raise NotModified
            if reply.url.endswith("/llms.txt") and reply.status in (200, 404):
                errand.tallies.append(Tally(host_and_port(reply.url), LLMS_TXT, reply.status == 200))
            if reply.status != 200:
                check_status(reply.status, reply.body, reply.retry_after)
            document = errand.read(reply.body, reply.url, reply.headers.get("Content-Type"))
            if not document.redirect:
                break
            url = redirect_target(reply.url, document.redirect)
            follow(url)
        page = Fetched(document, reply.url, self.name, address=reply.address)
        # The validators of a thin page would keep the browser from it.
        if not (document.needs_browser or request.spec.wait_for_selector):
            issuer = "" if reply.url == errand.url else f"{reply.url}\t"
            page.etag = _to_keep(issuer, reply.headers.get("ETag"))
            page.last_modified = _to_keep(issuer, reply.headers.get("Last-Modified"))
        return page

    def check(self) -> str | None:
        proxies = dict(self.web.proxies.by_scheme.values())
        for setting, url in proxies.items():
            reach_proxy(parse_proxy(setting, url), self.web.deadline(5)).close()
        return f"through {' and '.join(proxies)}" if proxies else None


def _to_keep(issuer: str, validator: str | None) -> str | None:
    return issuer + validator if validator and validator.isprintable() and len(validator) < 1000 else None


def _validators_by_url(request: PageRequest) -> dict[str, dict[str, str]]:
    """A validator speaks only for the URL that issued it. After a redirect, that URL is kept before it, with a tab."""
    known: dict[str, dict[str, str]] = {}
    for header, kept in (("If-None-Match", request.etag), ("If-Modified-Since", request.last_modified)):
        if kept:
            issuer, _, validator = kept.rpartition("\t")
            known.setdefault(issuer or request.spec.url, {})[header] = validator
    return known
