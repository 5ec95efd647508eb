"""The ways in which real chat servers, rerankers and SearXNG differ from their plainest form."""

import pytest

from fetchyard_worker.research.ranking.remote import RemoteReranker
from fetchyard_worker.research.search.replies import from_html
from tests.research.stand_ins import ChatServer, RerankServer, Searxng, as_json, results

QUESTION = "What is the default boil_timeout?"
ANSWER = "The default boil_timeout is 240 seconds [1]."
REASONING = "Okay, the user asks about a default.\nSource [1] says that it is 240 seconds.\nWait, let me check that"


def ask(bench):
    return bench.summarize(QUESTION, source="library")


@pytest.mark.parametrize("setting", ["ollama_url", "llm_base_url"])
def test_reasoning_that_is_cut_off_is_neither_an_answer_nor_a_query(make_bench, serve, setting):
    """The template of a model that always thinks holds the opening tag, so its reply has none."""
    chat = serve(ChatServer(REASONING))
    chat.finish, bench = "length", make_bench(**{setting: chat.url})
    result = ask(bench)
    assert result.mode == "extractive" and "Okay" not in result.answer and "instruct model" in result.warnings[0]
    assert bench.search("kettle", source="library", expand=True).queries == ["kettle"]
    chat.reply = f"{REASONING}</think>{ANSWER} And then"
    assert ask(bench).answer == ANSWER


def test_each_option_that_a_reasoning_model_refuses_changes_once(make_bench, serve):
    def reply(body):
        for name, said in (
            ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            ("temperature", "Unsupported value: 'temperature' does not support 0 with this model."),
        ):
            if name in body:
                return as_json({"error": {"message": said, "param": name}}, 400)
        return ANSWER

    chat = serve(ChatServer(reply))
    bench = make_bench(llm_base_url=chat.url, llm_disable_thinking=True)
    assert [ask(bench).answer for _ in range(3)] == [ANSWER] * 3
    assert len(chat.asked) == 5 and chat.asked[1]["temperature"] == 0
    assert all(body["max_completion_tokens"] and body["reasoning_effort"] for body in chat.asked[1:])


def test_a_refusal_that_is_not_about_an_option_is_not_repeated(make_bench, serve):
    chat = serve(ChatServer(as_json({"error": {"message": "The prompt was flagged."}}, 400)))
    assert "was flagged" in ask(make_bench(llm_base_url=chat.url)).warnings[0] and len(chat.asked) == 1


@pytest.mark.parametrize("finish", ["error", "content_filter"])
def test_a_reply_that_broke_off_is_no_answer(make_bench, serve, finish):
    chat = serve(ChatServer(ANSWER))
    chat.finish = finish
    result = ask(make_bench(llm_base_url=chat.url))
    assert result.mode == "extractive" and finish in result.warnings[0]


@pytest.mark.parametrize("setting", ["ollama_url", "llm_base_url"])
def test_the_first_model_that_can_chat_is_chosen(make_bench, serve, setting):
    assert ask(make_bench(**{setting: serve(ChatServer(ANSWER)).url})).model == "talker"


@pytest.mark.parametrize(
    ("given", "route", "takes"),
    [
        ("", "/v1/rerank", "documents"),
        ("/v1", "/v1/rerank", "documents"),
        ("/rerank", "/v1/rerank", "documents"),
        ("/v2/rerank", "/v2/rerank", "documents"),
        ("/models/small", "/models/small", "documents"),
        ("", "/rerank", "documents"),
        ("", "/rerank", "texts"),
        ("/rerank", "/rerank", "texts"),
    ],
)
def test_a_rerankers_address_and_form(make_bench, serve, given, route, takes):
    server = serve(RerankServer(route, takes))
    reranker = RemoteReranker(make_bench(reranker_url=server.url + given).settings)
    logits = reranker.logits("When?", ["At dusk."] * 35 + ["At noon."], bulk=False)
    assert [at for at, logit in enumerate(logits) if logit > 0] == [35]
    server.requests.clear()
    reranker.logits("When?", ["At noon."], bulk=False)
    assert server.requests == [route]


def test_a_rerankers_failure_quotes_it(make_bench, serve):
    server = serve(RerankServer())
    server.refusal = as_json({"error": {"message": "input is too large for key hunter2"}}, 500)
    [warning] = make_bench(reranker_url=server.url, reranker_api_key="hunter2").search("rye", source="library").warnings
    assert "input is too large for key ***" in warning


def test_a_search_without_a_language_names_none(make_bench, serve):
    searxng = serve(Searxng())
    make_bench(searxng_url=searxng.url).search("Leuchtturm")
    assert "language" not in searxng.asked[0] and searxng.headers[0]["Accept-Language"] == "*"


def test_images_and_translations_in_searxngs_html():
    reply = from_html("""<div id="results"><div id="answers"><div class="answer">
    <details class="answer-translations"><summary>Haus</summary><dl><dt>Haus</dt></dl></details>
    <span class="answer-url">lingva</span></div></div><div id="urls">
    <article class="result result-images"><a href="http://a.test/1.jpg"><span class="title">A house</span></a>
    <div class="result-images-labels"><h4>A house</h4><p class="result-content">In red.</p>
    <p class="result-url"><span>View source:</span><a href="http://a.test/house">a.test</a></p></div></article>
    </div></div>""")
    assert [(hit.url, hit.title, hit.snippet) for hit in reply.hits] == [("http://a.test/house", "A house", "In red.")]
    assert [each.answer for each in reply.answers] == ["Haus"]


@pytest.mark.parametrize(("size", "pages"), [(2, ["01", "23", "45", "67", "8", ""]), (4, ["012", "3456", "78", ""])])
def test_pages_of_web_results_neither_skip_nor_repeat(make_bench, serve, size, pages):
    def reply(asked):
        numbers = {"1": "012", "2": "2345", "3": "678"}.get(asked["pageno"], "")
        return results(*((f"http://a.test/{number}", number, "") for number in numbers))

    bench = make_bench(searxng_url=serve(Searxng(reply)).url)
    found = (bench.search("x", max_results=size, pageno=at + 1).results for at in range(len(pages)))
    assert ["".join(hit.title for hit in hits) for hits in found] == pages
