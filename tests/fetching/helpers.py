"""A cascade without the job engine, and stand-ins that several test modules use."""

import contextlib
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from urllib.parse import urlsplit

from fetchyard.kinds.fetch import FetchSpec
from fetchyard.policy import Policy
from fetchyard.settings import Settings
from fetchyard.store.db.schema import open_database
from fetchyard.store.stats import domains
from fetchyard_worker.fetching.cascade import Cascade
from fetchyard_worker.fetching.tiers.base import Request
from tests.support.site import Site

HTML = {"Content-Type": "text/html"}
SHELL = '<html><head><title>App</title></head><body><div id="root"></div><script src="/app.js"></script></body></html>'
CHALLENGE = "<html><head><title>Just a moment...</title></head><body><p>Verify you are human.</p></body></html>"
PROSE = "Lighthouse keepers logged the weather, the passing ships and the oil that was burned. " * 4
PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 54>>stream\nBT /F 12 Tf 20 100 Td (Tide tables for the bay.) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\n%%EOF"
)


def as_json(value, status=200, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps(value)


def outcomes(visit):
    return [(attempt.tier, attempt.outcome) for attempt in visit.attempts]


def port_of(site):
    return urlsplit(site.url).port


def pages_asked(site):
    return [path for path in site.requests if path != "/robots.txt"]


def endless(head, piece, pause=0.0):
    """A route that writes `head`, and then `piece` until the client hangs up."""

    def route(request):
        request.wfile.write(head)
        while not request.server.site.closed.wait(pause):
            request.wfile.write(piece)

    return route


class Fetcher:
    """Records each visit's tallies, as the engine does."""

    def __init__(self, home, *, hosts=(), **settings):
        usual = {"allow_private": "127.0.0.1", "only_hosts": ("127.0.0.0/8", "localhost", *hosts), "tiers": "http"}
        proxies = {"http_proxy": None, "https_proxy": None, "no_proxy": "", "github_token": None}
        self.settings = Settings(home=home, **usual | proxies | settings)
        self.database = open_database(self.settings)
        self.cascade = Cascade(self.settings, self.database)
        self.policy = Policy(self.settings)

    def visit(self, url, *, request=None, **spec):
        options = {"policy": self.policy, "robots": self.cascade.robots_cache, **(request or {})}
        visit = self.cascade.fetch(Request(FetchSpec(url=url, **spec), **options))
        self.database.transact(
            lambda connection: domains.record(connection, visit.request.tallies, time.time()), durable=False
        )
        return visit

    def page(self, url, **options):
        visit = self.visit(url, **options)
        assert visit.response, (visit.error, visit.attempts)
        return visit.response

    def text(self, url, **options):
        return self.page(url, **options).document.markdown

    def error(self, url, **options):
        visit = self.visit(url, **options)
        assert visit.error, visit
        return visit.error

    def stats(self, host):
        with self.database.read() as connection:
            return domains.read(connection, host)

    def close(self):
        self.cascade.close()
        self.database.close()


class Internet(Site):
    """Routes are named by host and path, such as "api.github.com/repos/a/b"."""

    HOSTS = ("example.org", "other.example", "archive.org", "web.archive.org", "github.com", "api.github.com",
             "raw.githubusercontent.com", "www.reddit.com", "www.youtube.com", "youtu.be")  # fmt: skip

    def __init__(self, certificate):
        super().__init__()
        self.port, self.seen = port_of(self), []
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(context)
        accept = self._server.get_request

        def accept_tls():
            connection, peer = accept()
            return context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), peer

        self._server.get_request = accept_tls

    def reply_to(self, request):
        request.path = request.headers["Host"] + request.path
        self.seen.append(request.path)
        return super().reply_to(request) if not request.path.endswith("robots.txt") else self._robots(request.path)

    def _robots(self, path):
        return self.routes.get(path, (404, {}, b""))


class ForwardProxy(socketserver.ThreadingTCPServer):
    """Records each request's head, and passes everything on to one loopback port."""

    daemon_threads = True

    def __init__(self, upstream_port, refusal=None, upstream_host="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.refusal, self.heads = (upstream_host, upstream_port), refusal, []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def lines(self):
        return [head.partition(" HTTP/")[0] for head in self.heads]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        head = client.recv(65_536)
        proxy.heads.append(head.decode())
        if proxy.refusal:
            client.sendall(b"HTTP/1.1 %d No\r\n\r\n" % proxy.refusal)
            return
        with contextlib.suppress(OSError), socket.socket() as upstream:
            upstream.connect(proxy.upstream)
            if head.startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(head)
            while True:
                ready = select.select([client, upstream], [], [])[0][0]
                if not (data := ready.recv(65_536)):
                    return
                (upstream if ready is client else client).sendall(data)
