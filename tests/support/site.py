"""A small web server on loopback."""

import mimetypes
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


def page(title, *links, text=None, head=""):
    """An ordinary HTML page with links."""
    text = text or f"This page is about {title}, and says enough about it to count as content."
    anchors = "".join(f'<li><a href="{link}">a link</a></li>' for link in links)
    body = f"<nav><ul>{anchors}</ul></nav><main><h1>{title}</h1><p>{text}</p></main>"
    return f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head><body>{body}</body></html>'


def redirect(location, status=302):
    return status, {"Location": location}, b""


class Site:
    """Serves `routes`, then `folder`, and records every request.

    A route is HTML text, a `(status, headers, body)` tuple, or a function of the request handler that returns either,
    or None once it has written the reply itself. The route "*" catches all other paths but /robots.txt.
    """

    def __init__(self, routes=None, folder=None, host="127.0.0.1"):
        self.routes, self.folder = dict(routes or {}), folder
        self.requests, self.times, self.headers = [], [], []
        self.closed = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.url = f"http://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def reply_to(self, request):
        path = urlsplit(request.path).path
        for name in (request.path, path, *(() if path == "/robots.txt" else ("*",))):
            if name in self.routes:
                route = self.routes[name]
                return route(request) if callable(route) else route
        if self.folder and ".." not in path:
            file = self.folder / unquote(path + "index.html" if path.endswith("/") else path).lstrip("/")
            if file.is_file():
                return 200, {"Content-Type": mimetypes.guess_type(file)[0] or "text/plain"}, file.read_bytes()
        return 404, {"Content-Type": "text/plain"}, b"no such page"


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), OSError):  # Clients hang up on purpose in many tests.
            super().handle_error(*arguments)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.times.append(time.monotonic())
        site.headers.append(self.headers)
        site.requests.append(self.path)
        reply = site.reply_to(self)
        if reply is None:
            self.close_connection = True
            return
        if isinstance(reply, str):
            reply = 200, {"Content-Type": "text/html; charset=utf-8"}, reply
        status, headers, body = reply
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
