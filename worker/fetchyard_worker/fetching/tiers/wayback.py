"""The Wayback Machine's newest good capture of a page."""

import re
import time
from collections import deque
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.policy import Policy, is_public
from fetchyard.results import Model
from fetchyard_worker.fetching.tiers.base import Miss, Request, Response, Tier
from fetchyard_worker.fetching.tiers.remote import GRACE_SECONDS, address_of_copy, at, parse, service_error
from fetchyard_worker.net.transport import HttpResponse, parse_date

_NAME = "The Wayback Machine"
_ARCHIVE = "https://web.archive.org"
_AVAILABILITY = "https://archive.org/wayback/available"
_INDEX_CALLS_A_MINUTE = 30
_PRIVATE_NAME = re.compile(r"[^.:]+|.+\.(?:local|lan|home|corp|internal|home\.arpa)")
_NO_CAPTURE = "The Wayback Machine has no capture of this page."


class _Closest(Model):
    archived_snapshots: dict[str, Any]
    timestamp: str | None = at("archived_snapshots", "closest", "timestamp", default=None)
    status: str = at("archived_snapshots", "closest", "status", default="200")


class WaybackTier(Tier):
    name = "wayback"
    kind = "archive"
    needs = ("wayback_enabled",)
    use_while_off = "It serves only requests for the archive, and is no fallback."

    def __post_init__(self) -> None:
        self._paused_until = 0.0
        self._index_calls: deque[float] = deque(maxlen=_INDEX_CALLS_A_MINUTE)

    def applies(self, request: Request) -> bool:
        # A crawl must see that a page has gone.
        return request.spec.archive or (self.settings.wayback_enabled and not request.needs_links)

    def fetch(self, request: Request) -> Response:
        if self._is_private(request):
            raise Miss("The Wayback Machine is not told of private addresses.")
        deadline = self.web.deadline(request.timeout)
        timestamp = self._available(request, deadline) or self._indexed(request, deadline)
        if not (timestamp and timestamp.isascii() and timestamp.isdigit()):
            raise Miss(_NO_CAPTURE)
        # "id_" asks for the bytes as they were captured, without the archive's toolbar.
        reply = self._get(f"{_ARCHIVE}/web/{timestamp}id_/{request.url}", request.policy, deadline)
        captured_at = parse_date(reply.headers.get("Memento-Datetime", ""))
        if reply.status == 404 or (captured_at and reply.status != 200):
            raise Miss(_NO_CAPTURE)
        if captured_at is None:  # only a capture has this header; the rest is the archive's own page
            raise service_error(_NAME, reply, "Try again later.")
        document = request.read(reply.body, request.url, reply.headers.get("Content-Type"))
        if not document.markdown:
            raise Miss("The Wayback Machine's capture only redirects to another page.")
        day = datetime.fromtimestamp(captured_at, UTC).date()
        warning = f"This is an archived copy from {day}, not the live page: {reply.url.replace('id_/', '/', 1)}"
        return Response(document, request.url, archived_at=captured_at, warnings=[warning])

    def check(self) -> None:
        url = f"{_AVAILABILITY}?url=example.org"
        reply = self._get(url, Policy(self.settings), self.web.deadline(GRACE_SECONDS))
        if reply.status != 200:
            raise service_error(_NAME, reply, "Try again later.")

    def _is_private(self, request: Request) -> bool:
        """A private name may not resolve just now, which is the very time that the archive is turned to."""
        host = urls.hostname(request.url)
        if urls.is_loopback(host) or _PRIVATE_NAME.fullmatch(host):
            return True
        address = address_of_copy(request, self.web)
        return not is_public(address) if address else request.policy.opens_name(host)

    def _available(self, request: Request, deadline: float) -> str | None:
        """This API is cheap, but it misses some pages that the index has."""
        reply = self._get(f"{_AVAILABILITY}?{urlencode({'url': request.url})}", request.policy, deadline)
        closest = parse(reply, _Closest, _NAME) if reply.status == 200 else None
        return closest.timestamp if closest and closest.status == "200" else None

    def _indexed(self, request: Request, deadline: float) -> str | None:
        calls = self._index_calls
        if len(calls) == calls.maxlen and time.monotonic() - calls[0] < 60:
            raise _too_many_calls(calls[0] + 60)
        calls.append(time.monotonic())
        # An asterisk in the URL would make this a search by prefix.
        query = {"url": request.url.replace("*", "%2A"), "output": "json", "fl": "timestamp,original"}
        query |= {"filter": "statuscode:200", "limit": "-1", "fastLatest": "true"}
        reply = self._get(f"{_ARCHIVE}/cdx/search/cdx?{urlencode(query)}", request.policy, deadline)
        if reply.status != 200:
            raise service_error(_NAME, reply, "Try again later.")
        rows = parse(reply, list[tuple[str, str]], _NAME) if reply.body.strip() else []
        return rows[-1][0] if len(rows) > 1 else None

    def _get(self, url: str, policy: Policy, deadline: float) -> HttpResponse:
        if time.monotonic() < self._paused_until:
            raise _too_many_calls(self._paused_until)
        reply = self.web.get(url, policy, deadline=deadline, before_redirect=_stay_in_archive)
        if reply.status == 429 and "Memento-Datetime" not in reply.headers:
            self._paused_until = time.monotonic() + (reply.retry_after or 60)
            raise _too_many_calls(self._paused_until)
        if reply.status != 200 and b"AdministrativeAccessControlException" in reply.body:
            raise Miss("This site is excluded from the Wayback Machine.")
        return reply


def _stay_in_archive(target: str) -> None:
    if not f".{urls.hostname(target)}".endswith(".archive.org"):
        raise Miss("The Wayback Machine's capture only redirects to another page.")


def _too_many_calls(until: float) -> FetchyardError:
    seconds = until - time.monotonic()
    cause = f"{_NAME} allows no more requests for {seconds:.0f} s."
    return FetchyardError("rate_limited", cause, "Try again then.", blame="tier", transient=True, retry_after=seconds)
