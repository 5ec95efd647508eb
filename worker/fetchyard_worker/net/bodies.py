"""Reads a response body in small pieces, so that neither an endless body nor a compression bomb fills memory."""

import itertools
import tempfile
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import brotli  # type: ignore[import-untyped]
import zstandard

from fetchyard.failures import FetchyardError
from fetchyard_worker.net.dialing import remaining

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
PIECE_BYTES = 256 * 1024
_BYTES_IN_MEMORY = 1_000_000
_MAX_ENCODINGS = 3
_Pieces = Iterator[bytes]


class SizeLimit(NamedTuple):
    size: int
    setting: str | None = None
    cut: bool = False
    """Keep the beginning of a longer body instead of refusing it."""
    for_pdf: "SizeLimit | None" = None

    def error(self) -> FetchyardError:
        amount = f"{self.size / 1e6:g} MB" if self.size >= 100_000 else f"{self.size} bytes"
        cure = f" Raise {self.setting} to read it." if self.setting else ""
        return FetchyardError("too_large", f"The reply is over the limit of {amount}.{cure}")


def read_body(pieces: _Pieces, encoding: str, length: int | None, limit: SizeLimit, deadline: float) -> bytes:
    """`pieces` are the bytes as sent, and `length` their declared total."""
    # Servers put charsets and other noise in this header. Browsers ignore what they do not know.
    decoders = [_DECODERS[name] for name in encoding.lower().replace(",", " ").split() if name in _DECODERS]
    if len(decoders) > _MAX_ENCODINGS:
        raise _damaged()
    for decoder in reversed(decoders):
        pieces = _until(deadline, decoder(pieces))
    try:
        return _collect(pieces, None if decoders else length, limit)
    except (zlib.error, brotli.error, zstandard.ZstdError):
        raise _damaged() from None


def _until(deadline: float, pieces: _Pieces) -> _Pieces:
    """One layer can swell to gigabytes that the next turns into nothing, which neither a read nor a size would stop."""
    for piece in pieces:
        remaining(deadline)
        yield piece


def _collect(pieces: _Pieces, length: int | None, limit: SizeLimit) -> bytes:
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > min(limit.size, _BYTES_IN_MEMORY):
            break
    else:
        return b"".join(held)
    head = b"".join(held)
    held.clear()
    if limit.for_pdf and b"%PDF-" in head[:1024]:
        limit = limit.for_pdf
    if length and length > limit.size and not limit.cut:
        raise limit.error()
    with tempfile.TemporaryFile() as spool:
        for piece in itertools.chain([head], pieces):
            spool.write(piece)
            if spool.tell() > limit.size:
                if not limit.cut:
                    raise limit.error()
                break
        size = min(spool.tell(), limit.size)
        spool.seek(0)
        return spool.read(size)


def _inflate(pieces: _Pieces, *, gzip: bool) -> _Pieces:
    first = next(pieces, b"")
    if not first:
        return
    if gzip and not first.startswith(b"\x1f"):  # labelled as compressed, and is not
        yield from itertools.chain([first], pieces)
        return
    # "deflate" is sent both with and without its zlib header.
    bits = 31 if gzip else 15 if first[0] & 0x0F == 8 else -15
    stream = zlib.decompressobj(bits)
    for data in itertools.chain([first], pieces):
        while data:
            if stream.eof:
                if not (gzip and data.startswith(b"\x1f")):
                    return
                stream = zlib.decompressobj(bits)
            if piece := stream.decompress(data, PIECE_BYTES):
                yield piece
            data = stream.unused_data if stream.eof else stream.unconsumed_tail
    if piece := stream.flush():
        yield piece
    if not stream.eof:
        raise _damaged()


def _unbrotli(pieces: _Pieces) -> _Pieces:
    stream, started = brotli.Decompressor(), False
    for data in pieces:
        started = True
        piece = stream.process(data, output_buffer_limit=PIECE_BYTES)
        while piece:
            yield piece
            piece = b"" if stream.is_finished() else stream.process(b"", output_buffer_limit=PIECE_BYTES)
    if started and not stream.is_finished():
        raise _damaged()


def _unzstd(pieces: _Pieces) -> _Pieces:
    decompressor = zstandard.ZstdDecompressor(max_window_size=8 << 20)
    stream = None
    for piece in pieces:
        # The library takes no output limit, but 64 bytes cannot grow past 2 MB.
        for start in range(0, len(piece), 64):
            data = piece[start : start + 64]
            while data:
                if stream is None or stream.eof:
                    stream = decompressor.decompressobj()
                if plain := stream.decompress(data):
                    yield plain
                data = stream.unused_data if stream.eof else b""
    if stream and not stream.eof:
        raise _damaged()


def _damaged() -> FetchyardError:
    message = "The server sent a compressed body that is damaged or cut short. Try again later."
    return FetchyardError("http_error", message, blame="host", transient=True)


_DECODERS: dict[str, Callable[[_Pieces], _Pieces]] = {
    "gzip": lambda pieces: _inflate(pieces, gzip=True),
    "x-gzip": lambda pieces: _inflate(pieces, gzip=True),
    "deflate": lambda pieces: _inflate(pieces, gzip=False),
    "br": _unbrotli,
    "zstd": _unzstd,
}
