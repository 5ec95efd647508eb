"""Finds a Chromium without importing Playwright."""

import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from fetchyard.settings import Settings

_PROGRAMS = (
    # The headless shell opens no window for each page, and so costs far less.
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_IN_PLAYWRIGHT = ("chrome", "chrome.exe", "*.app/Contents/MacOS/*", "*headless?shell", "*headless?shell.exe")


def find_chromium(settings: Settings) -> str | None:
    if settings.browser_path:
        found = shutil.which(settings.browser_path.expanduser())
    else:
        found = next(filter(None, map(shutil.which, _PROGRAMS)), None) or _playwrights_own()
    return found and str(Path(found).absolute())


def _playwrights_own() -> str | None:
    folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or user_cache_path("ms-playwright", False, opinion=False)
    installed = (path for name in _IN_PLAYWRIGHT for path in Path(folder).glob(f"chromium*/chrome*/{name}"))
    newest = max(installed, key=lambda path: ("headless" in path.name, path.stat().st_mtime), default=None)
    return str(newest) if newest else None
