"""The interface of a tier, and what it is given and gives back."""

import contextlib
import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from fetchyard.failures import FetchyardError
from fetchyard.kinds.fetch import FetchSpec
from fetchyard.policy import Policy
from fetchyard.settings import Settings
from fetchyard.work import Tally
from fetchyard_worker.extract import Document, extract, is_challenge
from fetchyard_worker.extract.challenge import challenge_error
from fetchyard_worker.extract.inline import escape
from fetchyard_worker.fetching.robots import RobotsCache
from fetchyard_worker.net.web import RedirectLoop, Web, status_error

_LARGE_BODY_BYTES = 2_000_000
# Parsing takes many times a body's size in memory, and gains nothing from threads.
_one_large_body = threading.Lock()


@dataclass
class PageRequest:
    spec: FetchSpec
    policy: Policy
    etag: str | None = None
    last_modified: str | None = None
    host_delay: float = 0.0
    """The pause between requests to the host that was in force when the step was claimed."""
    may_redirect: Callable[[str], bool] | None = None
    whole_site: bool = False
    """The page is one of a crawl's, which needs its links."""


@dataclass
class Fetched:
    document: Document
    final_url: str
    tier: str
    etag: str | None = None
    last_modified: str | None = None
    address: str | None = None
    screenshot: bytes | None = None
    archived_at: float | None = None
    warnings: list[str] = field(default_factory=list)


class Miss(Exception):
    """The tier has no copy of this page, which is nobody's fault. The argument says why."""


class NotModified(Exception):
    """The stored page is still the current one."""


@dataclass
class Errand:
    """One page on its way through the cascade."""

    request: PageRequest
    robots: RobotsCache
    timeout: float
    """Seconds that each tier may take."""
    tallies: list[Tally] = field(default_factory=list)

    @property
    def url(self) -> str:
        return self.request.spec.url

    @property
    def policy(self) -> Policy:
        return self.request.policy

    @property
    def wants_text_only(self) -> bool:
        """Neither the page's own markup nor its links are asked for, so another source of its text will do."""
        spec = self.request.spec
        return not (spec.target_selector or spec.whole_page or self.request.whole_site)

    def robots_allow(self, url: str) -> bool:
        return self.robots.get(url, self.policy, self.timeout).allows(url)

    def check_redirect(self, target: str) -> None:
        """Raises unless the page may lead on to `target`, a clean URL."""
        if self.request.may_redirect and not self.request.may_redirect(target):
            raise FetchyardError("out_of_scope", f"The page redirects to {target}, which is outside the crawl.")
        try:
            self.policy.check_url(target)
        except FetchyardError as error:
            code = "http_error" if error.code == "invalid_request" else error.code
            raise FetchyardError(
                code, f"The page redirects to a refused address. {error.message}", blame="us"
            ) from None
        self.robots.get(target, self.policy, self.timeout).check(target)

    def redirect_checker(self, limit: int) -> Callable[[str], None]:
        """`check_redirect` for one tier's try, which may be sent on `limit` times."""
        hops = itertools.count(1)

        def check(target: str) -> None:
            if next(hops) > limit:
                raise RedirectLoop(limit)
            self.check_redirect(target)

        return check

    def read(self, body: bytes, url: str, content_type: str | None) -> Document:
        spec = self.request.spec
        with _one_large_body if len(body) > _LARGE_BODY_BYTES else contextlib.nullcontext():
            return extract(
                body,
                url,
                content_type=content_type,
                target_selector=spec.target_selector,
                whole_page=spec.whole_page,
                size_checked=True,
            )

    def compose(self, title: str, *blocks: str) -> Document:
        """A document from blocks of markdown that a fast path has written."""
        title = " ".join(title.split())
        text = "\n\n".join([f"# {escape(title)}", *(block.strip("\r\n") for block in blocks if block.strip())])
        document = self.read(text.encode(errors="replace"), self.url, "text/markdown; charset=utf-8")
        document.title = title
        return document


class Tier(ABC):
    """One way to get a page. Thread-safe."""

    name: ClassVar[str]
    kind: ClassVar[Literal["fast_path", "live", "archive"]] = "live"
    """A live tier asks the site itself, after robots.txt. The others read a copy or an API."""
    renders: ClassVar[bool] = False
    """It can wait for a selector and take a screenshot."""

    def __init__(self, settings: Settings, web: Web) -> None:
        self.settings, self.web = settings, web

    def applies(self, errand: Errand) -> bool:
        """Whether this is a page that the tier could have. No request is made to find out."""
        return True

    def declines(self, failures: list[FetchyardError]) -> str | None:
        """Why the tier would be of no use after the earlier tiers' failures."""
        return None

    @abstractmethod
    def fetch(self, errand: Errand) -> Fetched:
        """Raises FetchyardError, Miss or NotModified."""

    def check(self) -> str | None:
        """Try the tier for `fetchyard doctor`. Returns what was found, or raises FetchyardError with the cure."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of what the tier has started."""


def check_status(status: int, body: bytes, retry_after: float | None = None) -> None:
    """Raise what a site's reply amounts to, unless it is a success."""
    if 200 <= status < 300:
        return
    if status not in (404, 410) and retry_after is None and is_challenge(body):
        raise challenge_error()
    raise status_error(status, retry_after)
