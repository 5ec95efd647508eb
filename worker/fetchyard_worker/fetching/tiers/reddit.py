"""A Reddit thread with its comments, from the thread's JSON."""

import re
import textwrap
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from fetchyard.policy import Policy
from fetchyard.results import Model
from fetchyard_worker.extract.inline import escape
from fetchyard_worker.fetching.tiers.base import Miss, Request, Response, Tier
from fetchyard_worker.fetching.tiers.remote import GRACE_SECONDS, at, parse, service_error
from fetchyard_worker.net.transport import HttpResponse

_SITE = "https://www.reddit.com"
_THREAD = re.compile(
    r"https?://(?:(?:\w+\.)?reddit\.com/(?:(?:r|u|user)/[\w-]+/)?comments|redd\.it)/([a-z0-9]+)"
    r"(?:/[^/?]*/([a-z0-9]+))?(?:[/?]|$)"
)


class _Post(Model):
    id: str = ""
    title: str = ""
    author: str | None = None
    selftext: str = ""
    body: str = ""
    url: str = ""
    is_self: bool = True
    score: int = 0
    count: int = 0
    created_utc: datetime | None = None
    replies: "_RedditListing | Literal[''] | None" = None


class _Thing(Model):
    kind: str
    data: _Post


class _RedditListing(Model):
    children: list[_Thing] = at("data", "children")


class RedditTier(Tier):
    name = "reddit"
    kind = "fast_path"
    needs = ("reddit_ignore_robots",)
    use_while_off = "It is used only where robots.txt allows."

    def applies(self, request: Request) -> bool:
        return request.wants_text_only and _THREAD.match(request.url) is not None

    def fetch(self, request: Request) -> Response:
        thread = _THREAD.match(request.url)
        assert thread
        linked = thread[2]
        url = f"{_SITE}/comments/{thread[1]}.json?raw_json=1&limit=500" + (f"&comment={linked}" if linked else "")
        obeying = not self.settings.reddit_ignore_robots
        if obeying and not request.robots_allow(url):
            raise Miss("Reddit's robots.txt bars the thread's JSON; REDDIT_IGNORE_ROBOTS overrides that.")
        deadline, check = self.web.deadline(request.timeout), request.check_redirect if obeying else None
        reply = self.web.get(url, request.policy, deadline=deadline, before_redirect=check)
        if reply.status == 404:
            raise Miss("Reddit has no such thread.")
        posts, comments = parse(_accepted(reply), tuple[_RedditListing, _RedditListing], "Reddit")
        if not posts.children:
            raise Miss("Reddit has no such thread.")
        post, tree = posts.children[0].data, list(_descend(comments, 0))
        if linked and not any(child.data.id == linked for child in comments.children):
            raise Miss("Reddit has no such comment.")
        heading = "## The linked comment" if linked else "## Comments"
        blocks = [_comment(child.data, depth) for child, depth in tree if child.kind == "t1"]
        opening = [escape(f"Posted by {post.author}, {post.score} points."), "" if post.is_self else post.url]
        document = request.compose(post.title, *opening, post.selftext, heading * bool(blocks), *blocks)
        document.byline = post.author
        document.published = post.created_utc.astimezone(UTC).date().isoformat() if post.created_utc else None
        left_out = sum(max(child.data.count, 1) for child, _ in tree if child.kind == "more")
        warnings = [f"Reddit left out about {left_out} more comments."] if left_out else []
        return Response(document, request.url, warnings=warnings)

    def check(self) -> None:
        deadline = self.web.deadline(GRACE_SECONDS)
        _accepted(self.web.get(f"{_SITE}/r/popular.json?limit=1", Policy(self.settings), deadline=deadline))


def _accepted(reply: HttpResponse) -> HttpResponse:
    if reply.status != 200:
        raise service_error("Reddit", reply, "It refuses most clients that are not logged in; try the archive.")
    return reply


def _descend(listing: _RedditListing, depth: int) -> Iterator[tuple[_Thing, int]]:
    for child in listing.children:
        yield child, depth
        if child.data.replies:
            yield from _descend(child.data.replies, depth + 1)


def _comment(comment: _Post, depth: int) -> str:
    heading = f"- **{escape(comment.author or '[deleted]')}** ({comment.score} points)"
    return textwrap.indent(f"{heading}\n\n{textwrap.indent(comment.body.strip(), '  ')}", "  " * depth)
