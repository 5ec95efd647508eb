"""Markdown as a model or a reader of snippets wants it."""

import re

from fetchyard.text.terms import without_link_targets

_IMAGE = re.compile(r"!\[[^\]\n]{0,500}+\]\([^)\s\[]*+\)")
_LINK = re.compile(
    r"\[((?:`[^`\n]*`|\\.|[^\[\]\\`\n])*+)\]\((?:<[^>\n]*>|(?:[^()\s]|\([^()\s]*\))*+)(?: \"[^\"\n]*\")?\)"
)
_LINE_MARKS = re.compile(r"^[ >]*+(?:`{3,}[\w+#-]*$|#{1,6} |[-*+] |\|[-:| ]+$)", re.MULTILINE)
_CODE_OR_MARK = re.compile(r"`([^`\n]*)`|\\([^\w\s]|_)|(?<![\w*])\*{1,3}(?=[^\s*,)])|(?<=[^\s*])\*{1,3}(?![\w*])")


def without_links(markdown: str) -> str:
    """Links become their text, and images go."""
    return without_link_targets(_LINK.sub(r"\1", _IMAGE.sub("", markdown))) if "](" in markdown else markdown


def plain(markdown: str) -> str:
    """One line without markup."""
    text = _LINE_MARKS.sub("", without_links(markdown))
    return " ".join(_CODE_OR_MARK.sub(lambda match: match[1] or match[2] or "", text).split())
