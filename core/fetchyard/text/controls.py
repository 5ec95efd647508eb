"""Characters that act instead of showing: they drive a terminal, or end a YAML or XML document."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|\r(?!\n)")
_BLANKS = {"\r": "\n", "\v": " ", "\f": " ", "\x85": " "}


def harmless(text: str) -> str:
    """Each is replaced by one character, so offsets into the text stay true."""
    return _CONTROL.sub(lambda found: _BLANKS.get(found[0], "\ufffd"), text)
