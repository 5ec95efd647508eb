"""The browser tier, with a real Chromium."""

import contextlib
import ctypes
import gzip
import json
import re
import select
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import trustme

from fetchyard.cookies import Cookie, CookieJar
from fetchyard.policy import Policy
from fetchyard.settings import Settings
from fetchyard.store.pages import robots_files
from fetchyard.store.stats import domains
from fetchyard.work import Tally
from fetchyard_worker.fetching.tiers.chromium.cleanup import new_scratch_folder
from fetchyard_worker.fetching.tiers.chromium.locate import find_chromium
from tests.fetching.chains import Holder
from tests.fetching.helpers import (
    CHALLENGE,
    HTML,
    PDF,
    PROSE,
    SHELL,
    Fetcher,
    ForwardProxy,
    Internet,
    endless,
    outcomes,
    pages_asked,
    port_of,
)
from tests.support.programs import require
from tests.support.servers import until
from tests.support.site import Site, page, redirect

FILL = f"document.getElementById('root').innerHTML = '<h1>Rendered</h1><p>{PROSE}</p>';"


def app(script=FILL):
    return {"*": SHELL, "/app.js": (200, {"Content-Type": "text/javascript"}, script)}


def browser_processes(root=None):
    found = []
    for child in psutil.Process(root).children():
        with contextlib.suppress(psutil.Error):
            if any(word.endswith("chromium.child") for word in child.cmdline()):
                found += [child, *child.children(recursive=True)]
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def trust_in_chromium(authority, home):
    """Adds it to the NSS database under `home`, as `certutil -A -t C,,` would. Chromium brings that library."""
    (folder := home / ".pki/nssdb").mkdir(parents=True)
    nss, smime = ctypes.CDLL("libnss3.so"), ctypes.CDLL("libsmime3.so")
    nss.PK11_GetInternalKeySlot.restype = smime.CERT_DecodeCertFromPackage.restype = ctypes.c_void_p
    assert nss.NSS_InitReadWrite(f"sql:{folder}".encode()) == 0
    der, trust = ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode()), (ctypes.c_uint * 3)()
    certificate = ctypes.c_void_p(smime.CERT_DecodeCertFromPackage(der, len(der)))
    slot = ctypes.c_void_p(nss.PK11_GetInternalKeySlot())
    assert nss.PK11_InitPin(slot, None, b"") == nss.CERT_DecodeTrustString(trust, b"C,,") == 0
    assert nss.PK11_ImportCert(slot, certificate, ctypes.c_ulong(0), b"tests", 0) == 0
    assert nss.CERT_ChangeCertTrust(None, certificate, trust) == 0
    nss.CERT_DestroyCertificate(certificate)
    nss.PK11_FreeSlot(slot)
    assert nss.NSS_Shutdown() == 0


@pytest.fixture(scope="module")
def proxy():
    """The operator's proxy. It serves 127.0.0.3 alone, so that one browser does for every test."""
    with Site(host="127.0.0.3") as site, ForwardProxy(port_of(site), upstream_host="127.0.0.3") as proxy:
        proxy.site = site
        yield proxy


@pytest.fixture(scope="module")
def chromium(tmp_path_factory, authority):
    """Starts the real one for a user who trusts the tests' authority."""
    path = require(find_spec("crawl4ai") and find_chromium(Settings()), "chromium")
    if sys.platform != "linux":
        return path
    home = tmp_path_factory.mktemp("user")
    trust_in_chromium(authority, home)
    (starter := home / "chromium").write_text(f'#!/bin/sh\nHOME="{home}" exec "{path}" "$@"\n')
    starter.chmod(0o700)
    return starter


@pytest.fixture(scope="module")
def browsing(tmp_path_factory, proxy, chromium):
    home = tmp_path_factory.mktemp("browser")
    rules = {"adblock_skip": ["127.0.0.1/unfiltered"], "tier_skip": {"127.0.0.1/direct": ["http"]}}
    (home / "domains.json").write_text(json.dumps(rules))
    with Site({"/list.txt": (200, {}, "[Adblock Plus 2.0]\n/banner-ad.js\n/track^\n@@/track?consent\n")}) as lists:
        settings = {"domains_file": home / "domains.json", "adblock_filters_url": f"{lists.url}/list.txt"}
        settings |= {"adblock_proxy_url": proxy.url.replace("//", "//me:pass@"), "no_proxy": "127.0.0.1,127.0.0.2"}
        settings |= {"allow_private": "127.0.0.1,127.0.0.3", "browser_path": chromium}
        with contextlib.closing(Fetcher(home, tiers="http,browser", max_page_bytes=2_000_000, **settings)) as fetcher:
            yield fetcher


def test_the_browser_has_every_core_and_dies_with_its_worker(browsing, make_site):
    program = (
        "import sys; from fetchyard.settings import Settings;"
        "from fetchyard_worker.fetching.tiers.chromium.process import Chromium;"
        "from concurrent.futures import ThreadPoolExecutor; from fetchyard_worker import cores;"
        "pinned = ThreadPoolExecutor(1); pinned.submit(cores.pin_thread, max(cores.allowed_cores(), default=None));"
        "browser = Chromium(Settings(), 'test'); print(pinned.submit(browser.describe).result(), flush=True);"
        "sys.stdin.read()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        browsing.page(f"{make_site(app()).url}/direct")  # the shared browser starts meanwhile, on another core
        assert worker.stdout.readline().startswith(b"Chromium ")
        family = browser_processes(worker.pid)
        assert sys.platform != "linux" or family[0].cpu_affinity() == psutil.Process().cpu_affinity()
        folder = Path(family[0].cmdline()[-2])
        assert len(family) > 2
        assert folder.parent == Path(tempfile.gettempdir())
        worker.kill()
    until(lambda: all(map(is_gone, family)) and not folder.exists(), 30, "the browser to end")


def test_a_script_shell_is_rendered_and_the_next_page_skips_http(browsing, make_site):
    site = make_site(app() | {"/notes.json": (200, {"Content-Type": "application/json"}, '{"kept": 1}')})
    first = browsing.visit(f"{site.url}/one")
    assert outcomes(first) == [("http", "failed"), ("browser", "ok")]
    assert first.response.document.markdown == f"# Rendered\n\n{PROSE.strip()}"
    assert (first.response.address, first.response.warnings) == ("127.0.0.1", [])
    second = browsing.visit(f"{site.url}/two")
    assert outcomes(second) == [("http", "skipped"), ("browser", "ok")]
    assert site.requests.count("/two") == 1
    assert all("Fetchyard/" in headers["User-Agent"] for headers in site.headers)
    assert '"kept": 1' in browsing.text(f"{site.url}/notes.json")


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"Content-Type": "application/pdf"}, PDF),
        (200, {**HTML, "Content-Disposition": "attachment"}, page("Tide")),
    ],
    ids=["pdf", "attachment"],
)
def test_a_download_from_a_host_that_needs_the_browser_is_read_over_http(browsing, make_site, reply):
    site = make_site({"/": reply})
    tallies = [Tally(site.url, "http", "failed"), Tally(site.url, "browser", "ok")]
    browsing.database.transact(lambda connection: domains.record(connection, tallies, time.time()))
    visit = browsing.visit(site.url)
    assert [attempt.tier for attempt in visit.attempts] == ["http", "browser", "http"]
    assert "Tide" in visit.response.document.markdown


def test_slow_data_is_waited_for_but_not_a_worker_or_an_unread_body(browsing, make_site):
    script = f"""
        new Worker('/worker.js'); fetch('/unread'); {FILL}
        fetch('/slow').then(reply => reply.text()).then(text => root.querySelector('p').append(text))"""
    routes = {
        "/worker.js": (200, {"Content-Type": "text/javascript"}, "fetch('/unread')"),
        "/unread": (200, {"Cache-Control": "no-store"}, "ok"),
        "/slow": lambda _: site.closed.wait(1.2) or (200, {}, "Late news."),
    }
    site = make_site(app(script) | routes)
    rendered = browsing.page(f"{site.url}/direct")
    assert "Late news." in rendered.document.markdown
    assert rendered.warnings == []


def test_the_browser_goes_through_the_operators_proxy_after_the_guard(browsing, proxy, make_site):
    secret, site = make_site({"*": page("Secret")}, host="127.0.0.2"), proxy.site
    script = f"new WebSocket('ws{site.url[4:]}/socket'); fetch('{secret.url}').catch(() => 0); {FILL}"
    site.routes |= app(script)
    assert "Rendered" in browsing.text(site.url, wait_for_selector="h1")
    assert {f"GET {site.url}/", f"GET {site.url}/app.js", f"CONNECT {site.url[7:]}"} <= set(proxy.lines)
    assert all("127.0.0.3" in line for line in proxy.lines)
    assert all("Proxy-Authorization: Basic bWU6cGFzcw==" in head for head in proxy.heads)
    assert secret.requests == []


def test_a_page_cannot_reach_a_server_that_is_not_allowed(browsing, make_site, request):
    secret = make_site({"*": page("Secret")}, host="127.0.0.2")
    stun = socket.socket(type=socket.SOCK_DGRAM)
    request.addfinalizer(stun.close)
    stun.bind(("127.0.0.2", 0))
    script = f"""
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.2:{stun.getsockname()[1]}'}}]}});
        peer.createDataChannel('x'); peer.setLocalDescription();
        fetch('{secret.url}/fetch').catch(() => 0); fetch('/bounce').catch(() => 0);
        new WebSocket('ws{secret.url[4:]}/socket'); new EventSource('{secret.url}/events');
        new Worker(URL.createObjectURL(new Blob(["fetch('{secret.url}/worker')"])));
        navigator.sendBeacon('{secret.url}/beacon'); window.open('{secret.url}/popup');
        for (const tag of ['iframe', 'script', 'img'])
            document.body.append(Object.assign(document.createElement(tag), {{src: '{secret.url}/' + tag}}));
        {FILL}"""
    site = make_site(app(script) | {"/bounce": redirect(secret.url), "/direct/away": redirect(secret.url)})
    assert "Rendered" in browsing.text(f"{site.url}/direct", screenshot=True)
    assert browsing.error(f"{site.url}/direct/away").code == "blocked_address"
    assert "/bounce" in site.requests
    assert secret.requests == []
    assert select.select([stun], [], [], 0)[0] == []

    allowed = Policy(browsing.settings, private_hosts=("127.0.0.2",))
    browsing.page(f"{site.url}/direct", request={"policy": allowed})
    assert {"/fetch", "/iframe", "/script", "/socket"} <= set(secret.requests)


def test_the_browser_asks_before_it_follows_a_redirect(browsing, make_site):
    routes = {
        "/robots.txt": (200, {}, "User-agent: *\nDisallow: /barred"),
        "/direct/script": "<script>location = '/barred'</script>",
        "/direct/status": redirect("/barred"),
        "/direct/fine": "<script>location = '/landing'</script>",
        "/landing": page("Landing", text=PROSE),
    }
    site = make_site(routes)
    assert browsing.error(f"{site.url}/direct/script").code == "robots_disallowed"
    assert browsing.error(f"{site.url}/direct/status").code == "robots_disallowed"
    assert "/barred" not in site.requests
    assert browsing.page(f"{site.url}/direct/fine").final_url == f"{site.url}/landing"


def test_images_fonts_and_ads_are_not_loaded(browsing, make_site):
    head = (
        "<style>@font-face{font-family:f;src:url(/f.woff2)}p{font-family:f}</style><script src=/banner-ad.js></script>"
    )
    body = "<img src=/i.png><video src=/v.mp4 autoplay></video><script>fetch('/track');fetch('/track?consent')</script>"
    site = make_site({"/direct": page("Ads", text=PROSE + body, head=head)})
    site.routes["/unfiltered"] = site.routes["/direct"]
    browsing.page(f"{site.url}/direct")
    assert set(pages_asked(site)) - {"/favicon.ico"} == {"/direct", "/track?consent"}
    browsing.page(f"{site.url}/unfiltered", wait_for_selector="p")
    assert {"/banner-ad.js", "/track"} <= set(site.requests)


def test_no_cookie_or_storage_passes_between_pages(browsing, make_site):
    script = f"{FILL} root.append('seen:' + document.cookie + localStorage.a); document.cookie='a=1'; localStorage.a=1"
    site = make_site(app(script))
    for _ in range(2):
        assert "seen:undefined" in browsing.text(f"{site.url}/direct", whole_page=True)
    assert {
        headers["Cookie"] for headers, path in zip(site.headers, site.requests, strict=True) if path == "/direct"
    } == {None}


def test_a_crawls_cookies_pass_through_the_browser(browsing, make_site):
    site = make_site(app(f"{FILL} root.append('seen:' + document.cookie); document.cookie='b=2'"))
    jar = CookieJar([Cookie("a", "1", "127.0.0.1"), Cookie("c", "3", "elsewhere.example")])
    assert "seen:a=1" in browsing.text(f"{site.url}/direct", whole_page=True, request={"cookies": jar})
    assert sorted(cookie.name for cookie in jar.all()) == ["a", "b", "c"]


def test_a_selector_is_waited_for_and_a_screenshot_taken(browsing, make_site):
    late = "<script>setTimeout(() => document.querySelector('main').innerHTML += '<p id=late>Late news.', 900)</script>"
    site = make_site({"/": page("Early", text=PROSE, head=late)})
    visit = browsing.visit(site.url, wait_for_selector="#late", screenshot=True)
    assert outcomes(visit) == [("http", "skipped"), ("browser", "ok")]
    assert "Late news." in visit.response.document.markdown
    assert visit.response.screenshot.startswith(b"\x89PNG")
    never = browsing.page(site.url, wait_for_selector="#never", timeout_seconds=4)
    assert "matched nothing" in never.warnings[0]


def test_a_screenshot_may_show_only_the_first_screen(browsing, make_site):
    site = make_site({"/": page("Tall", text=PROSE, head="<style>main{height:3000px}</style>")})
    png = browsing.page(site.url, screenshot=True, viewport_only=True).screenshot
    assert struct.unpack(">II", png[16:24]) == (1280, 800)


def test_a_route_is_read_with_its_shadow_roots_and_frames(browsing, make_site):
    script = f"""root.attachShadow({{mode: 'closed'}}).innerHTML = `<h1>${{location.hash.slice(2)}}</h1><p>{PROSE}</p>
        <pre>a &lt;b&gt;</pre><iframe src=/part></iframe><p><a href="#/next">Read the next chapter</a> too.</p>`"""
    site = make_site(app(script) | {"/part": "<p id=p></p><script>p.append('Framed by a script.')</script>"})
    read = browsing.page(f"{site.url}/direct#/knots")
    blocks = ["# knots", PROSE.strip(), "```\na <b>\n```", "Framed by a script."]
    assert read.document.markdown.split("\n\n")[:4] == blocks
    assert read.final_url == f"{site.url}/direct#/knots"
    assert [link.url for link in read.document.links] == [f"{site.url}/direct#/next"]


def test_the_router_learns_whether_scripts_fill_a_gap(browsing, make_site, monkeypatch):
    monkeypatch.setattr("fetchyard_worker.fetching.routing.FALSE_ALARMS", 1)
    late = "setTimeout(() => root.append('Nine crowns.'), 700)"
    introduction = f"<h1>Fees</h1><p>{PROSE}</p><div id=root></div><script src=/app.js></script>"
    filled, idle = (make_site(app(script) | {"*": introduction}) for script in (late, ""))
    assert "Nine crowns." in browsing.text(f"{filled.url}/one")
    assert outcomes(browsing.visit(f"{filled.url}/two")) == [("http", "skipped"), ("browser", "ok")]
    assert browsing.page(f"{idle.url}/one").tier == "browser"
    plain = browsing.page(f"{idle.url}/two")
    assert (plain.tier, plain.document.warnings, plain.warnings) == ("http", [], [])


LIST = """root.innerHTML = '<h1>Boats</h1><div id=box><ul id=list></ul></div><button id=end>%s</button>';
    let n = 0;
    const row = n => `<li style="height:100px">Boat ${n} lies at the north quay, and has paid its dues.</li>`;
    const more = most => { for (let i = 0; i < 10 && n < most; i++) list.insertAdjacentHTML('beforeend', row(++n)) };
    more(10);"""
GROWING = {
    "scrolling": LIST % "End" + "new IntersectionObserver(([e]) => e.isIntersecting && more(30)).observe(end)",
    "button": LIST % "Load more" + "end.onclick = () => setTimeout(() => more(30), 200)",
    "virtual": LIST % "End"
    + """box.style = 'height:500px; overflow:auto'; list.style = 'box-sizing:border-box; height:3000px; margin:0';
    box.onscroll = () => {
        n = Math.min(20, Math.floor(box.scrollTop / 100));
        list.style.paddingTop = n * 100 + 'px'; list.innerHTML = ''; more(30) }""",
}


@pytest.mark.parametrize("way", GROWING)
def test_a_growing_list_is_read_to_its_end(browsing, make_site, way):
    read = browsing.page(f"{make_site(app(GROWING[way])).url}/direct")
    assert re.findall(r"Boat (\d+)", read.document.markdown) == [str(n) for n in range(1, 31)]
    assert read.warnings == []


def test_an_endless_list_is_cut_short_with_a_warning(browsing, make_site):
    script = LIST % "Load more" + "end.onclick = () => list.insertAdjacentHTML('beforeend', row(++n))"
    read = browsing.page(f"{make_site(app(script)).url}/direct", timeout_seconds=120)
    assert "Boat 11 " in read.document.markdown
    assert "which is the limit, so its list may be cut short" in read.warnings[0]


def test_a_button_that_leaves_the_page_changes_nothing(browsing, make_site):
    site = make_site(app(LIST % "Show more" + "end.onclick = () => location = '/elsewhere'"))
    read = browsing.page(f"{site.url}/direct")
    assert "Boat 10 " in read.document.markdown and read.final_url == f"{site.url}/direct"
    assert "/elsewhere" not in site.requests


def test_failures_in_the_browser_keep_their_codes(browsing, make_site):
    bomb = gzip.compress(b"<p>" + b"a " * 5_000_000)
    routes = {
        "/direct/busy": (429, {"Retry-After": 7}, b""),
        "/direct/bomb": (200, {**HTML, "Content-Encoding": "gzip"}, bomb),
        "/direct/challenge": (403, HTML, CHALLENGE),
        "/direct/loop": redirect("/direct/loop"),
        "/direct/dropped": lambda _: None,
    }
    site = make_site(routes)
    paths = ("missing", "busy", "bomb", "challenge", "loop", "dropped")
    with ThreadPoolExecutor(3) as pool:
        errors = list(pool.map(lambda path: browsing.error(f"{site.url}/direct/{path}"), paths))
    codes = ["not_found", "rate_limited", "too_large", "challenge", "http_error", "unreachable"]
    assert [error.code for error in errors] == codes
    assert errors[1].retry_after == 7


@contextlib.contextmanager
def secure_site(browsing, certificate):
    with Internet(certificate) as site:
        site.url, site.routes = f"https://127.0.0.1:{site.port}", {"*": SHELL}
        site.routes[f"127.0.0.1:{site.port}/app.js"] = app()["/app.js"]
        browsing.database.transact(lambda connection: robots_files.save(connection, site.url, "", time.time()))
        yield site


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Chromium trusts what the system does")
def test_the_browser_reads_a_page_over_https(browsing, authority):
    with secure_site(browsing, authority.issue_cert("127.0.0.1")) as site:
        rendered = browsing.page(f"{site.url}/direct")
    assert rendered.document.markdown == f"# Rendered\n\n{PROSE.strip()}"
    assert (rendered.tier, rendered.final_url, rendered.address) == ("browser", f"{site.url}/direct", "127.0.0.1")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Chromium trusts what the system does")
def test_the_browser_completes_a_chain_through_the_guard(browsing, authority, make_site, proxy):
    middle, barred = Holder("Middle", Holder.of(authority)), make_site(host="127.0.0.2")
    barred.routes["/ca"] = proxy.site.routes["/ca"] = 200, {}, middle.der

    def site_naming(issuer):
        return secure_site(browsing, Holder("Site", middle, f"{issuer.url}/ca", address="127.0.0.1").for_a_server())

    with site_naming(barred) as site:
        assert "ERR_CERT" in browsing.error(f"{site.url}/direct").message
    with site_naming(proxy.site) as site:
        assert browsing.text(f"{site.url}/direct").startswith("# Rendered")
    assert barred.requests == [] and f"GET {proxy.site.url}/ca" in proxy.lines


@pytest.mark.parametrize(("trusted", "name"), [(False, "127.0.0.1"), (True, "other.example")])
def test_the_browser_checks_certificates(browsing, authority, trusted, name):
    with secure_site(browsing, (authority if trusted else trustme.CA()).issue_cert(name)) as site:
        error = browsing.error(f"{site.url}/direct")
    assert "ERR_CERT" in error.message and not error.transient
    assert site.requests == []


def test_many_pages_with_timeouts_leave_nothing_behind(browsing, make_site):
    stuck = {
        "/direct/3": "<p>Busy</p><script>while (true) {}</script>",
        "/direct/7": endless(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", b" ", 0.2),
    }
    site = make_site({"*": page("Fine", text=PROSE), **stuck})

    def usage():
        family = browser_processes()
        return len(family), family[0].num_fds(), family[0].memory_info().rss

    def code(number):
        seconds = 2 if f"/direct/{number}" in stuck else 60
        visit = browsing.visit(f"{site.url}/direct/{number}", timeout_seconds=seconds)
        return visit.error and visit.error.code

    browsing.page(f"{site.url}/direct")
    processes, files, memory = usage()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(code, range(8))) == [None, None, None, "timeout"] * 2
    until(lambda: usage()[0] <= processes and usage()[1] <= files, 20, "processes and files to be let go")
    assert usage()[2] < memory + 30_000_000


def test_a_killed_browser_is_replaced_and_leaves_no_process(browsing, make_site):
    asked = threading.Event()
    site = make_site(
        app() | {"/direct/held": lambda request: asked.set() or (request.server.site.closed.wait() and None)}
    )
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(browsing.error, f"{site.url}/direct/held")
        assert asked.wait(40)
        family = browser_processes()
        family[0].kill()
    assert held.result().transient
    until(lambda: all(map(is_gone, family)), 30, "Chromium to end")
    assert "Rendered" in browsing.text(f"{site.url}/direct")


def test_the_folders_of_dead_workers_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "fetchyard-browser-99999999-x").mkdir()
    living = {Path(new_scratch_folder()) for _ in range(2)}
    assert set(tmp_path.iterdir()) == living


def test_a_browser_that_cannot_start_degrades_to_http(browsing, make_fetcher, make_site):
    fetcher = make_fetcher(tiers="http,browser", browser_path="/bin/false")
    site = make_site({"/": page("Plain")})
    visit = fetcher.visit(site.url, screenshot=True)
    assert outcomes(visit)[1:] == [("browser", "failed"), ("http", "ok")]
    assert "FETCHYARD_BROWSER_PATH" in visit.attempts[1].reason
    assert "No browser rendered" in visit.response.warnings[0]
    assert fetcher.stats(f"127.0.0.1:{port_of(site)}").tiers["browser"].fail == 0
