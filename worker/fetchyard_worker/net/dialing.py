"""Opens sockets. A name is looked up once, and only the addresses that were checked are connected to."""

import socket
import threading
import time
from concurrent.futures import Future
from typing import Any, NamedTuple

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.policy import Policy, parse_address
from fetchyard_worker.net.proxies import Proxy

_Endpoint = tuple[socket.AddressFamily, tuple[Any, ...]]
_SECONDS_BEFORE_NEXT_ADDRESS = 4
_MAX_PROXY_REPLY_BYTES = 16_384


class Line(NamedTuple):
    socket: socket.socket
    address: str | None
    """The checked address of the far end; None where a proxy looked it up."""
    relay: Proxy | None = None
    """The proxy at the other end of the socket, if it expects whole URLs and is not a tunnel."""


def remaining(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


def dial(
    host: str, port: int, *, policy: Policy | None, deadline: float, proxy: Proxy | None, tls: bool, pin: bool = False
) -> Line:
    """`policy` is None for a service that the operator configured. `pin` is for a tunnel that may not carry TLS."""
    if proxy is None:
        return Line(*_connect(_permitted(host, port, policy, deadline), deadline))
    address = None if policy is None or proxy.resolves else check_host(host, port, policy, deadline)
    line = reach_proxy(proxy, deadline)
    # The proxy's own look-up could give another address. Under TLS the certificate would expose that. Plain HTTP has
    # no such proof, so it is tunnelled to the checked address.
    pinned = address if (pin or not tls) and address != host and not urls.is_loopback(host) else None
    if not tls and not pinned:
        return Line(line, address, proxy)
    try:
        _tunnel(line, proxy, pinned or host, port, deadline, pinned=bool(pinned))
    except BaseException:
        line.close()
        raise
    return Line(line, address)


def reach_proxy(proxy: Proxy, deadline: float) -> socket.socket:
    try:
        return _connect(_look_up(proxy.host, proxy.port, deadline), deadline)[0]
    except OSError as error:
        cause, cure = f"Cannot reach the proxy: {describe(error)}.", f"Start it, or correct {proxy.setting}."
        raise FetchyardError("unreachable", cause, cure, blame="us", transient=True) from None


def check_host(host: str, port: int, policy: Policy, deadline: float) -> str:
    """For a request that another machine makes: it may pick any of the host's addresses, so all must pass."""
    check_all = not urls.is_loopback(host)
    endpoints = _look_up(host, port, deadline) if check_all else _permitted(host, port, policy, deadline)
    for _, place in endpoints:
        policy.check_address(host, place[0])
    return str(endpoints[0][1][0])


def describe(error: BaseException) -> str:
    if isinstance(error, socket.gaierror):
        return "its name was not found"
    reason = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or "no reply came"
    return str(reason[:1].lower() + reason[1:]).rstrip(".")


def _permitted(host: str, port: int, policy: Policy | None, deadline: float) -> list[_Endpoint]:
    permitted, refusals = [], []
    for endpoint in _look_up(host, port, deadline):
        try:
            if policy:
                policy.check_address(host, endpoint[1][0])
            permitted.append(endpoint)
        except FetchyardError as refusal:
            refusals.append(refusal)
    if not permitted:
        raise refusals[0]
    return permitted


def _look_up(host: str, port: int, deadline: float) -> list[_Endpoint]:
    if literal := parse_address(host):
        return [(socket.AF_INET if literal.version == 4 else socket.AF_INET6, (host, port))]
    if urls.is_loopback(host):
        return [(socket.AF_INET, ("127.0.0.1", port)), (socket.AF_INET6, ("::1", port))]
    answer: Future[list[_Endpoint]] = Future()

    def ask() -> None:
        try:
            answer.set_result([(row[0], row[4]) for row in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)])
        except Exception as error:
            answer.set_exception(error)

    # The system's resolver takes no timeout.
    threading.Thread(target=ask, name="resolver", daemon=True).start()
    return answer.result(remaining(deadline))


def _connect(endpoints: list[_Endpoint], deadline: float) -> tuple[socket.socket, str]:
    # One of each family comes first, so that a broken IPv6 route costs one short wait.
    other_family = [endpoint for endpoint in endpoints if endpoint[0] != endpoints[0][0]][:1]
    ordered = list(dict.fromkeys([endpoints[0], *other_family, *endpoints]))
    failures = []
    for position, (family, place) in enumerate(ordered, 1):
        seconds = remaining(deadline)
        line = None
        try:
            line = socket.socket(family)
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            line.settimeout(seconds if position == len(ordered) else min(seconds, _SECONDS_BEFORE_NEXT_ADDRESS))
            line.connect(place)
            line.settimeout(remaining(deadline))
            return line, place[0]
        except OSError as error:
            failures.append(error)
            if line:
                line.close()
    raise failures[0]


def _tunnel(line: socket.socket, proxy: Proxy, host: str, port: int, deadline: float, *, pinned: bool) -> None:
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": target, **proxy.headers}.items())
    line.sendall(f"CONNECT {target} HTTP/1.1\r\n{headers}\r\n".encode())
    reply = b""
    while not reply.endswith(b"\r\n\r\n") and len(reply) < _MAX_PROXY_REPLY_BYTES:
        line.settimeout(remaining(deadline))
        # One byte at a time, since what follows the headers belongs to the tunnel.
        if not (byte := line.recv(1)):
            break
        reply += byte
    status = reply[9:12].decode() if reply[9:12].isdigit() else "no status"
    if not status.startswith("2"):
        cure = " If it keeps private addresses out by itself, set FETCHYARD_PROXY_RESOLVES=true." if pinned else ""
        cause, cure = f"The proxy refused a tunnel to {target} ({status}).", f"Check {proxy.setting}.{cure}"
        raise FetchyardError("unreachable", cause, cure, blame="us", transient=not status.startswith("4"))
