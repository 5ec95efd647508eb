"""A loopback proxy that can go silent, as a network does: it forwards nothing and closes nothing."""

import contextlib
import socket
import threading
from urllib.parse import urlsplit


class SilentProxy:
    """`url` is the server's URL, but through the proxy."""

    def __init__(self, url):
        self._server_port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._server_port}", f":{self._listener.getsockname()[1]}", 1)
        self._sockets, self._forwarding = [self._listener], threading.Event()
        self._forwarding.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self):
        self._forwarding.clear()

    def restore(self):
        """What was sent in the meantime now arrives, late."""
        self._forwarding.set()

    def close(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
        self._forwarding.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._server_port))
                self._sockets += [client, server]
                for source, target in ((client, server), (server, client)):
                    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._forward, args=(source, target), daemon=True).start()

    def _forward(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._forwarding.wait()
                target.sendall(data)
        self._forwarding.wait()
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
