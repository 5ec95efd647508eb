"""A service that hangs or fails is passed over, the result says so, and the service is tried again later."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from fetchyard.failures import FetchyardError
from fetchyard.work import Lane, Snooze
from fetchyard_worker.handlers import search, summarize
from fetchyard_worker.net import breaker
from tests.research.stand_ins import ChatServer, Searxng, as_json, recorded

QUESTION = "What is the default boil_timeout?"
ANSWER = "The default boil_timeout is 240 seconds [1]."


@pytest.fixture
def clock(monkeypatch):
    """Add to `ahead` to let time pass for breakers."""
    clock = SimpleNamespace(ahead=0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(breaker, "time", clock)
    return clock


def row(bench, handler, **spec):
    return bench.run(handler, {"spec": {"query": QUESTION, "source": "library", **spec}}, Lane.RESEARCH_BULK).result


def three_at_once(call):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda _: call(), range(3)))


def test_a_hung_model_is_passed_over_and_tried_again(make_bench, serve, clock):
    chat = serve(ChatServer(lambda _: chat.closed.wait() and None))
    bench = make_bench(ollama_url=chat.url, ollama_summarize_model="talker", llm_timeout_seconds=1)
    three_at_once(lambda: row(bench, summarize))
    chat.reply = ANSWER
    for result in (row(bench, summarize), bench.summarize(QUESTION, source="library").model_dump()):
        assert result["answer"].startswith("--- summarization unavailable (timeout: ")
        assert "240 seconds" in result["answer"] and "passed over" in result["warnings"][0]
    assert len(chat.asked) == 3
    clock.ahead += 31
    assert [row(bench, summarize)["answer"] for _ in range(2)] == [ANSWER] * 2


@pytest.mark.parametrize(("status", "calls"), [(502, 3), (400, 5)])
def test_a_model_that_fails_at_once_is_still_tried_for_a_waiting_caller(make_bench, serve, status, calls):
    chat = serve(ChatServer((status, {}, "")))
    bench = make_bench(ollama_url=chat.url)
    assert [row(bench, summarize)["mode"] for _ in range(5)] == ["extractive"] * 5
    assert len(chat.asked) == calls
    chat.reply = ANSWER
    assert bench.summarize(QUESTION, source="library").mode == row(bench, summarize)["mode"] == "llm"


def test_a_hung_reranker_is_passed_over_and_tried_again(make_bench, make_site, clock):
    def rerank(request):
        count = len(json.loads(request.body)["documents"])
        return as_json({"results": [{"index": at, "relevance_score": 0.5} for at in range(count)]})

    server = make_site({"/v1/rerank": lambda _: server.closed.wait() and None})
    bench = make_bench(reranker_url=server.url, search_timeout_seconds=0.5)
    three_at_once(lambda: row(bench, search))
    server.routes["/v1/rerank"] = rerank
    result = row(bench, search)
    assert result["results"] and result["ranker"] == "bm25" and "passed over" in result["warnings"][0]
    clock.ahead += 31
    assert row(bench, search)["ranker"] == "remote"


def test_a_failing_search_service_holds_back_a_batch_but_not_a_waiting_caller(make_bench, serve, clock):
    searxng = serve(Searxng((500, {}, "")))
    bench = make_bench(searxng_url=searxng.url)

    def run(payload=None):
        try:
            return bench.run(search, payload or {"spec": {"query": "x"}}, Lane.RESEARCH_BULK)
        except FetchyardError as error:
            return error

    assert all(run().transient for _ in range(3))
    outcome = run()
    for _ in range(3):
        assert isinstance(outcome, Snooze) and 0 < outcome.seconds <= 30
        outcome = run(outcome.payload.as_stored())
    assert (outcome.code, len(searxng.asked)) == ("search_unavailable", 3) and "passed over" in outcome.message
    clock.ahead += 31
    assert [type(run()) for _ in range(2)] == [FetchyardError, Snooze] and len(searxng.asked) == 4
    searxng.reply = recorded("normal")
    assert bench.search("x").results and row(bench, search, source="web")["results"]


def test_one_trial_runs_at_a_time_and_a_slow_failure_earns_a_longer_pause(clock):
    guard, in_trial, release = breaker.Breaker(), threading.Event(), threading.Event()

    def fail(meanwhile=lambda: None):
        with pytest.raises(FetchyardError, match=r"^Late\.$"), guard.attempt(insist=False):
            meanwhile()
            clock.ahead += 120
            raise FetchyardError("timeout", "Late.", transient=True)

    for _ in range(3):
        fail()
    assert guard.refusal().retry_after == pytest.approx(240, abs=20)
    clock.ahead += 300
    with ThreadPoolExecutor(1) as pool:
        trial = pool.submit(fail, lambda: in_trial.set() or release.wait(20))
        assert in_trial.wait(20)
        refusal = guard.refusal()
        release.set()
        trial.result()
    assert refusal and guard.refusal()
