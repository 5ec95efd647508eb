"""Compressed bodies. These also hold urllib3 to the private state that tells a whole stream from a cut one."""

import gzip
import time
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from fetchyard import FetchyardError
from fetchyard_worker.net.bodies import SizeLimit, read_body

TEXT = b"".join(b"Tide %d turns at the pier. " % number for number in range(40))
ENCODERS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=3)),
    ("zstd", zstandard.compress),
    ("zstd, gzip", lambda body: gzip.compress(zstandard.compress(body))),
]


def read(body, encoding, piece_bytes=65_536):
    pieces = (body[at : at + piece_bytes] for at in range(0, len(body), piece_bytes))
    return read_body(pieces, encoding, len(body), SizeLimit(2_000_000), time.monotonic() + 200)


@pytest.mark.parametrize("piece_bytes", [1, 7, 65_536])
@pytest.mark.parametrize(("encoding", "encode"), ENCODERS)
def test_a_body_is_whole_or_an_error_wherever_it_is_cut(encoding, encode, piece_bytes):
    body = encode(TEXT)
    assert read(body, encoding, piece_bytes) == TEXT
    assert read(b"", encoding) == b""
    for end in range(1, len(body)):
        with pytest.raises(FetchyardError, match="cut short"):
            read(body[:end], encoding, piece_bytes)


@pytest.mark.parametrize(("encoding", "encode"), ENCODERS)
def test_a_body_at_the_limit_is_read_and_a_bomb_is_refused_in_little_memory(encoding, encode):
    assert read(encode(bytes(2_000_000)), encoding) == bytes(2_000_000)
    bomb = encode(bytes(30_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(FetchyardError, match="over the limit"):
            read(bomb, encoding)
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("encoding", "encode"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_a_stream_in_several_parts(encoding, encode):
    assert read(encode(TEXT) * 2, encoding) == read(encode(TEXT) * 2, encoding, 1) == TEXT * 2
    with pytest.raises(FetchyardError, match="cut short"):
        read((encode(TEXT) * 2)[:-20], encoding)


@pytest.mark.parametrize("junk", [b"\n", b"<!-- served in 3 ms -->"])
@pytest.mark.parametrize(("encoding", "encode"), ENCODERS[:3])
def test_junk_after_the_end_is_passed_over(encoding, encode, junk):
    assert read(encode(TEXT) + junk, encoding) == TEXT
