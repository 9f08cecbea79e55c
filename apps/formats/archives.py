"""The regular files inside zip and tar archives, as streams. Nothing here writes to disk."""

import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from apps.formats.documents import Unreadable
from apps.formats.streams import CHUNK_BYTES, Corrupt, Stream, Truncated, file_chunks

_LOCAL_MAGIC = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_TAR_PIECE_BYTES = 16_384  # tarfile drops the piece in which it meets a cut
_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x8, 0x800
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    NotImplementedError,
    struct.error,
)


@dataclass(frozen=True)
class Member:
    name: str
    size_bytes: int  # as the archive declares it
    chunks: Iterator[bytes] | None  # None for a folder, a link or a device


def is_zip(head: bytes) -> bool:
    return head.startswith((_LOCAL_MAGIC, b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def tar_members(stream: Stream) -> Iterator[Member]:
    try:
        with tarfile.open(fileobj=stream.as_file(), mode="r|", encoding="utf-8", errors="replace") as archive:
            for entry in archive:
                yield Member(entry.name, entry.size, _tar_chunks(archive, entry) if entry.isreg() else None)
            end = archive.offset + tarfile.BLOCKSIZE
    except tarfile.TarError:
        raise Truncated from None
    except (ValueError, RecursionError, OverflowError):
        raise Corrupt from None
    # tarfile stops silently at a missing or bad header. Reading on also checks a compressor's checksum.
    has_more = [bool(chunk.strip(b"\0")) for chunk in stream]
    if any(has_more):
        raise Corrupt
    if stream.position < end:
        raise Truncated


def _tar_chunks(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    try:
        if file := archive.extractfile(entry):
            yield from iter(lambda: file.read(_TAR_PIECE_BYTES), b"")
    except tarfile.TarError:
        raise Truncated from None


def zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        is_file = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFIFO)
        name = entry.filename if entry.flag_bits & _UTF8_NAME else _unflagged_name(entry.filename)
        chunks = _zip_chunks(archive, entry) if is_file and not name.endswith(("/", "\\")) else None
        yield Member(name, entry.file_size, chunks)


def _unflagged_name(name: str) -> str:
    """macOS and Linux write UTF-8 names without saying so."""
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _check_method(flags: int, method: int) -> None:
    if flags & _ENCRYPTED:
        raise Unreadable("is encrypted; pack it again without a password")
    # zipfile cannot unpack the other methods within bounded memory.
    if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("is packed with an unusual zip method; use the standard one (deflate)")


def _zip_chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    _check_method(entry.flag_bits, entry.compress_type)
    try:
        with archive.open(entry) as file:
            yield from file_chunks(file)
    except ZIP_ERRORS:
        raise Corrupt from None


def salvaged_zip_members(file: IO[bytes]) -> Iterator[Member]:
    """The members of a zip that has lost its directory, which is at the end, found by their own headers."""
    file.seek(0)
    stream = Stream(file_chunks(file))
    while len(header := stream.read(_LOCAL_HEADER.size)) == _LOCAL_HEADER.size:
        magic, flags, method, crc, _, size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        is_sized = not flags & _SIZES_FOLLOW
        if magic != _LOCAL_MAGIC:
            break
        _check_method(flags, method)
        name = stream.read(name_size).decode(errors="replace")
        stream.read(extra_size)
        if method == zipfile.ZIP_STORED and not is_sized and not name.endswith("/"):
            break
        raw = _inflated(stream) if method == zipfile.ZIP_DEFLATED else _stored(stream, size)
        chunks = _checked(raw, crc) if is_sized else raw
        yield Member(name, 0, chunks)
        if next(chunks, None) is not None:
            # The reader left the member unfinished, so the next header has to be searched for.
            _skip_to_header(stream)
        elif not is_sized:
            stream.read(max(0, stream.peek(28).find(_LOCAL_MAGIC)))
    raise Truncated


def _skip_to_header(stream: Stream) -> None:
    while len(window := stream.peek(4096)) > len(_LOCAL_MAGIC):
        at = window.find(_LOCAL_MAGIC)
        stream.read(at if at >= 0 else len(window) - len(_LOCAL_MAGIC) + 1)
        if at >= 0:
            return


def _checked(chunks: Iterator[bytes], expected_crc: int) -> Iterator[bytes]:
    crc = 0
    for chunk in chunks:
        crc = zlib.crc32(chunk, crc)
        yield chunk
    if crc != expected_crc:
        raise Corrupt


def _stored(stream: Stream, size_bytes: int) -> Iterator[bytes]:
    while size_bytes:
        if not (chunk := stream.read(min(size_bytes, CHUNK_BYTES))):
            raise Truncated
        size_bytes -= len(chunk)
        yield chunk


def _inflated(stream: Stream) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        if not (data := stream.peek(8192)):
            raise Truncated
        try:
            output = inflater.decompress(data)
        except zlib.error:
            raise Corrupt from None
        stream.read(len(data) - len(inflater.unused_data))
        yield output
