"""The cheapest tier: one GET."""

from fetchyard.domain_stats import LLMS_TXT
from fetchyard.urls import host_and_port
from fetchyard.work import Tally
from fetchyard_worker.net.dialing import reach_proxy
from fetchyard_worker.net.proxies import parse_proxy
from fetchyard_worker.net.web import redirect_target
from fetchyard_worker.tiers.base import Errand, Fetched, NotModified, Tier, check_status


class HttpTier(Tier):
    name = "http"

    def fetch(self, errand: Errand) -> Fetched:
        request, url = errand.request, errand.url
        validators = {"If-None-Match": request.etag, "If-Modified-Since": request.last_modified}
        headers = {} if request.spec.fresh else {name: value for name, value in validators.items() if value}
        deadline, follow = self.web.deadline(errand.timeout), errand.redirect_checker(self.settings.max_redirects)
        while True:
            reply = self.web.get(url, errand.policy, deadline=deadline, validators=headers, before_redirect=follow)
            if reply.status == 304 and headers:
                raise NotModified
            if reply.url.endswith("/llms.txt") and reply.status in (200, 404):
                errand.tallies.append(Tally(host_and_port(reply.url), LLMS_TXT, reply.status == 200))
            if reply.status != 200:
                check_status(reply.status, reply.body, reply.retry_after)
            document = errand.read(reply.body, reply.url, reply.headers.get("Content-Type"))
            if not document.redirect:
                break
            url, headers = redirect_target(reply.url, document.redirect), {}
            follow(url)
        page = Fetched(document, reply.url, self.name, address=reply.address)
        # Validators speak only for the URL that issued them. Those of a thin page would keep the browser from it.
        if reply.url == errand.url and not (document.needs_browser or request.spec.wait_for_selector):
            page.etag, page.last_modified = (_sendable(reply.headers.get(name)) for name in ("ETag", "Last-Modified"))
        return page

    def check(self) -> str | None:
        proxies = dict(self.web.proxies.by_scheme.values())
        for setting, url in proxies.items():
            reach_proxy(parse_proxy(setting, url), self.web.deadline(5)).close()
        return f"through {' and '.join(proxies)}" if proxies else None


def _sendable(validator: str | None) -> str | None:
    return validator if validator and validator.isprintable() and len(validator) < 1000 else None
