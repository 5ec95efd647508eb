"""Train the extractor's content model on labelled pages. Needs PyTorch.

    python scripts/train_content_model.py PAGES                 write the weights that ship
    python scripts/train_content_model.py PAGES --folds FOLDER  write one model for each fold of domains

Give the second form's folder to `benchmarks/extraction.py --folds` for cross-validated figures. That file also
describes PAGES.
"""

import argparse
import random
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from fetchyard_worker.extract import features, model, parsing, tree
from fetchyard_worker.extract.metadata import Metadata

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks.extraction import FOLDS, domain, fold, read_pages

EMBEDDING, WIDTH, MESSAGE = 16, 48, 12
EPOCHS, PAGES_A_STEP, LEARNING_RATE, WEIGHT_DECAY = 9, 4, 4e-3, 0.1
# A token must be common across sites, so that the model can learn no rule for one of them.
MIN_DOMAINS_FOR_MARKUP, MIN_DOMAINS_FOR_WORDS = 15, 80
ENTROPY_WEIGHT = 1.0
SHINGLE = 4


@dataclass
class Example:
    url: str
    features: features.Features
    words: np.ndarray
    matched: np.ndarray
    """How many of each block's words are in the label."""
    label_words: int


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def align(blocks: list[list[str]], label: list[str]) -> list[int]:
    """Give each word of the label to at most one block: long blocks first, then short ones beside a match."""
    places = defaultdict(list)
    for length in range(1, SHINGLE + 1):
        for start in range(len(label) - length + 1):
            places[tuple(label[start : start + length])].append(start)
    owner: list[int | None] = [None] * len(label)
    matched = [0] * len(blocks)

    def free(start: int, length: int, block: int) -> bool:
        return all(taken in (None, block) for taken in owner[start : start + length])

    for index in sorted(range(len(blocks)), key=lambda index: -len(blocks[index])):
        block = blocks[index]
        if len(block) <= 2 * SHINGLE:
            break
        claimed: set[int] = set()
        covered: set[int] = set()
        expected = -1
        for at in range(len(block) - SHINGLE + 1):
            starts = [start for start in places.get(tuple(block[at : at + SHINGLE]), ()) if free(start, SHINGLE, index)]
            if starts:
                start = min(starts, key=lambda start: abs(start - expected))
                claimed.update(range(start, start + SHINGLE))
                covered.update(range(at, at + SHINGLE))
                expected = start + 1
        if len(covered) >= 0.4 * len(block):
            matched[index] = min(len(covered), len(claimed))
            for place in claimed:
                owner[place] = index

    candidates = []
    for index, block in enumerate(blocks):
        if 0 < len(block) <= 2 * SHINGLE:
            for start in places.get(tuple(block[:SHINGLE]), ())[:50]:
                if label[start : start + len(block)] == block and free(start, len(block), index):
                    around = owner[max(0, start - 40) : start + len(block) + 40]
                    distance = min((abs(other - index) for other in around if other is not None), default=60)
                    if distance < 100 or len(block) > 2:
                        candidates.append((distance / len(block), index, start))
    for _, index, start in sorted(candidates):
        length = len(blocks[index])
        if not matched[index] and free(start, length, index):
            matched[index] = length
            owner[start : start + length] = [index] * length
    return matched


def prepare(page: dict[str, str]) -> Example | None:
    dom = parsing.parse(page["html"], [])
    root = tree.build([dom.body], skim=True)
    if not root.size:
        return None
    metadata, outline = Metadata(dom), features.outline(root)
    blocks, label = [words(text) for text in outline.texts], words(page["content"])
    matched = np.array(align(blocks, label), dtype=np.float32)
    if matched.sum() < 0.3 * len(label) or not label:
        return None  # the label describes text that is not in this HTML
    counts = np.array([len(block) for block in blocks], dtype=np.float32)
    return Example(page["url"], features.describe(outline, metadata, metadata.title()), counts, matched, len(label))


def is_markup(token: str) -> bool:
    return token.startswith((".", "<", "@", "in:", "type:", "og:"))


def choose_vocabulary(examples: list[Example]) -> list[str]:
    by_domain = defaultdict(set)
    for example in examples:
        by_domain[domain(example.url)].update(example.features.page_tokens, *example.features.tokens)
    counts = Counter(token for tokens in by_domain.values() for token in tokens)
    needed = {True: MIN_DOMAINS_FOR_MARKUP, False: MIN_DOMAINS_FOR_WORDS}
    return ["", *sorted(token for token, count in counts.items() if count >= needed[is_markup(token)])]


def initial_weights(vocabulary: int, numbers: int) -> dict[str, torch.Tensor]:
    shapes = {"tokens": (EMBEDDING, WIDTH), "numbers": (numbers, WIDTH), "output": (WIDTH, 2)}
    weights = {"embedding": 0.05 * torch.randn(vocabulary, EMBEDDING), "bias": torch.zeros(WIDTH)}
    for layer in range(model.LAYERS):
        shapes |= {f"message{layer}": (WIDTH, MESSAGE), f"update{layer}": (WIDTH + model.VIEWS * MESSAGE, WIDTH)}
        weights[f"bias{layer}"] = torch.zeros(WIDTH)
    weights |= {name: torch.randn(shape) * 0.6 / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights["output"] *= 0.1
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def loss(odds: torch.Tensor, example: Example) -> torch.Tensor:
    """One minus the page's expected F1, and a cross-entropy that keeps the chances honest."""
    counts, matched = torch.from_numpy(example.words), torch.from_numpy(example.matched)
    chances = odds.sigmoid()
    f1 = 2 * (chances @ matched) / (chances @ counts + example.label_words)
    emphasis = counts**0.7
    entropy = functional.binary_cross_entropy_with_logits(
        odds, matched / counts.clamp(min=1), emphasis, reduction="sum"
    )
    return 1 - f1 + ENTROPY_WEIGHT * entropy / emphasis.sum().clamp(min=1)


def train(examples: list[Example], path: Path) -> None:
    torch.manual_seed(0)
    chance = random.Random(0)
    vocabulary = choose_vocabulary(examples)
    numbering = {token: index for index, token in enumerate(vocabulary)}
    is_word = torch.tensor([bool(token) and not is_markup(token) for token in vocabulary])
    is_name = torch.tensor([token.startswith(".") for token in vocabulary])
    numbers = np.concatenate([example.features.numbers for example in examples])
    centre, spread = torch.from_numpy(numbers.mean(0)), torch.from_numpy(numbers.std(0) + 0.1)
    pages = []
    for example in examples:
        ids, offsets = map(torch.from_numpy, model.encode(example.features, numbering))
        layout = {name: torch.from_numpy(array) for name, array in model.layout(example.features).items()}
        owners = torch.repeat_interleave(torch.diff(offsets, append=torch.tensor([len(ids)])))
        pages.append((example, ids, owners, (torch.from_numpy(example.features.numbers) - centre) / spread, layout))

    weights = initial_weights(len(vocabulary), numbers.shape[1])
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = EPOCHS * (len(pages) // PAGES_A_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for _ in range(EPOCHS):
        chance.shuffle(pages)
        for seen, (example, ids, owners, scaled, layout) in enumerate(pages, 1):
            # Hiding all words, or all class names, prepares the model for other languages and generated names.
            known = torch.rand(len(vocabulary)) > 0.25
            known &= ~is_word if chance.random() < 0.25 else True
            known &= ~is_name if chance.random() < 0.2 else True
            known[0] = True
            kept = known[ids]
            counts = torch.bincount(owners[kept])
            embedded = functional.embedding_bag(ids[kept], weights["embedding"], counts.cumsum(0) - counts, mode="sum")
            embedded = embedded / counts.sqrt()[:, None]
            inputs = (embedded[:-1] + embedded[-1]) @ weights["tokens"] + scaled @ weights["numbers"] + weights["bias"]
            loss(model.forward(torch, weights, inputs, layout, product_with_dropout), example).backward()
            if seen % PAGES_A_STEP == 0:
                torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()

    final = {name: tensor.detach() for name, tensor in weights.items()}
    final["numbers"] = final["numbers"] / spread[:, None]
    final["bias"] = final["bias"] - centre @ final["numbers"]
    arrays = {name: tensor.numpy().astype(np.float16) for name, tensor in final.items()}
    np.savez_compressed(path, vocabulary=np.array(vocabulary), **arrays)
    print(f"{path}: {len(examples)} pages, {len(vocabulary)} tokens, {path.stat().st_size // 1000} kB", flush=True)


def product_with_dropout(values: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    return (values * functional.dropout(torch.ones(values.shape[1]), 0.15)) @ matrix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--folds", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    examples = [example for page in read_pages(arguments.pages) if (example := prepare(page))]
    if not arguments.folds:
        train(examples, model.WEIGHTS)
        return
    arguments.folds.mkdir(parents=True, exist_ok=True)
    for held_out in range(FOLDS):
        train([example for example in examples if fold(example.url) != held_out], arguments.folds / f"{held_out}.npz")


if __name__ == "__main__":
    main()
