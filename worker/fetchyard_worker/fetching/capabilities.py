"""Which tiers and fast paths the settings turn on. Nothing here uses the network or imports a tier."""

from importlib.util import find_spec

from fetchyard.settings import Settings
from fetchyard.settings.fetching import FAST_PATHS, TIERS
from fetchyard.status import Capability
from fetchyard_worker.fetching.tiers.chromium.locate import find_chromium


def named_tiers(settings: Settings) -> list[str]:
    """In order. FETCHYARD_TIERS narrows the fast paths only if it names one of them."""
    fast_paths = [name for name in settings.tiers if name in FAST_PATHS] or FAST_PATHS
    return [*fast_paths, *(name for name in settings.tiers or TIERS if name in TIERS)]


def capabilities(settings: Settings) -> list[Capability]:
    browser = _browser(settings)
    ads_filtered = settings.adblock_filters_url and browser.state != "off" and not settings.crawl4ai_url
    found = [
        Capability(name="http", state="on"),
        browser,
        _service(
            "firecrawl",
            settings.firecrawl_url and settings.firecrawl_enabled,
            "FIRECRAWL_ENABLED is false." if settings.firecrawl_url else "Set FIRECRAWL_URL.",
        ),
        _service("solver", settings.solver_url and settings.solver_enabled, "Set SOLVER_URL and SOLVER_ENABLED=true."),
        _service(
            "wayback", settings.wayback_enabled, "Only for archive requests. WAYBACK_ENABLED=true makes it a fallback."
        ),
        _service("kiwix", settings.kiwix_url, "Set KIWIX_URL."),
        _service("hister", settings.hister_url, "Set HISTER_URL."),
        Capability(name="github", state="unverified")
        if settings.github_token
        else Capability(name="github", state="on", detail="60 API requests an hour; GITHUB_TOKEN raises that."),
        Capability(name="llms_txt", state="on", detail="for the domains that the domains file lists")
        if settings.domains_file
        else Capability(name="llms_txt", state="off", detail="List domains under llms_txt in FETCHYARD_DOMAINS_FILE."),
        _service("youtube", settings.youtube_ignore_robots, "Only where robots.txt allows; see YOUTUBE_IGNORE_ROBOTS."),
        _service("reddit", settings.reddit_ignore_robots, "Only where robots.txt allows; see REDDIT_IGNORE_ROBOTS."),
    ]
    named = named_tiers(settings)
    return [
        *(one if one.name in named else _service(one.name, False, "Add it to FETCHYARD_TIERS.") for one in found),
        _service("adblock", ads_filtered and "browser" in named, "Set ADBLOCK_FILTERS_URL, for the local browser."),
    ]


def _service(name: str, configured: object, cure: str) -> Capability:
    return Capability(name=name, state="unverified") if configured else Capability(name=name, state="off", detail=cure)


def _browser(settings: Settings) -> Capability:
    if settings.crawl4ai_url:
        return Capability(name="browser", state="unverified")
    if find_spec("crawl4ai") is None:
        return _service("browser", False, "Run `pip install 'fetchyard[browser]'`, or set CRAWL4AI_URL.")
    cure = "No Chromium was found. Install it, run `playwright install chromium`, or set FETCHYARD_BROWSER_PATH."
    if settings.browser_path:
        cure = f"{settings.browser_path} is not a program. Correct FETCHYARD_BROWSER_PATH."
    return _service("browser", find_chromium(settings), cure)
