"""A batch's lines are read by the same rules, whichever door they come through."""

import pytest

from fetchyard import FetchyardError
from fetchyard.batch_lines import read_line
from tests.support.deployment import Deployment

URL = "http://127.0.0.1:8000/a"


@pytest.mark.parametrize("is_url", [None, True])
@pytest.mark.parametrize(
    "form",
    [
        *("- {}", "1. {}", "2) {}", "• {}", "- [ ] {}", "<{}>", '"{}"', '"{}",', "“{}”", "`{}`", "\u200b{}"),
        *("[x]({})", "* [The (new) docs]({}): read it", "**[x]({})**", '=HYPERLINK("{}","x")', '<a href="{}">x</a>'),
        *("{} - note", "{} — is it new?", "{} (old)", "{} # later", "Docs: {}", "Docs - {}", "[{0}]({0})"),
        *("http:/127.0.0.1:8000/a", "http//127.0.0.1:8000/a", "127.0.0.1:8000/a"),
    ],
)
def test_a_url_as_people_paste_it(form, is_url):
    assert read_line(form.format(URL), is_url=is_url) == (URL, True)


@pytest.mark.parametrize("end", ["/Tide_(sea)", "/@1.5,2.5", "?to=http://b/,http://c/", "/my file.pdf", "#/b", "/Inc."])
def test_a_url_stays_whole(end):
    assert read_line(URL + end) == (URL + end, True)


@pytest.mark.parametrize(
    "line",
    [
        "Node.js",
        "a.py:12",
        "C#",
        "TCP/IP",
        "-1 in binary",
        "#include order",
        "10.0.0.0/8",
        "1.5 or 2?",
        f"What does {URL} say?",
    ],
)
def test_a_question_stays_one(line):
    assert read_line(line) == read_line(f"- {line}") == (line, False)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{URL} {URL}/b", f"{URL},{URL}/b", f"{URL} and {URL}/b", f"{URL} good one", f"see {URL}"),
        *("n/a", "N/A", "#N/A", "-", "???", "TBD", "http://", "/docs/a", "htp:/a.org", "me@example.org", "=A1&B1"),
    ],
)
def test_what_is_not_understood_is_refused(line):
    with pytest.raises(FetchyardError):
        read_line(line)


def test_rows_keep_their_places_and_none_is_searched_for(tmp_path):
    rows = [f"- {URL}", f"#{URL}", {"input": "n/a", "line": 7}, {"kind": "summarize", "input": f"<{URL}>"}, "1. Why?"]
    with Deployment(tmp_path) as deployment:
        job = deployment.client.submit({"kind": "batch", "items": rows})
        bullet, comment, blank, misplaced, question = deployment.client.items(job.id).items
    assert {(row.kind, row.url, row.state) for row in (bullet, misplaced)} == {("fetch", URL, "queued")}
    assert (comment.state, question.state, question.kind) == ("skipped", "queued", "summarize")
    assert (blank.state, blank.input, blank.error.message[:22]) == ("failed", "n/a", "Line 7: It is neither ")


def test_a_password_in_a_near_url_is_neither_searched_for_nor_kept(tmp_path):
    lines = [f"{start}me:hunter2@localhost/a" for start in ("", "http:/", "http//")]
    with Deployment(tmp_path) as deployment:
        items = [{"input": line, "columns": {"link": line}} for line in lines]
        job = deployment.client.submit({"kind": "batch", "items": items})
        rows = deployment.client.items(job.id)
    assert [row.state for row in rows.items] == ["failed"] * 3 and "hunter2" not in rows.model_dump_json()
