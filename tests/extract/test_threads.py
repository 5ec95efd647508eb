"""Discussions in the markup of widespread forum software: every post, after its author."""

import re

import pytest

from fetchyard_worker.extract import extract, unclear

LONG = "Eleven of the timber piles under our pier have rotted, and the deck is no longer safe for cars or for the van."
TEXTS = [f"Post0 {LONG} {LONG} Any ideas?", f"Post1 {LONG}", "Post2 Thanks!", f"Post3 {LONG}", "Post4 +1"]
TEMPLATES = {
    "phpBB": """<div id="p{n}" class="post bg{n}"><dl class="postprofile"><dt><a href="/m" class="username">sailor{n}
        </a></dt><dd>Posts: 12</dd></dl><div class="postbody"><h3>Re: Pier</h3><div class="content">{text}</div>
        <div class="signature">My boat is blue</div></div></div>""",
    "XenForo": """<article class="message"><section class="message-user"><h4 class="message-name"><a href="/members/{n}"
        class="username">sailor{n}</a></h4><h5 class="userTitle">Member</h5></section><div class="message-main">
        <div class="bbWrapper">{text}</div><footer><a href="/r">Reply</a></footer></div></article>""",
    "Discourse": """<div class="topic-body"><div class="crawler-post-meta"><span class="creator" itemprop="author">
        <a href="/u/{n}">sailor{n}</a></span> <time>January 1, 2024, 10:00am</time></div>
        <div class="post" itemprop="text"><p>{text}</p></div></div>""",
    "Q&A": """<div class="answer"><div class="s-prose"><p>{text}</p></div><div class="cards"><div class="user-info">
        <div>edited Jan 3</div><div class="user-details"><a href="/users/9">editor</a></div></div>
        <div class="user-info"><div>answered Jan 1</div><div class="user-details"><a href="/users/{n}">sailor{n}</a>
        </div></div></div><ul><li><p>Try concrete.</p><p><a href="/users/7">bosun</a></p></ul></div>""",
    "vBulletin": """<table id="post{n}"><tr><td>01-02-2010<td>#{n}<tr><td><div id="postmenu_{n}">
        <a href="/member.php?u={n}">sailor{n}</a></div><div>Posts: 123</div><td><div id="post_message_{n}">{text}</div>
        </table>""",
    "FluxBB": """<div class="blockpost"><div class="postleft"><dl><dt><strong>sailor{n}</strong></dt><dd>Member</dd>
        <dd>From: Bergen</dd></dl></div><div class="postmsg"><p>{text}</p></div></div>""",
}


def read(content, kind="WebPage"):
    menu = "".join(f'<li class="menu-item"><a href="/s/{n}">Section {n}</a></li>' for n in range(70))
    head = f'<title>Pier repairs - Forum</title><script type="application/ld+json">{{"@type": "{kind}"}}</script>'
    page = f'{head}<ul class="menu">{menu}</ul><h1><a href="/t/1">Pier repairs</a></h1>{content}'
    return extract(page.encode(), "https://example.org/t/1").markdown


def posts(template, start=0):
    return "".join(TEMPLATES[template].format(n=n, text=TEXTS[n]) for n in range(start, 5))


def order(markdown):
    return re.findall(r"sailor\d|Post\d|editor", markdown)


EVERY_POST = [name for n in range(5) for name in (f"sailor{n}", f"Post{n}")]


@pytest.fixture
def first_post_only(monkeypatch):
    """A model at its worst: it takes the replies for an article's comments."""

    class FirstPostOnly:
        def chances(self, features):
            first = next(index for index, tokens in enumerate(features.tokens) if "timber" in tokens)
            return [float(index == first) for index in range(len(features.tokens))]

    monkeypatch.setattr(unclear.model, "shipped", FirstPostOnly)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_post_follows_its_author(template):
    markdown = read(posts(template))
    assert order(markdown) == EVERY_POST
    assert markdown.startswith("# [Pier repairs]")
    assert "| --- |" not in markdown
    assert "Section 1" not in markdown


@pytest.mark.parametrize("template", TEMPLATES)
def test_replies_that_the_model_drops_come_back(template, first_post_only):
    markdown = read(posts(template))
    assert order(markdown) == EVERY_POST
    assert "My boat" not in markdown


@pytest.mark.parametrize("body_class", ["post", "opening-text"])
def test_an_opening_post_with_its_own_template_keeps_its_author(body_class, first_post_only):
    opening = f'<div class="opening"><p class="author">sailor0</p><div class="{body_class}">{TEXTS[0]}</div></div>'
    assert order(read(opening + posts("Discourse", 1), "DiscussionForumPosting")) == EVERY_POST


def test_comments_do_not_make_an_article_a_thread(first_post_only):
    assert order(read(f"<article><p>{TEXTS[0]}</p></article>" + posts("Discourse", 1), "Article")) == ["Post0"]
