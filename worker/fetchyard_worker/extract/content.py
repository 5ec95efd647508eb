"""Choose the main content: by convention where it is plain to see, else by the content model."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetchyard_worker.extract import chrome, tree
from fetchyard_worker.extract.metadata import Metadata
from fetchyard_worker.extract.tree import Node

# Where widespread documentation generators put a page's content.
_GENERATED = ", ".join((
    "div.body[role=main]", ".rst-content [itemprop=articleBody]", ".rst-content [role=main]:not(:has([itemprop]))",
    "article.bd-article", "#furo-main-content", "article.md-content__inner", ".theme-doc-markdown", "main .vp-doc",
    ".sl-markdown-content", ".theme-default-content", "div.td-content", "article.doc", "article.markdown-body",
    "#mw-content-text", "body.rustdoc #main-content", "#mdbook-content main", "#page-wrapper #content > main",
    "main#quarto-document-content", "#apicontent", "body.class-declaration-page main",
))  # fmt: skip
_SMALL_PAGE_TAGS = 250
# The model's memory grows with the page, and a page this large is a book or a data dump.
_HUGE_PAGE_TAGS = 80_000
_MARKETING_META = ("og:title", "og:type", "og:image", "og:url", "twitter:card")


def choose(body: Node, dom: LexborHTMLParser, html: str, metadata: Metadata, title: str) -> Node:
    """The content of `body`, which is pruned in place."""
    generated = {node.mem_id: node for node in dom.css(_GENERATED)}
    if len(generated) == 1 and (root := _counterpart(body, *generated.values())):
        root = _as_main(root)
    else:
        if body.size and not _is_plain(dom, html, metadata):
            from fetchyard_worker.extract import unclear  # NumPy is for these pages alone

            if unclear.select(body, html, metadata, title):
                return body
        root = _marked_main(body)
    chrome.strip(root)
    _restore_headline(root, dom, title)
    return root


def _counterpart(body: Node, source: LexborNode) -> Node | None:
    tag, attrs = source.tag, source.attributes
    return max(
        (node for node in body.walk() if node.tag == tag and node.attrs == attrs and node.size),
        key=lambda node: node.size,
        default=None,
    )


def _as_main(node: Node) -> Node:
    main = Node("main")
    main.children = [node] if node.leaf else node.children
    main.size, main.linked, main.block, main.leaf = node.size, node.linked, True, False
    return main


def _is_plain(dom: LexborHTMLParser, html: str, metadata: Metadata) -> bool:
    """Whether the page is small, or a document without the trappings of a commercial site."""
    if not _SMALL_PAGE_TAGS < html.count("<") < _HUGE_PAGE_TAGS:
        return True
    if metadata.types or any(key in metadata.meta for key in _MARKETING_META):
        return False
    return len(dom.css('script[src*="//"], iframe, form[method="post" i], input[type="email"], img[srcset]')) < 2


def _marked_main(root: Node) -> Node:
    """The page's one <main>, if it holds much of the text."""
    mains = [node for node in root.walk() if node.tag == "main" or node.get("role") == "main"]
    if not mains or not mains[0].size or (len(mains) > 1 and not set(mains) <= set(mains[0].walk())):
        return root
    prose_outside = (root.size - root.linked) - (mains[0].size - mains[0].linked)
    return _as_main(mains[0]) if prose_outside < max(1000, 2 * mains[0].size) else root


def _restore_headline(root: Node, dom: LexborHTMLParser, title: str) -> None:
    """Themes often put the headline outside the content's container."""
    headlines = dom.css("h1")
    if not headlines or root.holds(("h1",)):
        return
    headline = tree.build(headlines[-1:])
    if headline.size > headline.linked and title.startswith(headline.text()):
        root.children.insert(0, headline)
