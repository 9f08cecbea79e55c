"""Turns local files into the parts of an upload, each compressed while it is being sent."""

import io
import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence

from apps.formats.files.documents import SourceFile

GZIPPED_FOR_SENDING = "application/vnd.benchhub.file+gzip"
COMPRESSED = re.compile(r"\.(?:gz|gzip|tgz|zst|zstd|tzst|xz|txz|bz2|tbz2?|zip|xls[xm])$", re.I)
BLOCK_BYTES = 1024 * 1024
FASTEST, GZIP_FORMAT = 1, 31


class _Blocks(io.RawIOBase):
    """A file of unknown length, for httpx. Each read gives one whole block, whatever size is asked for."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)

    def read(self, size: int = -1) -> bytes:
        return next(self._blocks, b"")


def outgoing_files(
    files: Sequence[SourceFile], on_share: Callable[[float], None], on_end: Callable[[], None]
) -> list[tuple[str, tuple[str, _Blocks, str]]]:
    """Returns httpx's `files`. One is open at a time, and `on_end` is called when the last has been read."""
    total_bytes, read_bytes = sum(file.location.stat().st_size for file in files), 0

    def blocks(file: SourceFile) -> Iterator[bytes]:
        nonlocal read_bytes
        for block in _content(file):
            read_bytes += len(block)
            on_share(read_bytes / max(total_bytes, read_bytes))
            yield block
        if file is files[-1]:
            on_end()

    def part(file: SourceFile) -> tuple[str, _Blocks, str]:
        if COMPRESSED.search(file.path):
            return file.path, _Blocks(blocks(file)), "application/octet-stream"
        return file.path, _Blocks(_gzipped(blocks(file))), GZIPPED_FOR_SENDING

    return [("file", part(file)) for file in files]


def _content(file: SourceFile) -> Iterator[bytes]:
    """Yields a log that is still growing as it is when it is opened, and a pipe to its end."""
    try:
        with file.open() as opened:
            left = file.location.stat().st_size if file.location.is_file() else math.inf
            while block := opened.read(int(min(BLOCK_BYTES, left))):
                left -= len(block)
                yield block
    except OSError as error:
        raise ValueError(f"{file.location} cannot be read: {error.strerror}. Nothing was stored.") from error


def _gzipped(blocks: Iterator[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(FASTEST, wbits=GZIP_FORMAT)
    yield from map(compressor.compress, blocks)
    yield compressor.flush()
