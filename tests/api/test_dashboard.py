"""The dashboard, in real Chromium."""

import re
import shutil
import threading
from contextlib import closing
from html import unescape

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.research.stand_ins import ChatServer, RerankServer, Searxng, results
from tests.support.deployment import Deployment
from tests.support.programs import require
from tests.support.servers import Redis
from tests.support.site import Site, page

FACT = "The lighthouse keeper trims the wick every four hours."
MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>'


@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[only_loopback])


@pytest.fixture
def tab(browser):
    """A page that must raise no script error and break no rule of its policy."""
    with browser.new_context() as context:
        tab, problems = context.new_page(), []
        tab.set_default_timeout(60_000)
        tab.on("pageerror", problems.append)
        tab.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        yield tab
    assert problems == []


@pytest.fixture(scope="module")
def crawled(whole):
    """A crawl of a page whose every part tries to be markup."""
    escaped = MARKUP.replace("<", "&lt;")
    filler = "".join(f"<h2>Log {n}</h2><p>Entry {n} notes calm seas and a steady glass.</p>" for n in range(40))
    wide = (
        f"<pre>{'wide ' * 80}</pre><p>{'x' * 300}</p><table><tr>{'<th>Column</th>' * 30}<tr>{'<td>1</td>' * 30}</table>"
    )
    text = f'{escaped}</p><p><img src="/pixel.png" alt="Lamp"> <a href="javascript:window.hacked=1">go</a></p>'
    html = page(f"Keeper {escaped}", "/gone", text=f"{text}{wide}{filler}<h2>Duties</h2><p>{FACT}")
    with Site({"/": html}) as site:
        yield site, whole.run("crawl", url=site.url)["id"]


def test_a_crawl_is_started_followed_cancelled_and_retried(whole, tab, make_site):
    gate = threading.Event()
    routes = {"/": page("Home", "/slow", "/a", "/b", "/shut"), "/shut": (403, {}, "no")}
    site = make_site({**routes, "/slow": lambda _: gate.wait(200) and page("Slow")})
    tab.goto(whole.url)
    tab.get_by_role("radio", name="Crawl").check()
    tab.get_by_label("The address to start from").fill(site.url)
    tab.get_by_role("button", name="Start crawl").click()
    expect(tab.locator(".cause summary")).to_have_text([re.compile("^2not_found"), re.compile("^1http_error")])
    tab.locator(".cause summary").first.click()
    expect(tab.locator(".cause a:visible")).to_have_count(2)
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.locator(".heading .badge")).to_have_text("cancelled")
    expect(tab.get_by_role("link", name="Cancelled")).to_be_visible()

    site.routes |= {"/a": page("A"), "/b": page("B")}
    tab.get_by_role("button", name="Retry").click()
    tab.get_by_role("searchbox").fill("half a quest")
    gate.set()
    expect(tab.locator(".heading .badge")).to_have_text("partial")
    expect(tab.locator(".meter")).to_contain_text("4 / 5")
    expect(tab.locator(".chart figcaption")).to_contain_text("4 done")
    expect(tab.get_by_role("button", name="Retry 1 failed")).to_be_visible()
    # The page changed around the visitor, who was typing.
    expect(tab.get_by_role("searchbox")).to_have_value("half a quest")
    expect(tab.get_by_role("searchbox")).to_be_focused()

    job_id = tab.url.rpartition("/")[2]
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.get_by_role("button", name="Delete").click()
    tab.wait_for_url(f"{whole.url}/")
    assert whole.get(f"/v1/jobs/{job_id}").status_code == 404


def test_the_list_shows_new_jobs_by_itself(whole, tab, make_site):
    tab.goto(whole.url)
    job = whole.run("fetch", url=make_site({"/": page("News")}).url)
    expect(tab.locator(".jobs li").first).to_have_id(f"job-{job['id']}")
    expect(tab.locator(".jobs li")).to_have_count(len(whole.get("/v1/jobs?limit=25").json()["items"]))


def test_a_refused_form_keeps_what_was_typed(whole, tab):
    tab.goto(whole.url)
    tab.get_by_role("radio", name="Crawl").check()
    expect(tab.locator(".start form:visible")).to_have_count(1)
    tab.get_by_label("The address to start from").fill(f'">{MARKUP}')
    tab.get_by_role("button", name="Start crawl").click()
    expect(tab.get_by_role("alert")).to_contain_text("is not a web address")
    expect(tab.get_by_role("textbox", name="The address to start from")).to_have_value(f'">{MARKUP}')


@pytest.mark.parametrize(("button", "link"), [("Answer", ".answer .cite"), ("Search", ".passage")])
def test_a_citation_opens_its_quote(whole, tab, crawled, button, link):
    tab.goto(f"{whole.url}/library")
    tab.get_by_role("searchbox").fill("How often does the lighthouse keeper trim the wick?")
    tab.get_by_role("button", name=button).click()
    tab.locator(link).first.click()
    expect(tab.locator("mark", has_text=FACT)).to_be_in_viewport()
    expect(tab.locator("mark", has_text="Entry 0 ")).to_have_count(0)
    expect(tab.locator("#tiers li")).to_contain_text(["httpok"])


def test_a_batch_row_says_that_it_was_degraded(whole, crawled):
    question = {"query": "How often does the lighthouse keeper trim the wick?", "job_id": crawled[1]}
    job_id = whole.run("batch", items=[question])["id"]
    [item] = whole.get(f"/v1/jobs/{job_id}/items?results=true").json()["items"]
    shown = unescape(whole.get(f"/jobs/{job_id}").text)
    assert all(note in shown for note in ("No model wrote this", *item["result"]["warnings"]))


def test_every_page_is_inert_self_contained_and_fits_a_phone(whole, tab, crawled):
    site, job_id = crawled
    snapshot = whole.get(f"/v1/jobs/{job_id}/items").json()["items"][0]["snapshot_id"]
    question = {"query": f"keeper {MARKUP}", "job_id": job_id}
    jobs = [job_id, whole.run("fetch", url=site.url)["id"], whole.run("batch", items=[question])["id"]]
    paths = [
        "/",
        f"/jobs/{jobs[2]}/edit",
        "/library",
        "/domains",
        "/status",
        "/docs",
        "/nothing",
        *(f"/jobs/{each}" for each in jobs),
    ]
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.set_viewport_size({"width": 360, "height": 740})
    for path in [*paths, f"/snapshots/{snapshot}"]:
        response = tab.goto(whole.url + path)
        assert response.status == (404 if path == "/nothing" else 200)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        facts = "[window.hacked, document.querySelectorAll('main :is(img, script, [href^=java])').length]"
        assert tab.evaluate(facts) == [None, 0], path
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
    expect(tab.locator("article")).to_contain_text(MARKUP)
    assert all(url.startswith(f"{whole.url}/") for url in requested)
    assert "/pixel.png" not in site.requests


def test_it_follows_the_colour_scheme(whole, tab):
    tab.goto(whole.url)
    brightness = {}
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        brightness[scheme] = int(re.search(r"\d+", tab.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert brightness["dark"] < 60 < 200 < brightness["light"]


def test_signing_in_and_out_and_forms_from_other_sites(locked, token, tab, make_site):
    tab.goto(f"{locked.url}/status")
    for attempt in ("wrong", token):
        expect(tab.get_by_role("heading")).to_have_text("Sign in to Fetchyard")
        tab.get_by_label("FETCHYARD_API_TOKEN").fill(attempt)
        tab.get_by_role("button", name="Sign in").click()
    expect(tab.locator(".notice")).to_contain_text("No worker is running")
    assert tab.url == f"{locked.url}/status"

    # Another port of the same host is the hardest case: the browser sends our cookie with its forms.
    fields = '<input name="kind" value="fetch"><input name="url" value="http://127.0.0.1:9/forged">'
    tab.goto(make_site({"/": f'<form method="post" action="{locked.url}/jobs">{fields}<button>Go</button></form>'}).url)
    tab.get_by_role("button").click()
    expect(tab.get_by_role("heading")).to_have_text("Forbidden")
    assert "forged" not in locked.get("/v1/jobs").text

    tab.get_by_role("button", name="Sign out").click()
    tab.wait_for_url("**/sign-in")
    tab.goto(f"{locked.url}/library")
    expect(tab.get_by_role("heading")).to_have_text("Sign in to Fetchyard")


def test_signing_in_from_a_citation_keeps_its_place(locked, token, tab):
    wanted = f"{locked.url}/snapshots/abc?start=3&end=9&q=a%2Cb+c#quote"
    tab.goto(wanted)
    for attempt in ("wrong", token):
        tab.get_by_label("FETCHYARD_API_TOKEN").fill(attempt)
        tab.get_by_role("button", name="Sign in").click()
    expect(tab).to_have_url(wanted)


def test_a_typo_is_mended_in_the_form_that_the_job_came_from(whole, tab, make_site):
    text = f"{'שלום עולם, זהו דף בעברית. ' * 5}</p><pre>print(1);</pre><p>"
    site = make_site({"/right": page("דף", text=text)})
    tab.goto(f"{whole.url}/jobs/{whole.run('fetch', url=f'{site.url}/rihgt', timeout_seconds=70)['id']}")
    tab.get_by_role("link", name="Edit and run again").click()
    tab.get_by_role("textbox", name="The address of a page").fill(f"{site.url}/right")
    tab.get_by_role("button", name="Fetch page").dblclick()
    expect(tab.locator("#request")).to_contain_text("timeout_seconds70")
    assert len([job for job in whole.get("/v1/jobs").json()["items"] if job["label"] == f"{site.url}/right"]) == 1
    tab.get_by_role("link", name="Open the stored page").click()
    expect(tab.locator("article")).to_have_css("direction", "rtl")
    expect(tab.locator("article pre")).to_have_css("direction", "ltr")


def test_web_results_a_written_answer_and_services_that_fail(postgres, make_door, make_site, tab, tmp_path):
    """On Postgres with Redis."""
    require(shutil.which("redis-server"), "redis-server")
    ferry = "The ferry to Hallig Oland leaves the harbour at noon."
    filler = "".join(f"<h2>Log {n}</h2><p>Entry {n} notes calm seas and a steady glass.</p>" for n in range(40))
    site = make_site({"/": page("Boats", text=f"All about boats.</p>{filler}<h2>Times</h2><p>{ferry}")})
    with (
        Searxng(results((site.url, "Boats", ferry))) as searxng,
        ChatServer(f"{ferry} [1]") as chat,
        RerankServer() as reranker,
        closing(Redis()) as redis,
    ):
        services = {"SEARXNG_URL": searxng.url, "OLLAMA_URL": chat.url, "RERANKER_URL": f"{reranker.url}/v1/rerank"}
        services |= {"FETCHYARD_DATABASE_URL": postgres.new_database(), "FETCHYARD_BROKER_URL": redis.url}
        services |= {"FETCHYARD_ENTAILMENT_MODEL": "off", "FETCHYARD_WORKER_PROCESSES": 1}
        with Deployment(tmp_path, **services) as deployment, make_door(deployment) as door:

            def ask(kind, question):
                tab.goto(door.url)
                tab.get_by_role("radio", name=kind, exact=True).check()
                tab.locator("[name=query]:visible").fill(question)
                tab.keyboard.press("Enter")

            def status_shows(name, state):
                tab.goto(f"{door.url}/status")
                part = tab.locator("#role-research .capabilities li").filter(has=tab.get_by_text(name, exact=True))
                expect(part.locator(".badge").get_by_text(state, exact=True).first).to_be_visible()

            ask("Search", "When does the ferry leave?")
            expect(tab.locator(".passage").first.locator(".word")).to_have_text(["ferry", "leaves"])
            tab.get_by_role("link", name="Boats", exact=True).click()
            expect(tab.locator("mark .word", has_text="ferry")).to_be_in_viewport()

            ask("Summarize", "When does the ferry leave?")
            expect(tab.get_by_text("Written by talker, then checked")).to_be_visible()
            tab.locator(".answer .cite").click()
            expect(tab.locator("mark", has_text=ferry)).to_be_in_viewport()
            status_shows("language model", "on")

            reranker.refusal = 500, {}, "broken"
            door.run("search", query="Does the ferry leave at noon?", content="highlights")
            searxng.reply = 500, {}, "broken"
            ask("Search", "Is there a later ferry?")
            expect(tab.get_by_role("alert")).to_contain_text("500")
            for name in ("searxng", "reranker"):
                status_shows(name, "failing")
            expect(tab.locator(".tile dd")).to_contain_text(["Degraded", "Postgres", "Redis"])


def test_from_a_collection_to_a_table_and_a_watch_on_a_phone(whole, tab, make_site):
    def kettle(price):
        name = f"Kettle {MARKUP.replace('<', '&lt;')}"
        return page(name, text=f"It boils water, and {'x' * 200}.</p><table><tr><th>Price<td>{price} euros</table><p>")

    def press(role, name):
        tab.wait_for_load_state()  # A click returns before the next page's style sheets have come.
        assert tab.evaluate("[window.hacked, document.documentElement.scrollWidth]") == [None, 360], tab.url
        tab.get_by_role(role, name=name, exact=True).click()

    site = make_site({"/": kettle(39)})
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(f"{whole.url}/collections")
    tab.get_by_label("The address to start from").fill(site.url)
    tab.get_by_label("The collection's name").fill("kettles")
    press("button", "Crawl into it")
    expect(tab.locator(".heading .badge")).to_have_text("succeeded")
    press("link", "kettles")
    press("link", "Make a table")
    expect(tab.locator(".start form:visible")).to_have_count(1)
    tab.get_by_label("Columns").fill("name, price:number")
    press("button", "Make table")
    tab.locator(".cells summary", has_text="39").click()
    expect(tab.locator(".evidence:visible q")).to_contain_text("39 euros")
    press("link", "Show it in the page")
    expect(tab.locator("mark", has_text="39 euros")).to_be_in_viewport()

    press("link", "Watches")
    tab.get_by_label("The address to watch").fill(site.url)
    press("button", "Add watch")
    expect(tab.locator("#history .badge")).to_have_text(["succeeded"])
    site.routes["/"] = kettle(44)
    press("button", "Run now")
    expect(tab.locator("del, ins")).to_have_text(["39", "44"])
    tab.once("dialog", lambda dialog: dialog.accept())
    press("button", "Delete")
    tab.wait_for_url("**/watches")
