"""The adapter for requests, with connections that obey the policy and the deadline of the call that borrows them."""

import http.client
import io
import re
import socket
import ssl
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult

import certifi
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from fetchyard.failures import FetchyardError
from fetchyard.policy import Policy
from fetchyard_worker.net.dialing import describe, dial, remaining
from fetchyard_worker.net.proxies import Proxies, Proxy

_MAX_ORIGINS = 64
_IDLE_CONNECTIONS_PER_ORIGIN = 32
_IDLE_SECONDS = 60
_HEADER_LINE = re.compile(r"^[!-9;-~]+:[^\r\n]*", re.M)

# Its own limit is 100, which sites pass with their cookies and preload links. There is no other way to raise it.
http.client._MAXHEADERS = 500  # type: ignore[attr-defined]


@dataclass(slots=True)
class Exchange:
    """What a connection must know of the request that it carries, and what it reports back."""

    url: SplitResult
    target: str
    policy: Policy | None
    deadline: float
    proxies: Proxies
    address: str | None = None
    reused: bool = False


current: ContextVar[Exchange] = ContextVar("exchange")


class _TimedReader(io.RawIOBase):
    """A socket's timeout starts anew with each byte, so it is set to what is left before every read."""

    def __init__(self, line: socket.socket) -> None:
        self._line, self._raw, self._deadline = line, line.makefile("rb", 0), current.get().deadline

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self, 32_768)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._line.settimeout(remaining(self._deadline))
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, line: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(_TimedReader(line), *arguments, **options)  # type: ignore[arg-type]

    def begin(self) -> None:
        super().begin()
        # http.client drops all headers after a malformed line, the body's length among them. Browsers drop the line.
        if (unparsed := self.headers.get_payload()) and isinstance(unparsed, str):
            lines = [f"{name}: {value}" for name, value in self.headers.items()] + _HEADER_LINE.findall(unparsed)
            head = "\r\n".join([f"HTTP/1.{self.version % 10} {self.status}", *lines, "\r\n"])
            body, self.fp = self.fp, io.BufferedReader(io.BytesIO(head.encode("latin-1", "replace")))
            self.headers = None  # type: ignore[assignment]
            try:
                super().begin()
            finally:
                self.fp = body

    def _read_status(self) -> tuple[str, int, str]:
        # http.client passes over 100 Continue, but would take 103 Early Hints for the reply.
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status in (102, 103) else status, reason


class _HttpConnection(HTTPConnection):
    response_class = _TimedResponse
    _address: str | None = None
    _relay: Proxy | None = None
    _used_at: float | None = None

    @property
    def is_connected(self) -> bool:
        # Routers forget an idle connection without a word, and a request on it would wait out its deadline.
        return time.time() - (self._used_at or time.time()) < _IDLE_SECONDS and super().is_connected

    def _new_conn(self) -> socket.socket:
        exchange = current.get()
        scheme, host = exchange.url.scheme, exchange.url.hostname or ""
        proxy = exchange.proxies.choose(scheme, host, self.port)
        line, self._address, self._relay = dial(
            host, self.port, policy=exchange.policy, deadline=exchange.deadline, proxy=proxy, tls=scheme == "https"
        )
        self._used_at = None
        return line

    def request(self, method: str, url: str, body: Any = None, headers: Any = None, **options: Any) -> None:
        exchange = current.get()
        if self.sock is None:
            self.connect()
        elif exchange.policy and self._address:
            # It may have been opened for a job that was allowed more.
            exchange.policy.check_address(exchange.url.hostname or "", self._address)
        exchange.address, exchange.reused, self._used_at = self._address, bool(self._used_at), time.time()
        # Not `url`, which urllib3 has escaped anew, unlike a browser.
        target = exchange.target
        if self._relay:
            target, headers = f"http://{exchange.url.netloc}{target}", {**headers, **self._relay.headers}
        super().request(method, target, body, headers, **options)


class _TlsConnection(_HttpConnection, HTTPSConnection):
    pass


class Adapter(HTTPAdapter):
    """Leaves out the work that requests repeats for each call: cookies, proxy variables and certificate files."""

    def __init__(self, ca_bundle: Path | None) -> None:
        super().__init__()
        self._ca_bundle = ca_bundle
        self._pools: dict[tuple[str, str], urllib3.HTTPConnectionPool] = {}
        self._changing = threading.Lock()

    def get_connection_with_tls_context(self, *_: Any, **__: Any) -> urllib3.HTTPConnectionPool:
        url = current.get().url
        origin = (url.scheme, url.netloc)
        with self._changing:
            pool = self._pools[origin] = self._pools.pop(origin) if origin in self._pools else self._new_pool(url)
            if len(self._pools) > _MAX_ORIGINS:
                # A pool closes its connections once the last call that uses it has let go of it.
                del self._pools[next(iter(self._pools))]
        return pool

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The shared TLS context always verifies."""

    def request_url(self, *_: Any, **__: Any) -> str:
        return "/"

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp

    def close(self) -> None:
        with self._changing:
            for pool in self._pools.values():
                pool.close()
            self._pools.clear()

    def _new_pool(self, url: SplitResult) -> urllib3.HTTPConnectionPool:
        host, size = url.hostname or "", _IDLE_CONNECTIONS_PER_ORIGIN
        pool: urllib3.HTTPConnectionPool
        if url.scheme == "https":
            pool = urllib3.HTTPSConnectionPool(host, url.port or 443, maxsize=size, ssl_context=self._tls)
            pool.ConnectionCls = _TlsConnection
        else:
            pool = urllib3.HTTPConnectionPool(host, url.port or 80, maxsize=size)
            pool.ConnectionCls = _HttpConnection
        return pool

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = urllib3.util.create_urllib3_context()
        context.load_default_certs()
        context.load_verify_locations(certifi.where())
        if added := self._ca_bundle:
            try:
                if added.is_dir():
                    context.load_verify_locations(capath=added)
                else:
                    context.load_verify_locations(cafile=added)
            except OSError as error:
                reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else describe(error)
                cause = f"Bad value for REQUESTS_CA_BUNDLE: cannot read {added} ({reason})."
                raise FetchyardError("bad_setting", cause, "Name a PEM file.", blame="us") from None
        return context
