"""The guard on real connections, with and without a proxy. 127.0.0.2 is the private host that is not allowed."""

import asyncio
import time
from urllib.parse import urlsplit

import pytest

from fetchyard import Settings
from fetchyard.failures import FetchyardError
from fetchyard.policy import Policy
from fetchyard_worker.net.guard_proxy import GuardProxy
from fetchyard_worker.net.proxies import Proxies
from fetchyard_worker.net.services import call_service
from fetchyard_worker.net.web import Web
from tests.fetching.helpers import ForwardProxy, as_json, endless, port_of
from tests.support.servers import free_port
from tests.support.site import page, redirect


@pytest.fixture
def secret(make_site):
    return make_site({"*": page("Secret")}, host="127.0.0.2")


def test_a_name_is_judged_by_the_address_that_it_has_at_connect_time(make_fetcher, make_site, secret, resolver):
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])
    resolver.names["moving.example"] = lambda: next(answers)
    site = make_site({"/robots.txt": (404, {"Connection": "close"}, b""), "*": page("Open")})
    error = make_fetcher(hosts=["moving.example"]).error(f"http://moving.example:{port_of(site)}/")
    assert (error.code, error.transient) == ("blocked_address", False)
    assert "127.0.0.2" in error.message
    assert site.requests == ["/robots.txt"]


def test_only_the_allowed_addresses_of_a_name_are_used(make_fetcher, make_site, resolver):
    resolver.names["both.example"] = ["127.0.0.2", "127.0.0.1"]
    site = make_site({"*": page("Open")})
    assert make_fetcher(hosts=["both.example"]).page(f"http://both.example:{port_of(site)}/").address == "127.0.0.1"


def test_a_pooled_connection_does_not_lend_another_jobs_permission(make_fetcher, secret, resolver):
    resolver.names["wiki.lan"] = ["127.0.0.2"]
    fetcher, url = make_fetcher(hosts=["wiki.lan"]), f"http://wiki.lan:{port_of(secret)}"
    fetcher.page(f"{url}/a", request={"policy": Policy(fetcher.settings, private_hosts=("wiki.lan",))})
    assert fetcher.error(f"{url}/b").code == "blocked_address"
    assert "/b" not in secret.requests


def test_every_kind_of_redirect_is_checked(fetcher, make_site, secret):
    routes = {
        "/status": redirect(secret.url),
        "/number": redirect(f"http://2130706434:{port_of(secret)}/", 308),
        "/header": (200, {"Refresh": f"0; url={secret.url}/"}, b"moved"),
        "/meta": f'<html><head><meta http-equiv="refresh" content="0;url={secret.url}/"></head></html>',
        "/file": redirect("file:///nothing"),
    }
    site = make_site(routes)
    assert {fetcher.error(site.url + path).code for path in routes} == {"blocked_address"}
    site.routes["/robots.txt"] = redirect(secret.url)
    assert fetcher.error(f"http://localhost:{port_of(site)}/").code == "blocked_address"
    with pytest.raises(FetchyardError, match="private"):
        fetcher.cascade.download(f"{site.url}/status", fetcher.policy, max_bytes=1000)
    with pytest.raises(FetchyardError, match="private"):
        fetcher.cascade.post(secret.url, fetcher.policy, body=b"{}", headers={})
    assert fetcher.cascade.post(f"{site.url}/status", fetcher.policy, body=b"{}", headers={}) == 302
    assert secret.requests == []


def test_a_host_outside_only_hosts_is_not_even_resolved(fetcher, make_site, resolver):
    site = make_site({"/": redirect("http://outside.example/")})
    assert fetcher.error("http://outside.example/").code == fetcher.error(site.url).code == "blocked_domain"
    assert resolver.asked == []


def test_credentials_and_cookies_stay_with_their_host(fetcher, make_site):
    other = make_site({"/": "there"})
    routes = {
        "/a": (302, {"Location": "/b", "Set-Cookie": "s=1"}, b""),
        "/b": redirect(f"http://localhost:{port_of(other)}"),
    }
    site, web = make_site(routes), Web(fetcher.settings)
    web.get(f"{site.url}/a", fetcher.policy, deadline=web.deadline(), headers={"Authorization": "Bearer t"})
    assert (site.headers[1]["Authorization"], site.headers[1]["Cookie"]) == ("Bearer t", "s=1")
    assert (other.headers[0]["Authorization"], other.headers[0]["Cookie"]) == (None, None)
    web.get(f"{site.url}/b", fetcher.policy, deadline=web.deadline())
    assert site.headers[2]["Cookie"] is None


def test_certificates_are_verified(make_fetcher, internet, resolver, monkeypatch):
    internet.routes["example.org/"] = page("Secure")
    resolver.names["wrong.example"] = ["127.0.0.1"]
    fetcher = make_fetcher(hosts=["example.org", "wrong.example"])
    assert fetcher.page("https://example.org/").document.title == "Secure"
    error = fetcher.error("https://wrong.example/")
    assert (error.code, error.transient) == ("unreachable", False)
    assert "certificate" in error.message
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    assert "REQUESTS_CA_BUNDLE" in make_fetcher(hosts=["example.org"]).error("https://example.org/").message


def test_a_bad_certificate_bundle_is_named(make_fetcher, internet, monkeypatch, tmp_path):
    (tmp_path / "empty.pem").touch()
    for name in ("missing.pem", "empty.pem"):
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / name))
        error = make_fetcher(hosts=["example.org"]).error("https://example.org/")
        assert error.code == "bad_setting" and "REQUESTS_CA_BUNDLE" in error.message


@pytest.mark.parametrize("setting", ["https_proxy", "adblock_proxy_url"])
def test_https_goes_through_the_proxy_after_the_guard(make_fetcher, internet, resolver, setting):
    internet.routes["example.org/"] = page("Secure")
    resolver.names["other.example"] = ["127.0.0.2"]
    with ForwardProxy(internet.port) as proxy:
        fetcher = make_fetcher(hosts=internet.HOSTS, **{setting: proxy.url.replace("//", "//me:pass@")})
        assert fetcher.page("https://example.org/").document.title == "Secure"
        assert fetcher.error("https://other.example/").code == "blocked_address"
    assert proxy.lines == ["CONNECT example.org:443"]
    assert "Proxy-Authorization: Basic bWU6cGFzcw==" in proxy.heads[0]
    assert not any(headers["Proxy-Authorization"] for headers in internet.headers)


def test_plain_http_through_a_proxy_is_pinned_to_the_checked_address(make_fetcher, make_site, resolver):
    resolver.names["plain.example"] = ["127.0.0.1"]
    site = make_site({"*": page("Plain")})
    named = f"http://plain.example:{port_of(site)}/"
    with ForwardProxy(port_of(site)) as proxy:
        fetcher = make_fetcher(hosts=["plain.example"], http_proxy=proxy.url)
        fetcher.page(named)
        fetcher.page(site.url)
        make_fetcher(hosts=["plain.example"], http_proxy=proxy.url, no_proxy=".example").page(named)
        resolver.asked.clear()
        make_fetcher(hosts=["plain.example"], http_proxy=proxy.url, proxy_resolves=True).page(named)
    assert proxy.lines == [f"CONNECT 127.0.0.1:{port_of(site)}", f"GET {site.url}/robots.txt", f"GET {named}"]
    assert resolver.asked == []


def test_a_failing_proxy_is_named(make_fetcher, internet):
    with ForwardProxy(internet.port, refusal=407) as proxy:
        for url in (proxy.url, f"http://me:hunter2@127.0.0.1:{free_port()}", "socks5://me:hunter2@127.0.0.1:1"):
            message = make_fetcher(hosts=internet.HOSTS, https_proxy=url).error("https://example.org/").message
            assert "HTTPS_PROXY" in message
            assert "hunter2" not in message
    assert internet.requests == []


def test_a_proxys_demand_for_a_login_is_not_taken_for_the_sites_answer(make_fetcher, make_site):
    site = make_site()
    with ForwardProxy(port_of(site), refusal=407) as proxy:
        fetcher = make_fetcher(http_proxy=proxy.url)
        assert "HTTP_PROXY" in fetcher.error(site.url).message
    assert fetcher.stats(site.url) is None


def test_a_name_is_judged_for_a_service_even_where_the_proxy_resolves(make_fetcher, resolver):
    resolver.names["wiki.lan"] = ["127.0.0.2"]
    proxy = {"http_proxy": f"http://127.0.0.1:{free_port()}", "proxy_resolves": True}
    fetcher = make_fetcher(hosts=["wiki.lan", "unknown.example"], **proxy)
    web = Web(fetcher.settings)
    assert web.check_remote("http://unknown.example/", fetcher.policy) is None
    with pytest.raises(FetchyardError, match="private"):
        web.check_remote("http://wiki.lan/", fetcher.policy)


def test_a_browsers_tunnel_that_may_be_plain_is_pinned_to_the_checked_address(make_fetcher, make_site, resolver):
    async def ask_for_tunnels(fetcher):
        guard = GuardProxy(fetcher.policy, Proxies.for_pages(fetcher.settings), time.monotonic() + 30)
        async with guard.listening() as url:
            for port in (80, 443):
                reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
                writer.write(b"CONNECT example.org:%d HTTP/1.1\r\n\r\n" % port)
                assert b" 200 " in await reader.readline()
                writer.close()

    resolver.names["example.org"] = ["127.0.0.1"]
    with ForwardProxy(port_of(make_site())) as proxy:
        asyncio.run(ask_for_tunnels(make_fetcher(hosts=["example.org"], https_proxy=proxy.url)))
    assert proxy.lines == ["CONNECT 127.0.0.1:80", "CONNECT example.org:443"]


def test_a_service_is_exempt_from_the_guard_and_is_not_followed_elsewhere(secret):
    secret.routes |= {"/api": lambda request: as_json([request.path, request.body.decode()]), "/go": redirect("/api")}
    url = secret.url.replace("//", "//me:p%40ss@")
    reply = call_service(
        Settings(), "POST", f"{url}/api", name="X", timeout=5, params={"q": "a b", "no": None}, json={"k": 1}
    )
    assert reply.json() == ["/api?q=a+b", '{"k": 1}']
    assert secret.headers[0]["Authorization"] == "Basic bWU6cEBzcw=="
    call_service(Settings(), "GET", url, name="X", timeout=5, params={"q": 1})
    assert secret.requests[-1] == "/?q=1"
    assert call_service(Settings(), "GET", f"{url}/go", name="X", timeout=5).status == 302


def test_a_services_errors_hold_no_secret(make_site):
    slow = make_site({"*": endless(b"HTTP/1.1 200 OK\r\n\r\n", b" ", 0.05)})
    for url, code in ((slow.url, "timeout"), (f"http://127.0.0.1:{free_port()}", "unreachable")):
        with pytest.raises(FetchyardError) as raised:
            call_service(
                Settings(),
                "GET",
                url.replace("//", "//me:hunter2@") + "/hunter2?k=hunter2",
                name="SearXNG",
                timeout=0.3,
            )
        assert (raised.value.code, raised.value.blame) == (code, "tier")
        assert f"SearXNG at {url}" in raised.value.message
        assert "hunter2" not in raised.value.message
