"""A small network that gives each block of a page its chance of being main content.

Each layer lets a block see its ancestors, its descendants and its neighbours. All are ranges or single places in
document order, so a page costs a few running sums. scripts/train_content_model.py trains the weights through
`forward`, which is written to run on NumPy's arrays and PyTorch's alike.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fetchyard_worker.extract.features import Features, Floats, Integers

WEIGHTS = Path(__file__).with_name("content_model.npz")
LAYERS = 2
VIEWS = 10
"""How many views of its surroundings a layer gives a block: see `_surroundings`."""
_WINDOW = 8
_TILE_ROWS = 16

Array = Any


def layout(features: Features) -> dict[str, Array]:
    """The indices and weights by which `forward` finds each block's surroundings."""
    count = len(features.ends)
    index, ends = np.arange(count), features.ends
    starts = np.column_stack([index, np.maximum(index - _WINDOW, 0), ends, np.zeros_like(index)])
    stops = np.column_stack([ends, index, np.minimum(ends + _WINDOW, count), np.full(count, count)])
    running = np.concatenate([[0], features.weights.cumsum(dtype=np.float64)])
    closing = np.argsort(ends, kind="stable")
    return {
        "weights": features.weights[:, None],
        "starts": starts,
        "stops": stops,
        "scale": (1 / (running[stops] - running[starts] + 0.5)).astype(np.float32)[:, :, None],
        "near": np.column_stack([features.parents, features.neighbours]),
        "closing": closing,
        "closed": np.searchsorted(ends[closing], index, side="right"),
    }


def forward(
    xp: Any,
    weights: Mapping[str, Array],
    inputs: Array,
    page: Mapping[str, Array],
    product: Callable[[Array, Array], Array],
) -> Array:
    """Each block's log-odds, from the sum of its embedded tokens and numbers.

    `xp` is numpy or torch, and `product` multiplies matrices, with dropout in training.
    """
    state = inputs.clip(0, None)
    for layer in range(LAYERS):
        message = product(state, weights[f"message{layer}"])
        seen = xp.concatenate([state, _surroundings(xp, message, page)], axis=1)
        state = state + (product(seen, weights[f"update{layer}"]) + weights[f"bias{layer}"]).clip(0, None)
    votes = state @ weights["output"]
    # A container's vote counts for everything in it, so that a section tends to stay or go as a whole.
    return votes[:, 0] + _over_ancestors(xp, votes[:, 1:], page)[:, 0]


def _surroundings(xp: Any, message: Array, page: Mapping[str, Array]) -> Array:
    running = _running(xp, message * page["weights"])
    means = (running[page["stops"]] - running[page["starts"]]) * page["scale"]
    ancestors = _over_ancestors(xp, message, page)[:, None] * 0.3
    return xp.concatenate([means, message[page["near"]], ancestors], axis=1).reshape(len(message), -1)


def _over_ancestors(xp: Any, values: Array, page: Mapping[str, Array]) -> Array:
    """A block's ancestors are those that have opened before it and not yet closed."""
    return _running(xp, values)[:-1] - _running(xp, values[page["closing"]])[page["closed"]]


def _running(xp: Any, values: Array) -> Array:
    return xp.concatenate([values[:1] * 0, values.cumsum(0)], axis=0)


def _tiled_product(values: Array, matrix: Array) -> Array:
    """OpenBLAS gives any larger product to threads that then spin, which doubles the CPU time of a page."""
    rows, columns = values.shape
    padded = np.concatenate([values, np.zeros((-rows % _TILE_ROWS, columns), values.dtype)])
    return (padded.reshape(-1, _TILE_ROWS, columns) @ matrix).reshape(len(padded), -1)[:rows]


def encode(features: Features, vocabulary: Mapping[str, int]) -> tuple[Integers, Integers]:
    """Every block's known tokens in one array, and where each block's start. The page's own tokens come last."""
    ids: list[int] = []
    offsets = []
    for tokens in (*features.tokens, features.page_tokens):
        offsets.append(len(ids))
        ids.append(0)  # so that no block is without a token
        ids += set(filter(None, map(vocabulary.get, tokens)))
    return np.array(ids), np.array(offsets)


@dataclass(frozen=True)
class ContentModel:
    vocabulary: dict[str, int]
    weights: dict[str, Floats]

    @classmethod
    def load(cls, path: Path) -> "ContentModel":
        with np.load(path) as stored:
            weights = {name: stored[name].astype(np.float32) for name in stored.files if name != "vocabulary"}
            return cls({token: index for index, token in enumerate(stored["vocabulary"].tolist())}, weights)

    def chances(self, features: Features) -> list[float]:
        ids, offsets = encode(features, self.vocabulary)
        embedded = np.add.reduceat(self.weights["embedding"][ids], offsets)
        embedded /= np.sqrt(np.diff(offsets, append=len(ids)), dtype=np.float32)[:, None]
        inputs = _tiled_product(embedded[:-1] + embedded[-1], self.weights["tokens"])
        inputs += _tiled_product(features.numbers, self.weights["numbers"]) + self.weights["bias"]
        odds = forward(np, self.weights, inputs, layout(features), _tiled_product)
        chances: list[float] = (1 / (1 + np.exp(-odds.clip(-30, 30)))).tolist()
        return chances


@cache
def shipped() -> ContentModel:
    return ContentModel.load(WEIGHTS)
