import base64
import json
from datetime import UTC, datetime

import ddgs
import pytest
from ddgs.exceptions import DDGSException

from fetchyard.failures import FetchyardError
from fetchyard.store.search import search_cache
from fetchyard.work import Done, Lane, Snooze
from fetchyard_worker.handlers import search
from tests.research.bench import Bench
from tests.research.stand_ins import ChatServer, Searxng, as_json, recorded, results
from tests.support.servers import free_port

HTML = """<div id="results"><div id="engines_msg"><table><tr><td class="engine-name">slow</td>
<td class="response-error">timeout</td></tr><tr><td class="engine-name">docs</td></tr></table></div><div id="urls">
<article class="result"><h3><a href="http://a.test/1">A <span>first</span> page</a></h3>
<p class="content">Text.</p></article>
<article class="result"><h3><a href="http://a.test/2">B</a></h3><p class="content empty_element">None.</p></article>
</div></div>"""
THREE = [(f"http://{name}.test/page", name, "Some words.") for name in "abc"]


@pytest.fixture
def searxng(serve):
    return serve(Searxng())


@pytest.fixture
def bench(make_bench, searxng):
    return make_bench(searxng_url=searxng.url)


def failure(bench, query="vacuum", **request):
    with pytest.raises(FetchyardError) as caught:
        bench.search(query, **request)
    return caught.value


def hosts(result):
    return [hit.url.split("/")[2] for hit in result.results]


def test_results_come_in_the_engines_order_and_are_tallied(bench):
    outcome = bench.run(search, {"spec": {"query": "autovacuum", "max_results": 2}})
    first, _ = outcome.result["results"]
    assert (first["title"], first["engines"], outcome.result["ranker"]) == (
        "20.10. Automatic Vacuuming",
        ["docs"],
        "engine",
    )
    assert [(tally.host, tally.of) for tally in outcome.effects.tallies] == [("127.0.0.1:18102", "search")] * 2


def test_answers_infoboxes_and_corrections(bench, searxng):
    searxng.reply = recorded("answer_avg")
    assert bench.search("avg 1 2 3").answers[0].answer == "[en] avg(1, 2, 3) = 2"
    searxng.reply = recorded("infobox")
    result = bench.search("postgres")
    assert (result.infoboxes[0].attributes, result.corrections) == ({"License": "PostgreSQL"}, ["postgresql"])


def test_odd_rows_are_survived(bench, searxng):
    rows = [None, {"url": "magnet:?xt=1"}, {"url": "javascript://x"}, {"url": "http://a.test/", "title": None}]
    answers = ["plain", {"current": {"summary": "Sunny"}}, {"translations": [{"text": "Haus"}]}, {}]
    searxng.reply = as_json({"results": rows, "answers": answers, "infoboxes": None, "suggestions": ["more"]})
    result = bench.search("x")
    assert (hosts(result), result.suggestions) == (["a.test"], ["more"])
    assert [each.answer for each in result.answers] == ["plain", "Sunny", "Haus"]


def test_failing_engines_are_an_error_a_warning_or_nothing(bench, searxng):
    searxng.reply = recorded("unresponsive_all")
    error = failure(bench)
    assert error.code == "search_unavailable" and "denied (access denied)" in error.message
    searxng.reply = recorded("unresponsive_partial")
    result = bench.search("vacuum")
    assert result.results and not result.cached and "slow (Suspended: timeout)" in result.warnings[0]
    searxng.reply = recorded("zero")
    empty = bench.search("qqzz")
    assert (empty.results, empty.warnings) == ([], [])


def test_html_is_read_when_json_is_off(bench, searxng):
    searxng.reply = lambda asked: recorded("json_off_403") if "format" in asked else HTML
    result = bench.search("vacuum")
    assert [(hit.title, hit.snippet) for hit in result.results] == [("A first page", "Text."), ("B", "")]
    assert "search.formats" in result.warnings[0] and result.warnings[1].endswith(": slow (timeout).")
    bench.search("again")
    assert ["format" in asked for asked in searxng.asked] == [True, False, False]


def test_a_reply_that_is_not_searxngs_names_the_setting(bench, searxng):
    searxng.reply = "<h1>Welcome to your router</h1>"
    assert "SEARXNG_URL" in failure(bench).message


def test_commands_in_a_query_are_searched_as_text_and_no_redirect_is_followed(bench, searxng, make_site):
    bench.search("!!g love <3 :fr a!b !wp")
    assert searxng.asked[0]["q"] == '"!!g" love "<3" ":fr" a!b "!wp"'
    elsewhere = make_site()
    searxng.reply = 302, {"Location": elsewhere.url}, ""
    assert "redirect" in failure(bench).message
    assert elsewhere.requests == []


def test_filters_are_sent_and_engines_are_not_united_with_a_category(bench, searxng):
    bench.search("x", category="IT", language="de", time_range="week")
    bench.search("x", category="it", engines=["docs", "f"])
    common = {"q": "x", "format": "json"}
    assert searxng.asked == [
        {**common, "categories": "it", "language": "de", "time_range": "week", "pageno": "1"},
        {**common, "engines": "fts", "pageno": "1"},
    ]


def test_names_are_checked_against_the_config(bench, searxng):
    assert "has no nosuch. Choose from box, denied, docs" in failure(bench, engines="nosuch").message
    assert (
        failure(bench, category="nosuch").code
        == failure(bench, category="it", engines="docs").code
        == "invalid_request"
    )
    assert searxng.asked == []
    searxng.reply = recorded("time_range_unsupported")
    assert "do not support time_range" in bench.search("x", time_range="week").warnings[0]
    searxng.reply = recorded("bad_language")
    assert "Invalid value english" in failure(bench, language="english").message


def test_a_password_and_a_sub_path_are_used_and_never_shown(make_bench, serve):
    searxng = serve(Searxng((401, {}, ""), prefix="/sub"))
    bench = make_bench(searxng_url=searxng.url.replace("//", "//me:p%40ss@") + "/sub/")
    message = failure(bench).message
    assert searxng.headers[0]["Authorization"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert "401" in message and "p%40ss" not in message + repr(bench.settings)


def test_a_failing_instance_is_passed_over_and_then_left_alone(make_bench, serve, searxng):
    broken = serve(Searxng((500, {}, "")))
    bench = make_bench(searxng_url=f"http://127.0.0.1:{free_port()};{broken.url};{searxng.url}")
    found = [bench.search(f"query {number}") for number in range(6)]
    assert all(result.results and "answered 500" in " ".join(result.warnings) for result in found)
    assert (len(broken.asked), len(searxng.asked)) == (3, 6)


def test_an_instance_that_answers_429_is_given_a_pause(bench, searxng):
    searxng.reply = recorded("limiter_429_plain_client")
    assert all("pass_ip" in error.message and error.retry_after for error in (failure(bench), failure(bench)))
    assert len(searxng.asked) == 1


def test_a_batch_waits_at_the_rate_limit_and_leaves_room_for_others(make_bench, searxng):
    bench = make_bench(searxng_url=searxng.url, searxng_requests_per_minute=0.1)
    rows = [
        bench.run(search, {"spec": {"query": [f"a {at}", f"b {at}", f"c {at}"]}}, Lane.RESEARCH_BULK) for at in range(3)
    ]
    assert [type(row) for row in rows] == [Done, Done, Snooze]
    assert rows[2].seconds > 60 and len(rows[2].payload.replies) == 2
    assert bench.search("urgent").results


def test_the_cache_tells_every_option_apart(database, searxng):
    bench = Bench(database, searxng_url=searxng.url, reranker_model="off", searxng_requests_per_minute=6000)
    variants = [{}, {"category": "it"}, {"engines": "fts"}, {"language": "de"}, {"time_range": "day"}, {"pageno": 9}]
    assert [bench.search("x", **options).cached for options in variants * 2] == [False] * 6 + [True] * 6
    assert len(bench.search("x", max_results=1).results) == 1
    assert bench.search("x", exclude_domains="127.0.0.1").results == []
    assert len(searxng.asked) == 6
    assert not bench.search("x", fresh=True).cached
    assert database.transact(search_cache.clear) == 6
    assert not bench.search("x").cached


def test_instances_on_one_host_do_not_share_a_cache(make_bench, searxng):
    searxng.routes["/other/search"] = results(*THREE)
    make_bench(searxng_url=searxng.url).search("x")
    assert hosts(make_bench(searxng_url=f"{searxng.url}/other").search("x")) == ["a.test", "b.test", "c.test"]


def test_phrasings_merge_by_rank_over_normalised_urls(bench, searxng):
    a, b, c = THREE
    replies = {
        "one": results(a, b),
        "two": results(c, ("https://www.b.test/page/?utm_source=x", *b[1:])),
        "bad": (500, {}, ""),
    }
    searxng.reply = lambda asked: replies[asked["q"]]
    result = bench.search(["one", "two", "bad"])
    assert hosts(result) == ["b.test", "a.test", "c.test"]
    assert "'bad' failed" in result.warnings[0]


def test_include_domains_is_enforced_where_engines_ignore_it_or_choke_on_it(bench, searxng):
    searxng.reply = results(*THREE, ("http://b.test.evil.test/", "", ""), ("http://sub.b.test/", "", ""))
    assert hosts(bench.search("x", include_domains="b.test")) == ["b.test", "sub.b.test"]
    assert searxng.asked[0]["q"] == "x site:b.test"
    searxng.reply = lambda asked: results() if "site:" in asked["q"] else results(*THREE)
    assert hosts(bench.search("y", include_domains=["c.test", "d.test"])) == ["c.test"]


def test_block_boost_profile_and_recency(make_bench, searxng, tmp_path):
    rules = tmp_path / "domains.json"
    rules.write_text(json.dumps({"block": ["a.test"], "profiles": {"mine": {"boost": ["c.test"]}}}))
    searxng.reply = results(*THREE, ("http://new.test/", "New", "", datetime.now(UTC).isoformat()))
    bench = make_bench(searxng_url=searxng.url, domains_file=rules)
    assert hosts(bench.search("x")) == ["new.test", "b.test", "c.test"]
    assert hosts(bench.search("x", domain_profile="mine"))[0] == "c.test"
    timeless = make_bench(searxng_url=searxng.url, rerank_recency_weight=0)
    assert hosts(timeless.search("x"))[-1] == "new.test"


def test_expansion(make_bench, bench, searxng, serve):
    assert "not expanded" in bench.search("kettle", expand=True).warnings[0]
    chat = serve(ChatServer('Here are some:\n1. "boil water"\n- KETTLE\n* tea maker'))
    expanding = make_bench(
        searxng_url=searxng.url, ollama_url=chat.url, ollama_expand_model="small", expand_queries=True
    )
    assert expanding.search("kettle").queries == ["kettle", "boil water", "tea maker"]
    assert expanding.search("kettle").cached
    assert expanding.search("kettle", expand=False).queries == ["kettle"]
    assert [body["model"] for body in chat.asked] == ["small"]


def test_with_no_back_end_the_error_says_how_to_get_one(make_bench):
    error = failure(make_bench())
    assert (error.code, error.transient) == ("search_unavailable", False)
    assert all(cure in error.message for cure in ("SEARXNG_URL", "FETCHYARD_DDGS_ENGINES", "--in library"))


@pytest.fixture
def ddgs_calls(monkeypatch):
    calls = []

    class StandIn:
        def __init__(self, timeout):
            pass

        def text(self, query, **options):
            calls.append(options)
            if query == "nothing":
                raise DDGSException("No results found.")
            return [{"title": "A duck", "href": "http://duck.test/", "body": "Quack."}]

    monkeypatch.setattr(ddgs, "DDGS", StandIn)
    return calls


def test_ddgs_is_asked_only_when_named_and_only_after_searxng_fails(make_bench, bench, searxng, ddgs_calls):
    both = make_bench(searxng_url=searxng.url, ddgs_engines="mojeek,brave")
    both.search("works")
    failure(both, category="nosuch")
    searxng.reply = 500, {}, ""
    failure(bench)
    assert ddgs_calls == []
    assert hosts(both.search("x", language="ja", time_range="month")) == ["duck.test"]
    assert ddgs_calls == [
        {"region": "jp-ja", "timelimit": "m", "max_results": 20, "page": 1, "backend": "mojeek,brave"}
    ]
    assert "cannot tell which" in failure(both, "nothing").message


def test_include_domains_asks_again_when_the_hinted_search_finds_nothing_and_an_engine_is_down(bench, searxng):
    searxng.reply = lambda asked: recorded("unresponsive_all") if "site:" in asked["q"] else results(*THREE)
    result = bench.search("x", include_domains="b.test")
    assert hosts(result) == ["b.test"] and "within include_domains failed" in result.warnings[0]
    searxng.reply = recorded("unresponsive_all")
    assert failure(bench, include_domains="b.test").code == "search_unavailable"


def test_a_lone_answer_from_failing_engines_is_not_cached(bench, searxng):
    searxng.reply = as_json({"results": [], "answers": ["42"], "unresponsive_engines": [["docs", "CAPTCHA"]]})
    assert "CAPTCHA" in bench.search("x").warnings[0]
    searxng.reply = results(*THREE)
    assert len(bench.search("x").results) == 3


def test_names_that_could_not_be_checked_are_a_warning(bench, searxng):
    searxng.routes["/config"] = 404, {}, ""
    assert "/config" in bench.search("x", engines="nosuch").warnings[0]
    assert "/config" not in str(bench.search("x", pageno=9).warnings)
