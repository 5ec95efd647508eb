"""A model's server answers 429: all calls pause, rows wait, and a waiting caller waits only briefly."""

import time
from types import SimpleNamespace

import pytest

from fetchyard.work import Done, Lane, Snooze
from fetchyard_worker.handlers import search, summarize
from fetchyard_worker.net import rate_limits
from tests.research.stand_ins import ChatServer, RerankServer, Searxng, as_json, too_many_requests

QUESTION = "What is the default boil_timeout?"
ANSWER = "The default boil_timeout is 240 seconds [1]."


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.monotonic(), monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limits, "time", clock)
    return clock


def start(bench, handler=summarize, lane=Lane.RESEARCH_BULK, **spec):
    return bench.run(handler, {"spec": {"query": QUESTION, "source": "library", **spec}}, lane)


def finish(bench, outcome, clock, handler=summarize, lane=Lane.RESEARCH_BULK):
    """Plays the engine's part. Returns the result, and the seconds that it took."""
    began = clock.now
    while isinstance(outcome, Snooze):
        clock.now += outcome.seconds + 0.001
        outcome = bench.run(handler, outcome.payload.as_stored(), lane)
    return outcome.result, round(clock.now - began)


@pytest.mark.parametrize("setting", ["ollama_url", "llm_base_url"])
def test_rows_share_one_pause_and_then_get_their_answers(make_bench, serve, clock, setting):
    chat = serve(ChatServer(too_many_requests(40)))
    bench = make_bench(**{setting: chat.url})
    rows = [start(bench) for _ in range(4)] + [start(make_bench(**{setting: chat.url}), search, expand=True)]
    assert [round(row.seconds) for row in rows] == [40] * 5 and len(chat.asked) == 1
    assert "Rows wait" in rows[0].effects.job_warnings[0]
    assert isinstance(start(bench, extractive=True), Done)
    chat.reply = ANSWER
    assert [finish(bench, row, clock)[0]["answer"] for row in rows[:4]] == [ANSWER] * 4
    assert len(set(chat.prompts)) == 1, "'too many tokens' must not shorten the prompt"


@pytest.mark.parametrize(
    ("reply", "least", "most"),
    [
        (too_many_requests(), 600, 660),
        (too_many_requests(0), 600, 660),
        (too_many_requests(86_400), 0, 0),
        (as_json({"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, 429), 0, 0),
    ],
)
def test_a_rows_wait_has_an_end(make_bench, serve, clock, reply, least, most):
    bench = make_bench(llm_base_url=serve(ChatServer(reply)).url)
    result, seconds = finish(bench, start(bench), clock)
    assert result["answer"].startswith("--- summarization unavailable (rate_limited: ") and least <= seconds <= most
    assert isinstance(start(bench), Done)


@pytest.mark.parametrize(("pause", "refusals", "mode", "waited"), [(3, 1, "llm", 3), (4, 9, "extractive", 8)])
def test_a_waiting_caller_waits_briefly(make_bench, serve, clock, pause, refusals, mode, waited):
    chat = serve(ChatServer(lambda _: too_many_requests(pause) if len(chat.asked) <= refusals else ANSWER))
    bench = make_bench(llm_base_url=chat.url)
    result, seconds = finish(bench, start(bench, lane=Lane.RESEARCH), clock, lane=Lane.RESEARCH)
    assert (result["mode"], seconds) == (mode, waited)
    assert ("answered 429" in result["warnings"][0]) is (mode == "extractive")


@pytest.mark.parametrize("source", ["library", "web"])
def test_rows_wait_for_a_reranker(make_bench, serve, clock, source):
    server, searxng = serve(RerankServer()), serve(Searxng())
    server.refusal = too_many_requests(30)
    bench = make_bench(reranker_url=server.url, searxng_url=searxng.url)
    row = start(bench, search, source=source)
    hurried = bench.search(QUESTION, source=source)
    assert hurried.ranker == "bm25" and "answered 429" in hurried.warnings[-1] and len(server.requests) == 1
    server.refusal = None
    result, seconds = finish(bench, row, clock, search)
    assert (result["ranker"], seconds) == ("remote", 30) and "429" not in str(result["warnings"])
