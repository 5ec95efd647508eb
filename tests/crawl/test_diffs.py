"""Unified diffs of a page's texts."""

import difflib
import random
import re

from fetchyard.text.diffs import unified


def patched(before, diff):
    after, place = [], 0
    for line in diff.split("\n")[2:]:
        if hunk := re.match(r"@@ -(\d+)", line):
            after, place = after + before[place : int(hunk[1]) - 1], int(hunk[1]) - 1
            continue
        if line[0] != "+":
            assert before[place] == line[1:]
            place += 1
        if line[0] != "-":
            after.append(line[1:])
    return after + before[place:]


def test_it_has_the_usual_form():
    before = [f"line {number}" for number in range(30)]
    after = ["first", *before[:12], "other", *before[13:29]]
    expected = "\n".join(difflib.unified_diff(before, after, "old", "new", lineterm=""))
    assert unified("\n".join(before), "\n".join(after), "old", "new") == expected
    assert unified("same", "same", "old", "new") == ""


def test_any_diff_turns_the_old_text_into_the_new():
    chance = random.Random(1)
    for _ in range(300):
        before, after = (chance.choices(["", *"abcdefgh"], k=chance.randint(1, 40)) for _ in range(2))
        assert patched(before, unified("\n".join(before), "\n".join(after), "old", "new")) == after


def test_a_long_page_shows_only_the_lines_that_changed():
    before = [f"line {number}" for number in range(20_000)]
    after = [line + "!" * (number % 2) for number, line in enumerate(before)]
    assert unified("\n".join(before), "\n".join(after), "old", "new").count("\n-") == 10_000
