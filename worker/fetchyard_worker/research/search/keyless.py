"""DuckDuckGo, Mojeek and Brave through the ddgs library. It needs no key, and is off unless the operator names them."""

from fetchyard.extras import install_command
from fetchyard.failures import invalid
from fetchyard.settings import Settings
from fetchyard_worker.research.ranking.loading import first_line, installed
from fetchyard_worker.research.search.replies import WebQuery, WebReply, unavailable, web_hits

_RESULTS = 20
# ddgs wants a country with each language. Most share a code.
_COUNTRIES = {
    "en": "us",
    "ja": "jp",
    "zh": "cn",
    "ko": "kr",
    "sv": "se",
    "da": "dk",
    "cs": "cz",
    "uk": "ua",
    "el": "gr",
}


def how_to_install_ddgs() -> str:
    return f"FETCHYARD_DDGS_ENGINES needs the ddgs library; install it with `{install_command('ddgs')}`."


class Keyless:
    def __init__(self, settings: Settings) -> None:
        self._engines, self._timeout = settings.ddgs_engines, settings.search_timeout_seconds

    def __str__(self) -> str:
        return f"ddgs ({', '.join(self._engines)})"

    def refusal(self) -> None:
        """The library does not say when an engine asks for a pause."""

    def search(self, query: WebQuery) -> WebReply:
        if not installed("ddgs"):
            raise unavailable(how_to_install_ddgs(), transient=False)
        import ddgs
        from ddgs.exceptions import DDGSException

        # A name that ddgs does not know would make it ask engines that the operator never chose.
        engines = [name for name in self._engines if name in (query.engines or self._engines)]
        if not engines:
            raise invalid(f"engines: {self} has no {', '.join(query.engines)}. Choose from those, or set SEARXNG_URL.")
        language, _, country = (query.language or "").lower().partition("-")
        language = language if len(language) == 2 else "en"
        try:
            rows = ddgs.DDGS(timeout=round(self._timeout) or 1).text(
                query.text,
                region=f"{country or _COUNTRIES.get(language, language)}-{language}",
                timelimit=query.time_range and query.time_range[0],
                max_results=_RESULTS,
                page=query.pageno,
                backend=",".join(engines),
            )
        except DDGSException as error:
            reason = f"{self} found nothing or was refused; it cannot tell which ({first_line(error)})."
            raise unavailable(f"{reason} Try other words, or set SEARXNG_URL.") from None
        rows = [{**row, "url": row.get("href"), "content": row.get("body"), "engine": "ddgs"} for row in rows]
        ignored = query.category not in (None, "general")
        return WebReply(
            hits=web_hits(rows), warnings=[f"{self} has no categories, so it searched the whole web."] * ignored
        )
