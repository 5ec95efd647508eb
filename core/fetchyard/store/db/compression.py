"""Stored text is Zstandard-compressed UTF-8."""

import zstandard


def pack(text: str) -> bytes:
    return zstandard.compress(text.encode(errors="replace"), 3)


def unpack(body: bytes) -> str:
    return zstandard.decompress(body).decode()
