"""Recognise a human-verification page by its content."""

import re

from selectolax.lexbor import LexborHTMLParser

from fetchyard.failures import FetchyardError
from fetchyard.text.decoding import decode
from fetchyard_worker.extract import parsing, tree

MAX_TEXT_CHARS = 1200
"""A page with more to read than this is about something, even if that is verification pages."""
_MAX_BYTES = 1_000_000
_TERSE_CHARS = 350

# Markup that vendors put only on the page that blocks. Their sensor scripts, which are on every page, do not count.
_BLOCKING_MARKUP = re.compile(
    r"_cf_chl_opt|cf-browser-verification|id=.challenge-(?:form|running|stage|error-text)|captcha-delivery\.com"
    r"|id=.px-captcha|_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)|Incapsula incident ID|/errors/validateCaptcha"
    r"|id=.anubis_challenge|AwsWafIntegration\.checkForceRefresh|window\.gokuProps|/\.well-known/sgcaptcha"
    r"|check\.ddos-guard\.net/check|sucuri_cloudproxy_js|id=.sec-if-cpt-container|/_fs-ch-\w+/script\.js"
)
_WIDGET = re.compile(r"g-recaptcha|h-captcha|cf-turnstile|challenge-platform|captcha", re.I)
_TITLE = re.compile(
    r"\W*(?:just a moment|one moment,? please|attention required\W+cloudflare|are you (?:a )?(?:robot|human)"
    r"|(?:human|bot) verification|robot check|robot or human|pardon our interruption|ddos-guard|checking your browser"
    r"|vercel security checkpoint|access to this page has been denied|making sure you.re not a bot|client challenge"
    r"|(?:please )?verify(?:ing)? (?:that )?you(?: are|.re) (?:a )?human)\W*",
    re.I,
)
_DEMAND = re.compile(
    r"(?:verify(?:ing)?|confirm|prove|make sure|checking) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|checking (?:your browser before|if the site connection is secure)|enable javascript and cookies to continue"
    r"|unusual traffic from your|complete the (?:security check|captcha)|press (?:&|and) hold to confirm"
    r"|review the security of your connection",
    re.I,
)
_WORDS_OF_DEMANDS = ("human", "bot", "browser", "secur", "cookies", "unusual", "captcha", "confirm")
"""Each demand has one of these, which spares most short pages the closer look."""


def challenge_error() -> FetchyardError:
    return FetchyardError(
        "challenge",
        "The site sent a human-verification page instead of the content.",
        "Use another source, or configure a solver.",
        blame="host",
    )


def is_challenge(body: bytes) -> bool:
    """Whether this HTML asks its reader to prove that they are human."""
    if len(body) > _MAX_BYTES:
        return False
    html = decode(body)
    try:
        dom = parsing.parse(html, [])
    except FetchyardError:
        return False
    return blocks_reader(dom, html)


def blocks_reader(dom: LexborHTMLParser, html: str) -> bool:
    title = node.text() if (node := dom.css_first("title")) else ""
    titled, marked = bool(_TITLE.fullmatch(title.strip())), _BLOCKING_MARKUP.search(html)
    if not (titled or marked or _may_demand(dom)):
        return False
    page = tree.build([dom.body])
    if page.size > MAX_TEXT_CHARS:
        return False
    text = page.text()
    if marked and marked[0] not in "".join(
        node.text() for node in page.walk(inline=True) if node.tag in ("code", "pre")
    ):
        return True
    demand = _DEMAND.search(text)
    # A page that quotes the demand, or asks for a message beside it, is not making it.
    demands = demand is not None and text[demand.start() - 1 : demand.start()] not in ('"', "“", "'", "‘")
    if not (titled or demands) or ("<textarea" in html and "g-recaptcha-response" not in html):
        return False
    widget = any(found[0] not in text for found in _WIDGET.finditer(html))
    if titled:
        return demands or widget or len(text) < 100
    if demand is None or not demands:
        return False
    is_order = demand[0][0].isupper() or text.lower().endswith("please ", 0, demand.start())
    return widget or (is_order and len(text) < _TERSE_CHARS and not page.holds(("article",)))


def _may_demand(dom: LexborHTMLParser) -> bool:
    text = dom.body.text().lower() if dom.body else ""
    return any(word in text for word in _WORDS_OF_DEMANDS)
