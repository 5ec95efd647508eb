"""Short codes from which the distance between two vectors can be estimated.

A model's vectors crowd around one point, so a code describes a vector as seen from that centre. Each bit says on which
side of a plane it lies. The share of bits in which two codes differ estimates their angle, and with the two distances
from the centre, the radii, that gives their distance from each other.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
BITS = 1024


class Codes(NamedTuple):
    bits: NDArray[np.uint8]
    """A row of `BITS // 8` bytes for each vector."""
    radii: Floats


def encode(matrix: Floats, centre: bytes) -> Codes:
    offsets = matrix - np.frombuffer(centre, "<f4")
    sides = offsets @ _planes(matrix.shape[1]) > 0
    return Codes(np.packbits(sides, axis=1), np.linalg.norm(offsets, axis=1))


def pack(matrix: Floats) -> list[bytes]:
    return [row.tobytes() for row in matrix.astype("<f2")]


def unpack(vectors: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1).astype(np.float32)


@lru_cache(maxsize=4)
def _planes(dimensions: int) -> Floats:
    """Part of a Hadamard matrix with random signs, which spreads the planes evenly. Stored codes depend on it."""
    size = max(BITS, 1 << (dimensions - 1).bit_length())
    chance = np.random.RandomState(0)  # Unlike the newer generators, it gives the same numbers in every version.
    rows, columns = chance.permutation(size)[:dimensions], chance.permutation(size)[:BITS]
    odd = np.bitwise_count(rows[:, None] & columns) + chance.randint(2, size=(dimensions, 1))
    return np.where(odd % 2, np.float32(-1), np.float32(1))
