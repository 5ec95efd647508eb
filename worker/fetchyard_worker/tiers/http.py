"""The cheapest tier: one GET."""

from fetchyard.domain_stats import LLMS_TXT
from fetchyard.urls import host_and_port
from fetchyard.work import Tally
from fetchyard_worker.net.web import RedirectLoop, redirect_target
from fetchyard_worker.tiers.base import Errand, Fetched, NotModified, Tier, check_status


class HttpTier(Tier):
    name = "http"

    def fetch(self, errand: Errand) -> Fetched:
        request, url = errand.request, errand.url
        validators = {"If-None-Match": request.etag, "If-Modified-Since": request.last_modified}
        headers = {} if request.spec.fresh else {name: value for name, value in validators.items() if value}
        deadline, hops = self.web.deadline(errand.timeout), []

        def follow(target: str) -> None:
            hops.append(target)
            if len(hops) > self.settings.max_redirects:
                raise RedirectLoop(self.settings.max_redirects)
            errand.check_redirect(target)

        while True:
            reply = self.web.get(url, errand.policy, deadline=deadline, headers=headers, before_redirect=follow)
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
        # After a meta refresh, the validators would be sent to the page that refreshes, which did not issue them.
        etag, modified = (reply.headers.get(name) if url == errand.url else None for name in ("ETag", "Last-Modified"))
        return Fetched(document, reply.url, self.name, _sendable(etag), _sendable(modified), reply.address)


def _sendable(validator: str | None) -> str | None:
    return validator if validator and validator.isprintable() and len(validator) < 1000 else None
