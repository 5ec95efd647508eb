import contextlib
import shutil
import socket

import pytest
import trustme

from tests.fetching.helpers import Fetcher, Internet


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    """Stands in for the system's resolver, so no test looks up a real name. Fill `names`; `asked` is the record."""

    class Resolver:
        def __init__(self):
            self.names, self.ports, self.asked = {}, {}, []

        def __call__(self, host, port, *arguments, **options):
            if host == "127.0.0.1":
                return real(host, port, *arguments, **options)
            self.asked.append(host)
            if host not in self.names:
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            addresses = self.names[host]() if callable(self.names[host]) else self.names[host]
            port = self.ports.get(port, port)
            return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    real, fake = socket.getaddrinfo, Resolver()
    monkeypatch.setattr(socket, "getaddrinfo", fake)
    return fake


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated")
    Fetcher(home).close()
    return home


@pytest.fixture
def make_fetcher(tmp_path, migrated_home):
    """Fetchers of one test share a database, as the workers of a deployment do."""
    shutil.copytree(migrated_home, tmp_path / "home")
    with contextlib.ExitStack() as stack:
        yield lambda **settings: stack.enter_context(contextlib.closing(Fetcher(tmp_path / "home", **settings)))


@pytest.fixture
def fetcher(make_fetcher):
    return make_fetcher()


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def internet(resolver, monkeypatch, tmp_path, authority):
    """One loopback TLS server that answers for the well-known hosts."""
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with Internet(authority.issue_cert(*Internet.HOSTS)) as site:
        resolver.names |= {host: ["127.0.0.1"] for host in Internet.HOSTS}
        resolver.ports[443] = site.port
        yield site
