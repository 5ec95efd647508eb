"""The operator's outbound proxies, and which of them serves a host."""

import base64
import contextlib
import ipaddress
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings


@dataclass(frozen=True)
class Proxy:
    setting: str
    host: str
    port: int
    headers: dict[str, str]
    resolves: bool
    """The operator trusts it to look names up, and to refuse private addresses itself."""


@dataclass(frozen=True)
class Proxies:
    by_scheme: dict[str, tuple[str, str]]
    """The name and the value of the setting that serves each scheme."""
    exceptions: str = ""
    resolves: bool = False

    @classmethod
    def for_pages(cls, settings: Settings) -> "Proxies":
        choices = [
            ("http", "HTTP_PROXY", settings.http_proxy),
            ("https", "HTTPS_PROXY", settings.https_proxy),
            ("http", "ADBLOCK_PROXY_URL", settings.adblock_proxy_url),
            ("https", "ADBLOCK_PROXY_URL", settings.adblock_proxy_url),
        ]
        by_scheme = {scheme: (name, url.get_secret_value()) for scheme, name, url in choices if url}
        return cls(by_scheme, settings.no_proxy, settings.proxy_resolves)

    def choose(self, scheme: str, host: str, port: int) -> Proxy | None:
        if scheme not in self.by_scheme or self._excepts(host, port):
            return None
        proxy = parse_proxy(*self.by_scheme[scheme], resolves=self.resolves)
        # Another machine's loopback is not the one that was allowed.
        return None if urls.is_loopback(host) and not urls.is_loopback(proxy.host) else proxy

    def _excepts(self, host: str, port: int) -> bool:
        for entry in self.exceptions.lower().replace(",", " ").split():
            name = entry.removesuffix(f":{port}").lstrip("*.").strip("[]")
            if entry == "*" or host == name or host.endswith(f".{name}"):
                return True
            with contextlib.suppress(ValueError):
                if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                    return True
        return False


def parse_proxy(setting: str, url: str, *, resolves: bool = False) -> Proxy:
    # Checked on use, since a shell's proxy variables must not stop commands that fetch nothing.
    with contextlib.suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme == "http" and parts.hostname:
            headers = {"Proxy-Authorization": basic_auth(parts)} if parts.username else {}
            return Proxy(setting, parts.hostname, parts.port or 80, headers, resolves)
    message = f"Bad value for {setting}: expected an HTTP proxy, such as http://proxy.example:3128."
    raise FetchyardError("bad_setting", message, blame="us")


def basic_auth(url: SplitResult) -> str:
    pair = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return f"Basic {base64.b64encode(pair.encode()).decode()}"
