import base64
import random
import re
from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from fetchyard.text.sections import named
from fetchyard.text.windows import Part, count_tokens, find, outline, window_end

PIECES = [
    "word ",
    "Tide",
    "tide ",
    "\n",
    "\n\n",
    "潮汐",
    "。",
    "😀",
    "# A\n",
    "## B\n",
    "### A\n",
    "```\n",
    "ß",
    "| ",
    "7",
]
pages = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=150).map("".join)
properties = settings(max_examples=120, deadline=None, database=None)

MANUAL = """\
# Manual

## Install `it`

```sh
# not a heading
```

### From source ###

> ## Quoted

## Example

one

Set up
------

## Example

two
"""


@seed(1)
@properties
@given(pages, st.integers(1, 60), st.none() | st.integers(1, 200))
def test_windows_are_bounded_and_rejoin_exactly(text, tokens, characters):
    start, parts = 0, []
    while start < len(text):
        end = window_end(text, Part(start, len(text)), tokens=tokens, characters=characters)
        assert start < end <= start + (characters or len(text))
        parts.append(text[start:end])
        start = end
    assert "".join(parts) == text
    # Cutting inside one of the estimate's pieces can add a little, and a window holds at least one character.
    assert all(count_tokens(part) <= tokens + 4 for part in parts)


@seed(2)
@properties
@given(pages)
def test_a_section_runs_to_the_next_heading_of_its_level_or_above(text):
    headings = outline(text)
    for index, heading in enumerate(headings):
        closing = [later.start for later in headings[index + 1 :] if later.level <= heading.level]
        assert heading.start < heading.end == (closing[0] if closing else len(text))


@seed(3)
@properties
@given(pages)
def test_every_match_is_whole_in_one_excerpt_and_paging_loses_none(text):
    excerpts = list(find(text, "TIDE|潮汐", Part(0, len(text))))
    assert all(one.end <= following.start for one, following in pairwise(excerpts))
    matches = [match.span() for match in re.finditer("tide|潮汐", text, re.IGNORECASE)]
    assert all(sum(start <= at and to <= end for start, end in excerpts) == 1 for at, to in matches)
    assert all(any(start <= at < end for at, _ in matches) for start, end in excerpts)
    if excerpts:
        assert list(find(text, "TIDE|潮汐", Part(excerpts[-1].start, len(text)))) == excerpts[-1:]


def test_a_window_ends_at_a_paragraph_when_one_is_near():
    text = "one two. " * 10 + "\n\n" + "three four. " * 10
    assert text[: window_end(text, Part(0, len(text)), tokens=1000, characters=105)].endswith("two. \n\n")


def test_the_outline_has_only_real_headings():
    assert [(heading.level, heading.title) for heading in outline(MANUAL)] == [
        (1, "Manual"),
        (2, "Install it"),
        (3, "From source"),
        (2, "Example"),
        (2, "Set up"),
        (2, "Example"),
    ]


def test_a_section_is_found_by_its_name_in_any_form():
    for name in ("install IT", "## Install `it`", "install"):
        found = named(MANUAL, name)
        assert MANUAL[found.start : found.end].startswith("## Install")
        assert MANUAL[found.end :].startswith("## Example\n\none")
    assert named(MANUAL, "not a heading") is None
    assert named(MANUAL, "#") is None


def test_an_offset_chooses_among_sections_of_one_name():
    first = named(MANUAL, "Example")
    assert MANUAL[named(MANUAL, "Example", first.end).start :] == "## Example\n\ntwo\n"


@pytest.mark.parametrize(
    ("wanted", "text", "found"),
    [
        ("a.c", "abc", False),
        ("f(x", "F(X)", True),
        ("max_size", r"the max\_size option", True),
        ("two words", "two\nwords", True),
        (r"ebb\|flood", "flood", True),
        ("ebb | flood|", "ebb", True),
        ("ebb|", "flood", False),
        ("|", "a | b", True),
        (r"C:\*.txt", r"C:\\\*.txt", True),
        (r"\\host\share", r"`\\host\share`", True),
        (r"\\host", r"\host", False),
        pytest.param("\\" * 60 + "x", "\\" * 200, False, id="a run of backslashes"),
        pytest.param(r"\*" * 60 + "x", r"\\*" * 200, False, id="backslashes before marks"),
    ],
)
def test_find_is_literal(wanted, text, found):
    assert bool(list(find(text, wanted, Part(0, len(text))))) is found


def samples():
    chance = random.Random(4)

    def between(low, high):
        return "".join(chr(chance.randrange(low, high)) for _ in range(2000))

    yield "English", "The tide comes in twice a day, and the harbour master writes down its height. " * 30
    yield "Base64", base64.b64encode(chance.randbytes(2000)).decode()
    yield "digits", between(0x30, 0x3A)
    yield "marks", between(0x21, 0x30)
    yield "letters", re.sub("(.{9})", r"\1 ", between(0x61, 0x7B))
    scripts = {"Cyrillic": (0x430, 0x450), "Thai": (0xE01, 0xE2F), "Ethiopic": (0x1200, 0x1248)}
    scripts |= {"Han": (0x4E00, 0x9FA0), "Hangul": (0xAC00, 0xD7A3), "emoji": (0x1F300, 0x1F650)}
    yield from ((name, between(*bounds)) for name, bounds in scripts.items())


def test_the_estimate_is_never_under_half_of_a_real_count(real_tokens):
    """Content is counted twice against a reply's limit, so this keeps what a model reads within it."""
    ratios = {name: count_tokens(text) / real_tokens(text) for name, text in samples()}
    assert min(ratios.values()) > 0.5, ratios
    assert 1 <= ratios["English"] < 1.5
