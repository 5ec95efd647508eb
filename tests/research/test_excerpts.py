"""An excerpt stands alone: a remark is quoted with the command or table row that it is about."""

import pytest

from fetchyard.text.passages import cut
from tests.research.bench import store

FILLER = "Plenty more could be said here, and none of it matters. " * 7
LONG_COMMAND = "pumpctl drain \\\n" + "".join(f"  --valve v{number} \\\n" for number in range(16)) + "  --slowly"
ROWS = "".join(f"| P{number} | {number}0 bar | grey cast iron, painted twice |\n" for number in range(10, 34))
GUIDE = f"""# Pump guide

## Recipes

```sh
pumpctl prime
```

Floods the housing so that no air remains trapped.

```sh
pumpctl reverse
```

Flushes gravel out of the impeller.

```sh
pumpctl halt
```

## Winter

{FILLER}Run:

```sh
{LONG_COMMAND}
```

This protects the seals against frost damage during the cold months of the year, wherever you live.

## Models

| Model | Pressure | Body |
|---|---|---|
{ROWS}
The P12 alone tolerates seawater. {FILLER * 2}

## Care

To see the hours, run:

```sh
pumpctl status
```

Warranty claims need a receipt.
"""


@pytest.mark.parametrize(
    ("question", "shown", "left_out"),
    [
        ("flush gravel out of the impeller", "```sh\npumpctl reverse\n```\n\nFlushes gravel", ("prime", "halt")),
        ("protect seals against frost", f"```sh\n{LONG_COMMAND}\n```\n\nThis protects", ("Plenty",)),
        (
            "what tolerates seawater",
            "Model: P12; Pressure: 120 bar; Body: grey cast iron, painted twice.\n\nThe P12",
            ("P33",),
        ),
        ("warranty claims", "Warranty claims need a receipt.", ("pumpctl",)),
    ],
)
def test_a_remark_comes_with_its_subject(make_bench, question, shown, left_out):
    bench = make_bench()
    store(bench.database, ("http://pump.test/", "Pump guide", GUIDE))
    result = bench.summarize(question, source="library")
    assert shown in result.answer and not any(text in result.answer for text in left_out)
    [citation] = result.citations
    assert GUIDE[citation.start : citation.end] == citation.quote
    assert ("pumpctl" in citation.quote) == ("pumpctl" in shown)
    assert len({(source.url, source.end) for source in result.sources}) == len(result.sources)


def test_those_subjects_lie_in_the_passage_before():
    starts = [GUIDE[span.start :] for span in cut(GUIDE)]
    assert any(text.startswith("This protects") for text in starts)
    assert any(text.startswith("The P12") for text in starts)
