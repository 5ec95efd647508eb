"""What a request and the operator's lists let through, and what they favour. We enforce these ourselves."""

import re
import time
from datetime import UTC, datetime

from fetchyard.domain_patterns import matches
from fetchyard.domain_rules import rules_for
from fetchyard.kinds.search import SearchSpec
from fetchyard.kinds.summarize import SummarizeSpec
from fetchyard.settings import Settings
from fetchyard.store.pages.library import SearchablePage

_DAY = 86_400
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_HALF_LIFE_DAYS = 90
_BOOST = 0.2


class Filters:
    def __init__(self, settings: Settings, spec: SearchSpec | SummarizeSpec) -> None:
        self._spec = spec
        self._rules = rules_for(settings, spec.domain_profile)
        # A time range has already said how new is new enough.
        self._recency_weight = 0 if spec.time_range else settings.rerank_recency_weight
        self.included, self._excluded = (
            [_pattern(part) for domain in domains for part in domain.split(",") if part.strip()]
            for domains in (spec.include_domains, spec.exclude_domains)
        )
        hosts = tuple(pattern.partition("/")[0] for pattern in self.included)
        self.hosts = hosts if all(host.isascii() for host in hosts) else ()
        """Text that every admitted URL holds one of, to narrow a search before it starts."""

    def admits(self, url: str) -> bool:
        if self._rules.blocks(url) or any(matches(pattern, url) for pattern in self._excluded):
            return False
        return not self.included or any(matches(pattern, url) for pattern in self.included)

    def admits_page(self, page: SearchablePage) -> bool:
        """A stored page's date is the one that it states, else when it was fetched."""
        spec = self._spec
        date = _seconds(page.published) or page.fetched_at
        if spec.time_range and time.time() - date > _DAYS_IN[spec.time_range] * _DAY:
            return False
        wanted, stated = (re.split("[-_]", (code or "").lower())[0] for code in (spec.language, page.language))
        return (wanted in ("", "all", "auto", stated) or not stated) and self.admits(page.url)

    def weigh(self, score: float, url: str, published: str | None) -> float:
        """The score, raised in proportion for a boosted domain and for a recent date."""
        date = _seconds(published)
        age = (time.time() - date) / _DAY if date else None
        recency = 0.5 ** (max(age, 0) / _HALF_LIFE_DAYS) if age is not None and age > -2 else 0
        return float(score * (1 + _BOOST * self._rules.boosts(url) + self._recency_weight * recency))


def _pattern(domain: str) -> str:
    """People write a domain as `https://example.org/`, `*.example.org` and `site:example.org` too."""
    host, slash, path = re.sub(r"^(site:)?(https?://)?(\*?\.)?", "", domain.strip(), flags=re.IGNORECASE).partition("/")
    return (host.lower() + slash + path).rstrip("/")


def _seconds(published: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(published or "")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
