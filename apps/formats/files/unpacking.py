"""Turns the files of an upload into Documents: unpacked, decoded and masked."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from apps.formats.files import archives, workbooks
from apps.formats.files.decoding import SNIFF_BYTES, text_blocks
from apps.formats.files.documents import (
    Document,
    FileProblem,
    NonResultKind,
    NotAResult,
    Unreadable,
    UploadSource,
)
from apps.formats.files.paths import DistinctPaths, clean_path, is_system_file, without_compression_suffix
from apps.formats.files.quota import OverLimit, UnpackQuota, Watcher
from apps.formats.files.streams import ByteStream, Corrupt, Truncated, compression_of, decompress, file_chunks
from apps.formats.limits import DEFAULT_LIMITS, Limits
from apps.formats.passwords.file_masking import FileMasker

# Each refusal may have cost as much work as the limits allow.
_MAX_REFUSALS = 3
# A tar has no directory, so counting its files takes a pass of its own. Few files are not worth it.
_COUNT_TAR_FROM_FILES = 1000


@dataclass(frozen=True)
class Unpacked:
    documents: tuple[Document, ...]
    problems: tuple[FileProblem, ...]
    archive: str = ""  # the name of an upload that is one archive, which the paths leave out


def unpack(
    files: Sequence[UploadSource],
    workdir: Path,
    limits: Limits = DEFAULT_LIMITS,
    watcher: Watcher | None = None,
) -> Unpacked:
    """Writes the Documents under `workdir`, and nothing unmasked. Unpacking them again changes nothing."""
    named = [(clean_path(file.path), file) for file in files]
    wanted = [(path, file) for path, file in named if not is_system_file(path)]
    workdir.mkdir(parents=True, exist_ok=True)
    unpacker = _Unpacker(workdir, limits, watcher, is_single=len(wanted) == 1)
    refusals = 0
    for number, (path, file) in enumerate(wanted):
        if refusals == _MAX_REFUSALS:
            cause = (
                f"and the files after it ({len(wanted) - number:,} in all) are not read, "
                f"because {_MAX_REFUSALS} earlier files were over the limits"
            )
            unpacker.problems.append(Unreadable(cause).problem(path))
            break
        refusals += not unpacker.add_source(path, file)
    if named and not wanted:
        return Unpacked((), (Unreadable("is a system file, not a result").problem(named[0][0]),))
    return Unpacked(tuple(unpacker.documents), tuple(unpacker.problems), unpacker.archive)


def _decompressed(stream: ByteStream, quota: UnpackQuota) -> tuple[ByteStream, int]:
    """Returns the decompressed stream, and the number of layers of compression that it had."""
    layers = 0
    while compression := compression_of(stream.peek(16)):
        layers += 1
        quota.check_nesting(layers)
        stream = ByteStream(quota.inflating(decompress(stream, compression)))
    return stream, layers


def _is_wanted(member: archives.Member) -> bool:
    return (
        member.chunks is not None
        and not member.name.endswith("/")
        and not is_system_file(clean_path(member.name))
    )


def _files_in_tar(file: IO[bytes], skipped: int, limits: Limits) -> int:
    """Counts the files after the first `skipped` entries. Damage is left for the real pass to report."""
    quota, count = UnpackQuota(limits), 0
    position = file.tell()
    quota.begin_source(file.seek(0, os.SEEK_END))
    file.seek(0)
    with suppress(Unreadable):
        stream, _ = _decompressed(ByteStream(file_chunks(file)), quota)
        for member in islice(archives.tar_members(stream), skipped, None):
            quota.count_entry(member.size_bytes)
            count += _is_wanted(member)
            quota.check_files(count)
    file.seek(position)
    return count


class _Unpacker:
    def __init__(self, workdir: Path, limits: Limits, watcher: Watcher | None, is_single: bool) -> None:
        self.documents: list[Document] = []
        self.problems: list[FileProblem] = []
        self.archive = ""
        self._workdir = workdir
        self._limits = limits
        self._is_single = is_single
        self._quota = UnpackQuota(limits, watcher)
        self._paths = DistinctPaths()

    def add_source(self, path: str, source: UploadSource) -> bool:
        """Unpacks one uploaded file, and returns whether it is within the limits."""
        documents, problems = len(self.documents), len(self.problems)
        try:
            with source.open() as file:
                self._quota.begin_source(os.fstat(file.fileno()).st_size)
                self._add(path, file_chunks(file), depth=0, file=file if file.seekable() else None)
        except OverLimit as refusal:
            self._discard_from(documents)
            self.problems[problems:] = [FileProblem(path, f"{path} {refusal}.")]
            self._quota.refund_source()
            return False
        return True

    def _add(self, path: str, chunks: Iterable[bytes], depth: int, file: IO[bytes] | None = None) -> None:
        documents = len(self.documents)
        try:
            if len(path) > self._limits.path_chars:
                path = path[: self._limits.path_chars - 1] + "…"
                raise Unreadable(f"has a path longer than {self._limits.path_chars:,} characters")
            self._open(path, ByteStream(chunks), depth, file)
        except Unreadable as error:
            if isinstance(error, Corrupt):
                self._discard_from(documents)
            self.problems.append(error.problem(path))

    def _open(self, path: str, stream: ByteStream, depth: int, file: IO[bytes] | None) -> None:
        stream, layers = _decompressed(stream, self._quota)
        for _ in range(layers):
            path = without_compression_suffix(path)
        head = stream.peek(SNIFF_BYTES)
        if archives.is_tar(head):
            self._add_members(path, self._tar_members(stream, file), depth)
        elif not archives.is_zip(head):
            self._add_text(path, stream)
        elif file and not layers:
            self._add_zip(path, file, depth)
        else:
            # A zip is read from its end. A file without a name goes with its process, however that ends.
            with tempfile.TemporaryFile(dir=self._workdir) as spool:
                spool.writelines(self._quota.inflating(stream))
                self._add_zip(path, spool, depth)

    def _tar_members(self, stream: ByteStream, file: IO[bytes] | None) -> Iterator[archives.Member]:
        for index, member in enumerate(archives.tar_members(stream)):
            if file and index == _COUNT_TAR_FROM_FILES:
                self._quota.check_files(_files_in_tar(file, index, self._limits))
            yield member

    def _add_zip(self, path: str, file: IO[bytes], depth: int) -> None:
        try:
            archive = archives.open_zip(file)
        except archives.ZIP_ERRORS:
            if path.lower().endswith((".xlsx", ".xlsm")):
                raise Unreadable("is a damaged workbook; save it again, or as CSV") from None
            raise Unreadable(
                "is a zip that is cut short or damaged: its directory is missing. Copy or pack it again"
            ) from None
        with archive:
            size_bytes = sum(entry.file_size for entry in archive.infolist())
            self._quota.check_declared(size_bytes, len(archive.infolist()))
            if workbooks.is_workbook(archive):
                self._quota.count_inflated(size_bytes)
                for title, text in workbooks.sheets_as_csv(file, size_bytes, self._limits):
                    self._add(clean_path(f"{path}/{title.replace('/', '-')}.csv"), [text], depth)
            elif workbooks.is_other_office_file(archive):
                raise Unreadable("is an office document that cannot be read; save its table as xlsx or CSV")
            else:
                self._quota.check_files(sum(map(_is_wanted, archives.zip_members(archive))))
                self._add_members(path, archives.zip_members(archive), depth)

    def _add_members(self, path: str, members: Iterator[archives.Member], depth: int) -> None:
        self._quota.check_nesting(depth + 1)
        # An upload that is one archive stands for the folder inside it, whatever the archive is called.
        if self._is_single and depth == 0:
            self.archive, prefix = path, ""
        else:
            prefix = self._paths.claim(path) + "/"
        before = len(self.documents) + len(self.problems)
        for member in members:
            self._quota.count_entry(member.size_bytes)
            if _is_wanted(member):
                self._add(clean_path(prefix + clean_path(member.name)), member.chunks or (), depth + 1)
        if len(self.documents) + len(self.problems) == before:
            raise Unreadable("is an archive with no files in it")

    def _add_text(self, path: str, stream: ByteStream) -> None:
        self._quota.count_file()
        head = stream.peek(SNIFF_BYTES)
        blocks = text_blocks(head, self._quota.keeping(stream), self._limits.line_bytes)
        descriptor, name = tempfile.mkstemp(dir=self._workdir, suffix=".txt")
        has_text = False
        try:
            with os.fdopen(descriptor, "wb") as output:
                for block in map(FileMasker(path).mask_block, blocks):
                    has_text = has_text or bool(block.strip())
                    output.write(block)
            if not has_text and b"\0" * 4 in head:  # fewer are those of a blank line in UTF-16 or UTF-32
                raise Unreadable("holds only NUL bytes, as after a crash or a failed copy")
            if not has_text:
                raise NotAResult("is empty", NonResultKind.EMPTY)
        except (Unreadable, OverLimit) as error:
            # After a cut only whole lines have been written: half a number would be a wrong one.
            if has_text and isinstance(error, Truncated):
                self.documents.append(Document(self._paths.claim(path), Path(name)))
            else:
                Path(name).unlink()
            raise
        self.documents.append(Document(self._paths.claim(path), Path(name)))

    def _discard_from(self, index: int) -> None:
        for document in self.documents[index:]:
            document.location.unlink()
        del self.documents[index:]
