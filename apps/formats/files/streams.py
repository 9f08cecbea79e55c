"""Streams of bytes that can be looked into, and their decompression."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from typing import IO, cast

from apps.formats.files.documents import Unreadable

# The reader of the zstandard package takes a cut for the end of the file.
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 1024 * 1024

_COMPRESSIONS = {
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
    "bzip2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
}


class Truncated(Unreadable):
    """The data ends early. What came before is sound."""

    def __init__(self) -> None:
        super().__init__("is cut short; what comes before the cut is kept")


class Corrupt(Unreadable):
    """The data fails its checksum or is malformed, so none of it can be trusted."""

    def __init__(self) -> None:
        super().__init__("is damaged and cannot be unpacked")


class ByteStream:
    """A file-like view of chunks. A cut is raised only once the bytes before it have been read."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._buffer = b""
        self._offset = 0
        self._cut: Truncated | None = None
        self.position = 0

    def peek(self, size: int) -> bytes:
        available = len(self._buffer) - self._offset
        if available < size:
            parts = [self._buffer[self._offset :]] if available else []
            try:
                while available < size and (chunk := next(self._chunks, None)) is not None:
                    parts.append(chunk)
                    available += len(chunk)
            except Truncated as cut:
                self._cut = cut
            self._buffer, self._offset = b"".join(parts), 0
        return self._buffer[self._offset : self._offset + size]

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        data = self.peek(size)
        if size and not data and self._cut:
            raise self._cut
        self._offset += len(data)
        self.position += len(data)
        return data

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def as_file(self) -> IO[bytes]:
        return cast(IO[bytes], self)


def file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def compression_of(head: bytes) -> str | None:
    return next((name for name, magic in _COMPRESSIONS.items() if magic.match(head)), None)


def decompress(stream: ByteStream, compression: str) -> Iterator[bytes]:
    opener = {"gzip": gzip.open, "zstd": zstd.open, "xz": lzma.open, "bzip2": bz2.open}[compression]
    try:
        with cast(Callable[..., BufferedIOBase], opener)(stream) as file:
            yield from iter(lambda: file.read1(CHUNK_BYTES), b"")
    except EOFError:
        raise Truncated from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError):
        raise Corrupt from None
