"""The interface of a tier, and what it is given and gives back."""

import contextlib
import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from fetchyard.cookies import CookieJar
from fetchyard.failures import FetchyardError
from fetchyard.kinds.fetch import FetchSpec
from fetchyard.policy import Policy
from fetchyard.results import Source
from fetchyard.settings import Settings, variable_name
from fetchyard.status import Capability
from fetchyard.work import Sighting, Tally
from fetchyard_worker.bulk_lock import BulkLock
from fetchyard_worker.extract import Document, extract
from fetchyard_worker.extract.challenge import challenge_error, is_challenge
from fetchyard_worker.extract.false_success import is_login_address, login_error
from fetchyard_worker.extract.frames import is_same_site
from fetchyard_worker.extract.inline import escape
from fetchyard_worker.extract.sniffing import document_type
from fetchyard_worker.fetching.robots import RobotsCache
from fetchyard_worker.net.web import RedirectLoop, Web, status_error

UTF8_HTML, UTF8_MARKDOWN = "text/html; charset=utf-8", "text/markdown; charset=utf-8"
_LARGE_BODY_BYTES = 2_000_000
# Parsing takes many times a body's size in memory, and gains nothing from threads.
_one_large_body = threading.Lock()


@dataclass
class Response:
    document: Document
    final_url: str
    etag: str | None = None
    last_modified: str | None = None
    address: str | None = None
    screenshot: bytes | None = None
    archived_at: float | None = None
    warnings: list[str] = field(default_factory=list)
    tier: str = field(default="", init=False)


class Miss(Exception):
    """The tier has no copy of this page, which is nobody's fault. The argument says why."""


class NotModified(Exception):
    """The stored page is still the current one."""


@dataclass
class Request:
    """A page that is asked for, with what a tier needs to get it politely and to read it."""

    spec: FetchSpec
    policy: Policy
    robots: RobotsCache
    validators: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The headers of a conditional request, by the URL that they hold for."""
    host_delay: float = 0.0
    """The pause between requests to the host that was in force when the step was claimed."""
    may_redirect: Callable[[str], bool] | None = None
    needs_links: bool = False
    """The page's links will be followed, so only the live page will do."""
    links_only: bool = False
    """Nothing but the title and the links will be used."""
    bulk_lock: BulkLock | None = None
    """None if a caller waits for this one page."""
    cookies: CookieJar = field(default_factory=CookieJar)
    """What sites have set in this fetch, or in its crawl."""
    tallies: list[Tally | Sighting] = field(default_factory=list)
    no_store: bool = field(default=False, init=False)
    """The site forbade reusing its reply. That holds also if a later tier reads the page."""

    @property
    def url(self) -> str:
        return self.spec.url

    @property
    def timeout(self) -> float:
        """Seconds that each tier may take."""
        return self.spec.timeout_seconds or self.policy.settings.fetch_timeout_seconds

    @property
    def wants_text_only(self) -> bool:
        """Neither the page's own markup nor its links are asked for, so another source of its text will do."""
        return not (self.spec.target_selector or self.spec.whole_page or self.spec.keep_source or self.needs_links)

    def robots_allow(self, url: str) -> bool:
        return self.robots.get(url, self.policy, self.timeout).allows(url)

    def check_redirect(self, target: str) -> None:
        """Raises unless the page may lead on to `target`, a clean URL."""
        try:
            self._check_target(target)
        except FetchyardError as error:
            # Login pages are mostly out of scope or barred by robots.txt, which is not why this page is missing.
            if error.code in ("out_of_scope", "robots_disallowed") and not error.transient and is_login_address(target):
                raise login_error() from None
            raise

    def _check_target(self, target: str) -> None:
        if self.may_redirect and not self.may_redirect(target):
            raise FetchyardError("out_of_scope", f"The page redirects to {target}, which is outside the crawl.")
        try:
            self.policy.check_url(target)
        except FetchyardError as error:
            code = "http_error" if error.code == "invalid_request" else error.code
            cause = f"The page redirects to a refused address. {error.cause}"
            raise FetchyardError(code, cause, error.cure, blame="us") from None
        self.robots.get(target, self.policy, self.timeout).check(target)

    def redirect_checker(self) -> Callable[[str], None]:
        """`check_redirect` for one tier's try, which may be sent on only so often."""
        hops, limit = itertools.count(1), self.policy.settings.max_redirects

        def check(target: str) -> None:
            if next(hops) > limit:
                raise RedirectLoop(limit)
            self.check_redirect(target)

        return check

    def lock_for(self, size: int, *, in_process: bool = True) -> contextlib.AbstractContextManager[object]:
        """What to hold while computing on a text of this size. Small pages do not wait for a large one."""
        if size > _LARGE_BODY_BYTES:
            return _one_large_body
        return self.bulk_lock.held() if self.bulk_lock and in_process else contextlib.nullcontext()

    def read(
        self, body: bytes, url: str, content_type: str | None, *, rendered: bool = False, frames_follow: bool = False
    ) -> Document:
        with self.lock_for(len(body), in_process=not document_type(body, url, content_type)):
            document = extract(
                body,
                url,
                content_type=content_type,
                target_selector=self.spec.target_selector,
                whole_page=self.spec.whole_page,
                size_checked=True,
                rendered=rendered,
                max_unpacked_bytes=self.policy.settings.max_pdf_bytes,
                frames_follow=frames_follow,
                # The form of a site that has signed us out must be recognised.
                links_only=self.links_only and not self.spec.login,
            )
        document.source = Source(body, content_type)
        return document

    def check_frame(self, page_url: str, url: str) -> None:
        """Raises unless a frame of the page may be read from this clean URL."""
        if not is_same_site(url, page_url):
            raise FetchyardError("out_of_scope", "It leads to another site.")
        self.policy.check_url(url)
        self.robots.get(url, self.policy, self.timeout).check(url)

    def compose(self, title: str, *blocks: str) -> Document:
        """A document from blocks of markdown that a fast path has written."""
        title = " ".join(title.split())
        text = "\n\n".join([f"# {escape(title)}", *(block.strip("\r\n") for block in blocks if block.strip())])
        document = self.read(text.encode(errors="replace"), self.url, UTF8_MARKDOWN)
        document.title = title
        return document


@dataclass
class Tier(ABC):
    """One way to get a page. Thread-safe."""

    settings: Settings
    web: Web
    name: ClassVar[str]
    kind: ClassVar[Literal["fast_path", "live", "archive"]] = "live"
    """A live tier asks the site itself, after robots.txt. The others read a copy or an API."""
    renders: ClassVar[bool] = False
    """It can wait for a selector and take a screenshot."""
    takes_logins: ClassVar[bool] = False
    """It asks the site from this machine. No other tier learns of a page that is read with a login."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The settings that turn it on."""
    use_while_off: ClassVar[str] = ""
    """What it still serves without them, if anything."""

    def __post_init__(self) -> None:  # noqa: B027
        """Make the state that the tier keeps between requests."""

    @classmethod
    def capability(cls, settings: Settings) -> Capability:
        """From the settings alone."""
        if missing := [name for name in cls.needs if not getattr(settings, name)]:
            cure = " and ".join(variable_name(n) + ("=true" if getattr(settings, n) is False else "") for n in missing)
            detail = f"{cls.use_while_off} {cure} lifts that limit." if cls.use_while_off else f"Set {cure}."
            return Capability(name=cls.name, state="off", detail=detail)
        return Capability(name=cls.name, state="unverified" if cls.needs else "on")

    def applies(self, request: Request) -> bool:
        """Whether this is a page that the tier could have. No request is made to find out."""
        return True

    def declines(self, failures: list[FetchyardError]) -> str | None:
        """Why the tier would be of no use after the earlier tiers' failures."""
        return None

    @abstractmethod
    def fetch(self, request: Request) -> Response:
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
