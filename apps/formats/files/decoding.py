"""Turns a stream of bytes into blocks of whole UTF-8 lines with LF ends."""

import codecs
import re
from collections.abc import Iterable, Iterator

from apps.formats.files.documents import NonResultKind, NotAResult, Unreadable
from apps.formats.sizes import size_text

SNIFF_BYTES = 4096

_ENCODINGS = ["utf_8", "latin_1", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Left out of the sample: colour codes look garbled, and accents or half an emoji pass for another encoding.
_NOISE = re.compile(rb"[\x1b\x80-\xfd]")
_BINARY_KINDS = (
    (b"%PDF-", "is a PDF document, not text"),
    (b"\x89PNG", "is a picture, not text"),
    (b"\xff\xd8\xff", "is a picture, not text"),
)
# These may hold results, so passing them over would lose runs.
_UNSUPPORTED_KINDS = (
    (b"\xd0\xcf\x11\xe0", "is an old or encrypted Office file; save it as xlsx or CSV without a password"),
    (b"7z\xbc\xaf", "is a 7z archive; pack the files as zip or tar"),
    (b"Rar!\x1a", "is a RAR archive; pack the files as zip or tar"),
    (b"\x04\x22\x4d\x18", "is compressed with lz4; use gzip, zstd, xz or bzip2"),
)
# Terminals leave bells, backspaces and escapes in text. The rest are a tenth of random bytes.
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_BINARY_SHARE = 0.03


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A log may be ASCII for its first 100 MB, or hold both encodings, so these two are told apart as they come.
codecs.register_error("windows-1252", _as_windows_1252)


def _wide_encoding(head: bytes) -> str | None:
    """Returns the kind of UTF-16 or UTF-32 that the text is in, if any."""
    sample = _NOISE.sub(b"x", head.replace(b"\0" * 8, b""))  # a rotated log has runs of NULs
    if b"\0" not in sample:  # in both, every digit has one
        return None
    from charset_normalizer import from_bytes

    match = from_bytes(
        sample[: len(sample) // 4 * 4], cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return match.encoding if match and match.encoding not in ("utf_8", "latin_1") else None


def _refuse_binary(block: bytes) -> None:
    sample = block[:SNIFF_BYTES]
    if len(sample) - len(sample.translate(None, _CONTROL_BYTES)) > _BINARY_SHARE * len(sample):
        raise NotAResult("is a binary file, not text", NonResultKind.BINARY)


def _normalised(lines: bytes) -> bytes:
    if b"\r" in lines:
        # Text that passed through two Windows programs ends its lines in CR CR LF.
        lines = lines.replace(b"\r\n", b"\n")
        if b"\r" in lines:
            lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not lines.isascii():
        lines = lines.decode("utf-8", "windows-1252").replace("\ufeff", "").encode()
    return lines


def text_blocks(head: bytes, chunks: Iterable[bytes], line_bytes: int) -> Iterator[bytes]:
    """Yields the file as blocks of whole UTF-8 lines.

    Raises Unreadable if it is not text. `head` is its first bytes; `chunks` is the whole file.
    """
    for magic, cause in _BINARY_KINDS:
        if head.startswith(magic):
            raise NotAResult(cause, NonResultKind.BINARY)
    for magic, cause in _UNSUPPORTED_KINDS:
        if head.startswith(magic):
            raise Unreadable(cause)
    if encoding := _wide_encoding(head):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    rest = b""
    is_checked = False
    for chunk in chunks:
        # A crash or a rotated log leaves runs of NULs in good text.
        data = rest + (chunk.translate(None, b"\0") if b"\0" in chunk else chunk)
        if data and not is_checked:
            _refuse_binary(data)
            is_checked = True
        # A CR in the last two bytes may be the first half of a line end.
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -2) + 1
        rest = data[end:]
        if len(rest) > line_bytes:
            raise Unreadable(f"has a line longer than {size_text(line_bytes)}")
        if end:
            yield _normalised(data[:end])
    if rest:
        yield _normalised(rest)
