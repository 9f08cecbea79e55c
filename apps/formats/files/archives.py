"""Reads the regular files inside zip and tar archives as streams. Nothing here writes to disk."""

import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from apps.formats.files.documents import Unreadable
from apps.formats.files.streams import ByteStream, Corrupt, Truncated, file_chunks

_TAR_PIECE_BYTES = 16_384  # tarfile drops the piece in which it meets a cut
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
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
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def tar_members(stream: ByteStream) -> Iterator[Member]:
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


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """Opens a zip. Raises one of ZIP_ERRORS if it has no directory."""
    archive = zipfile.ZipFile(file)
    # In a zip that is cut short, zipfile may find the directory of a zip or workbook inside it.
    if min((entry.header_offset for entry in archive.infolist()), default=0):
        raise zipfile.BadZipFile
    return archive


def zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        is_file = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFIFO)
        name = entry.filename if entry.flag_bits & _UTF8_NAME else _unflagged_name(entry.filename)
        chunks = _zip_chunks(archive, entry) if is_file and not name.endswith(("/", "\\")) else None
        yield Member(name, entry.file_size, chunks)


def _unflagged_name(name: str) -> str:
    """Decodes a member's name as UTF-8 if possible: macOS and Linux write that without saying so."""
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _zip_chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise Unreadable("is encrypted; pack it again without a password")
    # zipfile cannot unpack the other methods within bounded memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("is packed with an unusual zip method; use the standard one (deflate)")
    try:
        with archive.open(entry) as file:
            yield from file_chunks(file)
    except ZIP_ERRORS:
        raise Corrupt from None
