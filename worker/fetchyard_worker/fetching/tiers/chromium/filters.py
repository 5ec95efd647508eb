"""Ad and tracker filters, from the EasyList-format lists of ADBLOCK_FILTERS_URL."""

import contextlib
import time
from pathlib import Path

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard_worker.net.services import call_service, service_place
from fetchyard_worker.net.web import redirect_target

_FRESH_SECONDS = 86_400
_DOWNLOAD_SECONDS = 10
_MAX_REDIRECTS = 3
_NAME = "A filter list (ADBLOCK_FILTERS_URL)"
# Chromium's names for kinds of request, where the lists use others.
_KINDS = {"Document": "subdocument", "XHR": "xmlhttprequest", "Fetch": "xmlhttprequest"}


class AdFilter:
    def __init__(self, settings: Settings) -> None:
        self.warnings: list[str] = []
        self._engine = None
        if not settings.adblock_filters_url:
            return
        import adblock

        rules = adblock.FilterSet()
        for url in settings.adblock_filters_url:
            try:
                rules.add_filter_list(_cached_list(settings, url, settings.home / "adblock"), rule_types="networkonly")
            except FetchyardError as error:
                self.warnings.append(f"Some ads and trackers were not blocked. {error.message}")
        self._engine = adblock.Engine(rules)

    def blocks(self, url: str, page_url: str, kind: str) -> bool:
        if self._engine is None:
            return False
        return bool(self._engine.check_network_urls(url, page_url, _KINDS.get(kind, kind.lower())).matched)


def check(settings: Settings) -> str:
    return (
        f"{sum(len(_download(settings, url).splitlines()) for url in settings.adblock_filters_url):,} lines of filters"
    )


def _download(settings: Settings, url: str) -> str:
    for _ in range(_MAX_REDIRECTS + 1):
        reply = call_service(settings, "GET", url, name=_NAME, timeout=_DOWNLOAD_SECONDS)
        if reply.status == 200 and not reply.body.lstrip().startswith(b"<"):
            return reply.text
        if "Location" not in reply.headers:
            break
        url = redirect_target(reply.url, reply.headers["Location"])
    cause = f"{service_place(url)} answered {reply.status} without a filter list."
    raise FetchyardError("http_error", cause, "Correct ADBLOCK_FILTERS_URL.", blame="tier")


def _cached_list(settings: Settings, url: str, folder: Path) -> str:
    file = folder / f"{urls.digest(url)}.txt"
    if not file.exists() or time.time() - file.stat().st_mtime > _FRESH_SECONDS:
        try:
            text = _download(settings, url)
        except FetchyardError:
            if not file.exists():  # an old list is better than none
                raise
        else:
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                partial = file.with_suffix(f".{time.time_ns()}")
                partial.write_text(text, encoding="utf-8")
                partial.replace(file)
            return text
    return file.read_text(encoding="utf-8")
