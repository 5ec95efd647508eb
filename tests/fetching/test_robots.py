from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchyard.failures import FetchyardError
from fetchyard_worker.fetching.robots import Robots
from tests.fetching.helpers import CHALLENGE, HTML, SHELL, pages_asked
from tests.support.site import page, redirect

BAR_PRIVATE = (200, {}, "User-agent: *\nDisallow: /private")


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", True),
        ("User-agent: *\nDisallow: /*.html$", False),
        ("User-agent: FetchYard/2.0\nDisallow: /\n\nUser-agent: *\nAllow: /", False),
        ("User-agent: Fetch\nDisallow: /\n\nUser-agent: *\nAllow: /", True),
        ("User-agent: fetchyard-news\nDisallow: /", True),
        ("User-agent: *\nDisallow: /\nUser-agent: fetchyard\nDisallow:", True),
        ("User-agent: other\rUser-agent: * # all\rDisallow: /a", False),
    ],
)
def test_rules(text, allowed):
    assert Robots(text, "http://a.example").allows("http://a.example/a/b.html") is allowed


def test_allowing_an_index_page_allows_its_folder():
    robots = Robots("User-agent: *\nDisallow: /\nAllow: /index.html", "http://a.example")
    assert [robots.allows(f"http://a.example{path}") for path in ("/", "/index.html", "/a")] == [True, True, False]


def test_a_barred_page_is_never_requested(fetcher, make_site):
    other = make_site({"/robots.txt": BAR_PRIVATE})
    routes = {"/hop": redirect("/private/b"), "/away": redirect(f"{other.url}/private")}
    site = make_site({"/robots.txt": (200, {}, b"\xef\xbb\xbfUser-agent: *\nDisallow: /private"), **routes})
    for path in ("/private/a", *routes):
        error = fetcher.error(site.url + path)
        assert (error.code, error.transient) == ("robots_disallowed", False)
    with pytest.raises(FetchyardError, match=r"robots\.txt"):
        fetcher.cascade.download(f"{site.url}/private.xml", fetcher.policy, max_bytes=100)
    assert pages_asked(site) == list(routes)
    assert pages_asked(other) == []


def test_a_5xx_bars_the_site_for_now_and_a_4xx_allows_it(fetcher, make_site):
    site = make_site({"/robots.txt": (503, {}, b""), "/": page("Open")})
    error = fetcher.error(site.url)
    assert (error.code, error.transient) == ("robots_disallowed", True)
    site.routes["/robots.txt"] = (429, {"Retry-After": 4}, b"")
    assert fetcher.error(site.url).retry_after == 4
    assert pages_asked(site) == []
    site.routes["/robots.txt"] = (404, {}, BAR_PRIVATE[2].replace("private", ""))
    assert fetcher.page(site.url)
    assert fetcher.stats(site.url).robots_txt is False


@pytest.mark.parametrize("reply", [(429, HTML, CHALLENGE), SHELL], ids=["verification", "catch-all"])
def test_a_web_page_in_its_place_is_no_robots_txt(fetcher, make_site, reply):
    site = make_site({"/robots.txt": reply, "/": page("Open")})
    assert fetcher.page(site.url)
    assert fetcher.stats(site.url).robots_txt is False


def test_one_request_serves_all_threads_and_workers(make_fetcher, make_site):
    site = make_site({"/robots.txt": lambda _: site.closed.wait(0.1) or BAR_PRIVATE, "*": page("Open")})
    first = make_fetcher()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(first.page, [f"{site.url}/{number}" for number in range(8)]))
    assert make_fetcher().error(f"{site.url}/private").code == "robots_disallowed"
    assert site.requests.count("/robots.txt") == 1
    assert first.stats(site.url).robots_txt is True


def test_old_rules_are_renewed_and_stand_in_during_an_outage(make_fetcher, make_site):
    fetcher, site = make_fetcher(robots_ttl_seconds=0), make_site({"*": page("Open")})
    assert fetcher.page(f"{site.url}/private")
    for reply in (BAR_PRIVATE, (500, {}, b"")):
        site.routes["/robots.txt"] = reply
        assert fetcher.error(f"{site.url}/private").code == "robots_disallowed"
        assert fetcher.page(f"{site.url}/public")


def test_redirects_are_followed_across_hosts_and_a_loop_allows_everything(fetcher, make_site):
    other = make_site({"/rules": BAR_PRIVATE})
    moved = make_site({"/robots.txt": redirect(f"{other.url}/rules")})
    assert fetcher.error(f"{moved.url}/private").code == "robots_disallowed"
    assert fetcher.page(make_site({"/robots.txt": redirect("/robots.txt"), "/": page("Open")}).url)


def test_the_first_500_kib_of_a_huge_file_count(fetcher, make_site):
    filler = "# " + "x" * 97 + "\n"
    text = f"User-agent: *\n{filler * 5100}Disallow: /private\n{filler * 30_000}"
    site = make_site({"/robots.txt": (200, {}, text), "*": page("Open")})
    assert fetcher.error(f"{site.url}/private").code == "robots_disallowed"
    assert fetcher.page(site.url)


def test_a_longer_crawl_delay_is_reported_before_any_page_request(fetcher, make_site):
    text = "User-agent: *\nCrawl-delay: 2\nSitemap: /map.xml\nSitemap: no address"
    site = make_site({"/robots.txt": (200, {}, text), "/": page("Open")})
    early = fetcher.visit(site.url, request={"host_delay": 0.25})
    assert (early.too_soon, early.crawl_delay, early.error, pages_asked(site)) == (True, 2, None, [])
    assert fetcher.page(site.url, request={"host_delay": 2})
    assert fetcher.cascade.robots(site.url, fetcher.policy).sitemaps == [f"{site.url}/map.xml"]


def test_a_low_limit_on_redirects_does_not_hide_the_rules(make_fetcher, make_site):
    site = make_site({"/robots.txt": redirect("/rules"), "/rules": BAR_PRIVATE, "/private": page("Barred")})
    assert make_fetcher(max_redirects=0).error(f"{site.url}/private").code == "robots_disallowed"
