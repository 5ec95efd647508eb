"""The GitHub fast path, against a stand-in for its API."""

import time

import pytest

from tests.fetching.helpers import as_json, outcomes
from tests.support.site import page, redirect

API, RAW, SITE = "api.github.com/repos/ada/lamp", "raw.githubusercontent.com/ada/lamp", "https://github.com/ada/lamp"
ISSUE = {"number": 7, "title": "It flickers", "state": "open", "user": {"login": "bo"}, "body": "Often.", "comments": 2}


@pytest.fixture
def fetcher(make_fetcher, internet):
    return make_fetcher(hosts=internet.HOSTS, github_token="ghp_secret")


def test_a_repository_is_its_facts_and_its_readme(fetcher, internet):
    def readme(request):
        return (
            (200, {}, "# Lamp\n\n```sh\nmake\n```") if "raw" in request.headers["Accept"] else as_json({"content": ""})
        )

    internet.routes |= {API: as_json({"full_name": "ada/lamp", "description": "A lamp.", "language": "C"})}
    assert fetcher.text(f"{SITE}.git") == "# ada/lamp\n\nA lamp.\n\n- Language: C"
    internet.routes[f"{API}/readme"] = readme
    assert fetcher.text(f"{SITE}?tab=readme").endswith("# Lamp\n\n```sh\nmake\n```")
    assert {headers["Authorization"] for headers in internet.headers} == {"Bearer ghp_secret"}


def test_files_come_whole_and_source_is_fenced(fetcher, internet):
    source = "<html>\n\t<b>```</b>\n</html>"
    internet.routes |= {f"{RAW}/fix/a/index.html": (200, {}, source), f"{RAW}/main/a.md": (200, {}, "# A\n\nText.")}
    assert fetcher.text(f"{SITE}/blob/fix/a/index.html") == f"# index.html\n\n````html\n{source}\n````"
    assert fetcher.text(f"{SITE}/raw/main/a.md") == fetcher.text(f"https://{RAW}/main/a.md") == "# A\n\nText."


def test_a_folder_on_a_branch_with_a_slash(fetcher, internet):
    entries = [
        {"name": "src", "type": "dir", "html_url": f"{SITE}/tree/fix/a/docs/src"},
        {"name": "README", "type": "file"},
    ]
    internet.routes |= {
        f"{API}/git/matching-refs/heads/fix": as_json([{"ref": "refs/heads/fix/a/do"}, {"ref": "refs/heads/fix/a"}]),
        f"{API}/contents/docs?ref=fix/a": as_json(entries),
        f"{API}/readme/docs?ref=fix/a": (200, {}, "About the docs."),
        f"{API}/contents/?ref=main": as_json([{"name": f"f{number}", "type": "file"} for number in range(1000)]),
    }
    text = fetcher.text(f"{SITE}/tree/fix/a/docs")
    assert text.endswith(f"- [src/]({SITE}/tree/fix/a/docs/src)\n- README\n\nAbout the docs.")
    assert "first 1,000" in fetcher.page(f"{SITE}/tree/main").warnings[0]


def test_releases(fetcher, internet):
    release = {
        "tag_name": "v1",
        "body": "Brighter.",
        "assets": [{"name": "a.zip", "browser_download_url": f"{SITE}/a"}],
    }
    internet.routes |= {f"{API}/releases/{path}": as_json(release) for path in ("latest", "tags/v1")}
    internet.routes[f"{API}/releases"] = as_json([release, {"tag_name": "v0", "prerelease": True}])
    assert fetcher.text(f"{SITE}/releases/latest") == fetcher.text(f"{SITE}/releases/tag/v1")
    assert f"Brighter.\n\n- [a.zip]({SITE}/a)\n\n## v0\n\nTag v0, pre-release" in fetcher.text(f"{SITE}/releases")


def test_a_moved_issue_has_all_pages_of_its_comments(fetcher, internet):
    moved = "api.github.com/repositories/1/issues/7"
    link = f'<https://{moved}/comments?page=2>; rel="next"'
    internet.routes |= {
        f"{API}/issues/7": redirect(f"https://{moved}", 301),
        moved: as_json(ISSUE),
        f"{moved}/comments?per_page=100": as_json([{"user": None, "body": "First."}], Link=link),
        f"{moved}/comments?page=2": as_json([{"user": {"login": "cy"}, "body": "Second."}]),
        f"{API}/issues": as_json([ISSUE, {**ISSUE, "title": "A patch", "pull_request": {}}]),
    }
    document = fetcher.page(f"{SITE}/issues/7").document
    assert (document.title, document.byline) == ("It flickers", "bo")
    assert all(text in document.markdown for text in ("Often.", "## ghost", "First.", "## cy", "Second."))
    assert "A patch" not in fetcher.text(f"{SITE}/issues")
    internet.routes[moved] = as_json({**ISSUE, "comments": 0, "pull_request": {"merged_at": "2024"}})
    assert "Pull request #7, merged" in fetcher.text(f"{SITE}/pull/7")


def test_the_token_reaches_only_repositories(fetcher, internet):
    internet.routes |= {"api.github.com/user": as_json({"a": 1}), API: redirect("https://other.example/x")}
    assert '"a": 1' in fetcher.text("https://api.github.com/user")
    fetcher.visit(SITE)
    fetcher.visit(f"https://{API}/..%2F..%2F..%2Fuser")
    internet.routes |= {f"{API}/issues/7": redirect("https://other.example/7"), "other.example/7": as_json(ISSUE)}
    fetcher.visit(f"{SITE}/issues/7")
    sent = {path for path, headers in zip(internet.seen, internet.headers, strict=True) if headers["Authorization"]}
    assert "other.example/x" in internet.seen
    assert sent == {API, f"{API}/issues/7"}


@pytest.mark.parametrize(
    "reply",
    [
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9999}, b""),
        (429, {"retry-after": 600}, b""),
        as_json({"message": "You have exceeded a secondary rate limit"}, 403),
    ],
)
def test_a_rate_limit_is_kept_while_the_page_itself_is_read(fetcher, internet, reply):
    internet.routes |= {API: reply, "github.com/ada/lamp": page("The page")}
    for _ in range(2):
        assert outcomes(fetcher.visit(SITE)) == [("github", "failed"), ("http", "ok")]
    assert internet.seen.count(API) == 1


def test_other_pages_fall_through(fetcher, internet):
    internet.routes["github.com/ada/lamp/issues/9"] = internet.routes["github.com/topics/lamps"] = page("The page")
    assert outcomes(fetcher.visit(f"{SITE}/issues/9")) == [("github", "miss"), ("http", "ok")]
    assert outcomes(fetcher.visit("https://github.com/topics/lamps")) == [("http", "ok")]
    assert outcomes(fetcher.visit(f"{SITE}/issues/9", target_selector="p")) == [("http", "ok")]
