"""What we ask of a web search back end, what it gives back, and how SearXNG's two formats become that."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.kinds.search import DirectAnswer, Infobox


class WebQuery(NamedTuple):
    """Everything that changes a back end's reply, and so the key of the cache."""

    text: str
    category: str | None = None
    engines: tuple[str, ...] = ()
    language: str | None = None
    time_range: str | None = None
    pageno: int = 1


class WebHit(BaseModel):
    url: str
    title: str
    snippet: str
    published: str | None = None
    engines: list[str] = []


class WebReply(BaseModel):
    hits: list[WebHit] = []
    answers: list[DirectAnswer] = []
    infoboxes: list[Infobox] = []
    corrections: list[str] = []
    suggestions: list[str] = []
    failed_engines: list[str] = []
    warnings: list[str] = []
    cached: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.hits or self.answers or self.infoboxes)


def unavailable(message: str, *, transient: bool = True, retry_after: float | None = None) -> FetchyardError:
    return FetchyardError("search_unavailable", message, blame="tier", transient=transient, retry_after=retry_after)


def web_hits(rows: list[dict[str, Any]]) -> list[WebHit]:
    """Rows in SearXNG's form. One without a web address, such as a magnet link, is left out."""
    return [
        WebHit(
            url=url,
            title=_text(row.get("title"), 300) or url,
            snippet=_text(row.get("content"), 1000),
            published=_text(row.get("publishedDate"), 40) or None,
            engines=_texts(row.get("engines") or [row.get("engine")]),
        )
        for row in rows
        if (url := _address(row.get("url")))
    ]


def from_json(body: Any) -> WebReply:
    """Raises ValueError if it is not a search reply at all."""
    if not isinstance(body, dict) or not isinstance(body.get("results"), list):
        raise ValueError("not a search reply")
    failed = (pair for pair in _list(body.get("unresponsive_engines")) if isinstance(pair, list) and pair)
    return WebReply(
        hits=web_hits(_rows(body["results"])),
        answers=[answer for row in _list(body.get("answers")) if (answer := _answer(row)).answer],
        infoboxes=[_infobox(row) for row in _rows(body.get("infoboxes"))],
        corrections=_texts(body.get("corrections")),
        suggestions=_texts(body.get("suggestions")),
        failed_engines=[f"{_text(pair[0], 60)} ({_text(pair[-1], 80)})" for pair in failed],
    )


def from_html(html: str) -> WebReply:
    """Raises ValueError if it is not SearXNG's page of results."""
    from selectolax.lexbor import LexborHTMLParser, LexborNode

    page = LexborHTMLParser(html)
    if not page.css_first("#urls, #results"):
        raise ValueError("not a page of results")

    def text(node: LexborNode, selector: str) -> str:
        return found.text() if (found := node.css_first(selector)) else ""

    def attribute(node: LexborNode, selector: str, name: str) -> str | None:
        return found.attributes.get(name) if (found := node.css_first(selector)) else None

    rows = [
        {
            "url": attribute(article, "h3 a, .result-url a", "href"),
            "title": text(article, "h3 a, .result-images-labels h4"),
            "content": text(article, "p.content:not(.empty_element), p.result-content"),
            "publishedDate": attribute(article, "time", "datetime"),
            "engines": [engine.text() for engine in article.css(".engines span")],
        }
        for article in page.css("#urls article.result")
    ]
    # A translation stands in a summary or a heading, and the span beside it names the engine.
    answers = [
        text(answer, "summary, h3, span:not(.answer-url)") or answer.text() for answer in page.css("#answers .answer")
    ]
    # Newer versions list failed engines in a table, older ones in paragraphs.
    failed = [(text(row, ".engine-name"), text(row, ".response-error")) for row in page.css("#engines_msg tr")]
    failed += [(line.text().partition("(")[0], text(line, "a")) for line in page.css("#engines_msg p")]
    return from_json(
        {
            "results": rows,
            "answers": answers,
            "suggestions": [field.attributes.get("value") for field in page.css("#suggestions input[name=q]")],
            "corrections": [field.attributes.get("value") for field in page.css("#corrections input[name=q]")],
            "unresponsive_engines": [[name, reason] for name, reason in failed if reason],
        }
    )


def _answer(row: Any) -> DirectAnswer:
    if not isinstance(row, dict):
        return DirectAnswer(answer=_text(row))
    translations = "; ".join(_texts([each.get("text") for each in _rows(row.get("translations"))]))
    weather = "".join(_text(current.get("summary")) for current in _rows([row.get("current")]))
    return DirectAnswer(answer=_text(row.get("answer")) or translations or weather, url=_address(row.get("url")))


def _infobox(row: dict[str, Any]) -> Infobox:
    links = (row.get("id"), row.get("url"), *(link.get("url") for link in _rows(row.get("urls"))))
    facts = {_text(fact.get("label"), 100): _text(fact.get("value"), 300) for fact in _rows(row.get("attributes"))}
    return Infobox(
        title=_text(row.get("infobox"), 300),
        content=_text(row.get("content")),
        url=next(filter(None, map(_address, links)), None),
        attributes={label: value for label, value in facts.items() if label and value},
    )


def _address(value: Any) -> str | None:
    try:
        return urls.clean(value) if isinstance(value, str) and "://" in value else None
    except FetchyardError:
        return None


def _text(value: Any, most: int = 2000) -> str:
    if not isinstance(value, str | int | float):
        return ""
    return " ".join(str(value).replace("\0", " ").encode(errors="replace").decode().split())[:most]


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _rows(value: Any) -> list[dict[str, Any]]:
    return [row for row in _list(value) if isinstance(row, dict)]


def _texts(value: Any) -> list[str]:
    return [text for each in _list(value) if (text := _text(each, 300))]
