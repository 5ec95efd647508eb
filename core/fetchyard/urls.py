"""URL rules: what we accept, what we request, and when two addresses are the same page."""

import hashlib
import ipaddress
import re
import string
from functools import lru_cache
from urllib.parse import quote, urlsplit

import idna

from fetchyard.failures import FetchyardError, invalid

_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")
_NUMERIC_LABEL = re.compile(r"0x[0-9a-f]*|[0-9]+")
_SCHEMELESS = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[[0-9a-fA-F:.]+\])(:\d+)?([/?#]|$)")
_TRACKING = re.compile(
    r"(utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|twclid|igshid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi"
    r"|mkt_tok|srsltid|phpsessid|jsessionid)(=|$)",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)


def digest(*parts: object) -> str:
    """A fixed-width key, since a URL can be longer than an index entry may be."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def clean(url: str) -> str:
    """The URL as a browser would request it, without its fragment. Raises `invalid_request` if there is none."""
    text = url.strip()
    if _SCHEMELESS.match(text):
        text = "https://" + text
    try:
        before_query, mark, query = text.partition("#")[0].partition("?")
        parts = urlsplit(before_query.replace("\\", "/"))
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
            raise ValueError("it must start with http:// or https:// and name a host")
        if "@" in parts.netloc:
            raise invalid("A URL may not hold a user name or password, since URLs are stored and shown. Remove them.")
        if parts.port == 0:
            raise ValueError("its port is 0")
        host = _clean_host(parts.hostname)
        port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
        path = quote(_without_dot_segments(parts.path), safe="%/:@!$&'()*+,;=[]|")
        query = quote(re.sub(r"[\t\r\n]", "", query), safe="%/:@!$&'()*+,;=?[]|")
    except ValueError as error:
        # What stands before an @ may be a password, and the parser's own words may quote it.
        shown, reason = ("…@" + url.rpartition("@")[2], "") if "@" in url else (url, f": {error}")
        raise invalid(
            f"{shown[:200]!r} is not a web address{reason}. Write it like https://example.org/page."
        ) from None
    return f"{parts.scheme}://{host}{port}{path}{mark}{query}"


@lru_cache(maxsize=8192)
def normalize(url: str) -> str:
    """One spelling for all addresses of a page: cleaned, evenly escaped, and without tracking parameters."""
    address, _, query = _ESCAPE.sub(_even_escape, clean(url)).partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return clean(_SESSION_IN_PATH.sub("", address)) + (f"?{kept}" if kept else "")


def try_normalize(url: str) -> str | None:
    try:
        return normalize(url)
    except FetchyardError:
        return None


def without_credentials(text: str) -> str:
    return re.sub(r"://(?:[^/\s]{0,500}|[^/\s:]{0,200}:(?!\d+/)\S{0,200})@", "://", text) if "@" in text else text


def hostname(url: str) -> str:
    return urlsplit(url).hostname or ""


def host_and_port(url: str) -> str:
    """What politeness is counted by. A default port is left out, so http and https share their limits."""
    return urlsplit(url).netloc


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


@lru_cache(maxsize=1024)
def _clean_host(host: str) -> str:
    if ":" in host:
        if "%" in host:
            raise ValueError("an IPv6 zone is not allowed")
        return f"[{ipaddress.IPv6Address(host).compressed}]"
    if not host.isascii():
        host = idna.encode(host, uts46=True).decode()
    if len(host) > 254 or not _HOST_NAME.fullmatch(host):
        raise ValueError("its host is not a valid name")
    labels = host.removesuffix(".").split(".")
    return _ipv4(labels) if _NUMERIC_LABEL.fullmatch(labels[-1]) else ".".join(labels)


def _ipv4(labels: list[str]) -> str:
    """Browsers read 2130706433, 0x7f.1 and 0177.0.0.1 as 127.0.0.1, so the guard must too."""
    if len(labels) > 4 or not all(map(_NUMERIC_LABEL.fullmatch, labels)):
        raise ValueError("its host is not a valid address")
    *leading, last = (int(label + "0" * (label == "0x"), _base(label)) for label in labels)
    if any(number > 255 for number in leading) or last >= 256 ** (4 - len(leading)):
        raise ValueError("its host is not a valid address")
    return str(ipaddress.IPv4Address(sum(number << 8 * (3 - at) for at, number in enumerate(leading)) + last))


def _base(label: str) -> int:
    return 16 if label.startswith("0x") else 8 if label.startswith("0") else 10


def _without_dot_segments(path: str) -> str:
    segments = path.split("/")[1:]
    kept: list[str] = []
    for position, segment in enumerate(segments, 1):
        dots = segment.lower().replace("%2e", ".")
        if dots not in (".", ".."):
            kept.append(segment)
            continue
        if dots == ".." and kept:
            kept.pop()
        if position == len(segments):
            kept.append("")
    return "/" + "/".join(kept)


def _even_escape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return "%25"
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()
