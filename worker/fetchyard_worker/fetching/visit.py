"""One page's walk down the tiers: which are tried, what counts against them, and which failure is reported."""

import time
from dataclasses import dataclass, field

from fetchyard import urls
from fetchyard.domain_stats import EXCUSED
from fetchyard.failures import FetchyardError
from fetchyard.results import Attempt
from fetchyard.telemetry.recorder import tier_tried
from fetchyard.work import Tally
from fetchyard_worker.extract import ScriptShell
from fetchyard_worker.fetching.tiers.base import Errand, Fetched, Miss, NotModified, Tier

_FINAL_CODES = {"blocked_address", "blocked_domain", "out_of_scope", "invalid_request", "too_large", "unsupported_type"}


@dataclass
class Visit:
    """Exactly one of `page`, `not_modified`, `error` and `too_soon` is set."""

    page: Fetched | None = None
    not_modified: bool = False
    error: FetchyardError | None = None
    attempts: list[Attempt] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    crawl_delay: float | None = None
    """What robots.txt asks for; None if it was not consulted."""
    too_soon: bool = False
    """robots.txt asks for a longer pause than was kept, so the page was not requested."""


class Walk:
    def __init__(self, errand: Errand) -> None:
        self.errand = errand
        self.host = urls.host_and_port(errand.url)
        self.visit = Visit(tallies=errand.tallies)
        self.failures: list[FetchyardError] = []
        """Those of the live tiers, and of robots.txt before them."""
        self._thin: Fetched | None = None

    @property
    def over(self) -> bool:
        """No tier of any kind could change the outcome."""
        visit = self.visit
        return bool(visit.page or visit.not_modified or visit.too_soon or any(map(_is_final, self.failures[-1:])))

    @property
    def site_has_spoken(self) -> bool:
        """Another live tier would get the same answer."""
        return any(error.blame == "page" and not isinstance(error, ScriptShell) for error in self.failures)

    @property
    def site_is_unheard(self) -> bool:
        return all(map(_is_breakdown, self.failures))

    @property
    def has_thin_page(self) -> bool:
        return self._thin is not None

    def skip(self, tier: str, reason: str) -> None:
        self.visit.attempts.append(Attempt(tier=tier, outcome="skipped", reason=reason))

    def attempt(self, tier: Tier) -> None:
        if self.errand.policy.rules.skips_tier(tier.name, self.errand.url):
            return self.skip(tier.name, "tier_skip in the domains file names it for this address.")
        if reason := tier.declines(self.failures):
            return self.skip(tier.name, reason)
        started = time.monotonic()
        attempt = Attempt(tier=tier.name, outcome="ok")
        worked: bool | None = True
        try:
            self._accept(tier, tier.fetch(self.errand))
        except NotModified:
            attempt.outcome, self.visit.not_modified = "not_modified", True
        except Miss as miss:
            attempt.outcome, attempt.reason, worked = "miss", str(miss), None
        except FetchyardError as error:
            attempt.outcome, attempt.reason = "failed", error.message
            worked = False if _is_tiers_own(error) else None
            asked_for = tier.kind == "archive" and self.errand.request.spec.archive
            if tier.kind == "live" or asked_for or (tier.kind == "fast_path" and _is_told_to_wait(error)):
                self.failures.append(error)
        attempt.seconds = round(time.monotonic() - started, 4)
        self.visit.attempts.append(attempt)
        tier_tried(attempt)
        name = tier.name + EXCUSED if worked is None else tier.name
        self.visit.tallies.append(Tally(self.host, name, bool(worked), attempt.seconds))
        return None

    def finish(self) -> Visit:
        visit = self.visit
        if visit.page or visit.not_modified or visit.too_soon:
            return visit
        if self._thin:
            # The best there is. Its document says that it is thin.
            visit.page = self._thin
            for attempt in visit.attempts:
                if attempt.tier == self._thin.tier:
                    attempt.outcome = "ok"
            visit.tallies = [t._replace(ok=True) if t.name == self._thin.tier else t for t in visit.tallies]
        else:
            visit.error = self._verdict()
        return visit

    def _accept(self, tier: Tier, page: Fetched) -> None:
        if page.document.needs_browser and tier.name == "http":
            self._thin = page
            raise ScriptShell("no_content", "The page has little text until its scripts run.")
        self.visit.page = page

    def _verdict(self) -> FetchyardError:
        """The failure that says most about the page, with every other tier's reason."""
        attempts = self.visit.attempts
        if self.failures:
            chief = max(self.failures, key=_weight)
        elif self.errand.request.spec.archive and attempts and attempts[-1].outcome == "miss":
            chief = FetchyardError("not_found", attempts[-1].reason or "")
        else:
            message = "No tier may fetch this page. Check FETCHYARD_TIERS, and tier_skip in the domains file."
            chief = FetchyardError("no_content", message, blame="us")
        # A failed job has no `attempts`, so this says why a tier that might have helped was not asked.
        skips_matter = not self.failures or _is_tiers_own(chief)
        told = [attempt for attempt in attempts if attempt.outcome != "skipped" or skips_matter]
        if all(attempt.reason == chief.message for attempt in told) and len(told) < 2:
            return chief
        reasons = "; ".join(
            f"{attempt.tier}: {(attempt.reason or '').partition('. ')[0].rstrip('.')}" for attempt in told
        )
        return FetchyardError(
            chief.code,
            f"{chief.message} ({reasons}.)",
            blame=chief.blame,
            # A helper that is down for a moment may yet get what the others could not.
            transient=chief.transient or (_is_tiers_own(chief) and any(error.transient for error in self.failures)),
            retry_after=chief.retry_after,
            status=chief.status,
        )


def _is_told_to_wait(error: FetchyardError) -> bool:
    return error.blame == "host" and (error.code == "rate_limited" or error.retry_after is not None)


def _is_final(error: FetchyardError) -> bool:
    barred = error.code == "robots_disallowed" and not error.transient
    return barred or error.code in _FINAL_CODES or _is_told_to_wait(error)


def _is_tiers_own(error: FetchyardError) -> bool:
    return error.blame == "tier" or error.code == "challenge" or isinstance(error, ScriptShell)


def _is_breakdown(error: FetchyardError) -> bool:
    """The tier failed before it learned anything about the page."""
    return error.blame in ("tier", "us") and error.status is None


def _weight(error: FetchyardError) -> tuple[bool, ...]:
    from_site = not _is_breakdown(error)
    return _is_final(error), from_site and not _is_tiers_own(error), error.code == "challenge", from_site
