"""Turns the files of an upload into Documents: unpacked, decoded and masked."""

import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from apps.formats import archives, workbooks
from apps.formats.allowance import Allowance, OverLimit
from apps.formats.decoding import SNIFF_BYTES, text_blocks
from apps.formats.documents import Document, FileProblem, SourceFile, Unreadable
from apps.formats.file_masking import FileMasker
from apps.formats.limits import DEFAULT_LIMITS, Limits
from apps.formats.paths import DistinctPaths, clean_path, is_litter, without_compression_suffix
from apps.formats.streams import Corrupt, Stream, Truncated, compression_of, decompress, file_chunks

# Each refusal may have cost as much work as the limits allow.
_MAX_REFUSALS = 3
# A tar has no directory, so counting its files takes a pass of its own. Few files are not worth it.
_COUNT_TAR_FROM_FILES = 1000


@dataclass(frozen=True)
class Unpacked:
    documents: tuple[Document, ...]
    problems: tuple[FileProblem, ...]


def unpack(files: Sequence[SourceFile], workdir: Path, limits: Limits = DEFAULT_LIMITS) -> Unpacked:
    """The Documents are written under `workdir`. Unpacking them again changes nothing."""
    named = [replace(file, path=clean_path(file.path)) for file in files]
    wanted = [file for file in named if not is_litter(file.path)]
    workdir.mkdir(parents=True, exist_ok=True)
    unpacker = _Unpacker(workdir, limits, is_single=len(wanted) == 1)
    refusals = 0
    for number, file in enumerate(wanted):
        if refusals == _MAX_REFUSALS:
            cause = f"and what follows it ({len(wanted) - number:,} files) is not read: too much was refused"
            unpacker.problems.append(Unreadable(cause).problem(file.path))
            break
        refusals += not unpacker.add_source(file)
    if named and not wanted:
        return Unpacked((), (Unreadable("is a system file, not a result").problem(named[0].path),))
    return Unpacked(tuple(unpacker.documents), tuple(unpacker.problems))


def _decompressed(stream: Stream, allowance: Allowance) -> tuple[Stream, int]:
    """With the number of layers that were taken off."""
    layers = 0
    while compression := compression_of(stream.peek(16)):
        layers += 1
        allowance.check_nesting(layers)
        stream = Stream(allowance.inflating(decompress(stream, compression)))
    return stream, layers


def _is_wanted(member: archives.Member) -> bool:
    return (
        member.chunks is not None and not member.name.endswith("/") and not is_litter(clean_path(member.name))
    )


def _files_in_tar(location: Path, skipped: int, limits: Limits) -> int:
    """How many follow the first `skipped` entries. Damage is left for the real pass to report."""
    allowance, count = Allowance(limits), 0
    allowance.begin_source(location.stat().st_size)
    with location.open("rb") as file, suppress(Unreadable):
        stream, _ = _decompressed(Stream(file_chunks(file)), allowance)
        for member in islice(archives.tar_members(stream), skipped, None):
            allowance.count_entry(member.size_bytes)
            count += _is_wanted(member)
            allowance.check_files(count)
    return count


class _Unpacker:
    def __init__(self, workdir: Path, limits: Limits, is_single: bool) -> None:
        self.documents: list[Document] = []
        self.problems: list[FileProblem] = []
        self._workdir = workdir
        self._limits = limits
        self._is_single = is_single
        self._allowance = Allowance(limits)
        self._paths = DistinctPaths()

    def add_source(self, source: SourceFile) -> bool:
        """Returns whether it is within the limits."""
        documents, problems = len(self.documents), len(self.problems)
        try:
            self._allowance.begin_source(source.location.stat().st_size)
            with source.location.open("rb") as file:
                self._add(source.path, file_chunks(file), depth=0, location=source.location)
        except OverLimit as refusal:
            self._discard_from(documents)
            self.problems[problems:] = [FileProblem(source.path, f"{source.path} {refusal}.")]
            self._allowance.refund_source()
            return False
        return True

    def _add(self, path: str, chunks: Iterable[bytes], depth: int, location: Path | None = None) -> None:
        documents = len(self.documents)
        try:
            if len(path) > self._limits.path_chars:
                path = path[: self._limits.path_chars - 1] + "…"
                raise Unreadable(f"has a path longer than {self._limits.path_chars:,} characters")
            self._open(path, Stream(chunks), depth, location)
        except Unreadable as error:
            if isinstance(error, Corrupt):
                self._discard_from(documents)
            self.problems.append(error.problem(path))

    def _open(self, path: str, stream: Stream, depth: int, location: Path | None) -> None:
        stream, layers = _decompressed(stream, self._allowance)
        for _ in range(layers):
            path = without_compression_suffix(path)
        head = stream.peek(SNIFF_BYTES)
        if archives.is_tar(head):
            self._add_members(path, self._tar_members(stream, location), depth)
        elif not archives.is_zip(head):
            self._add_text(path, stream)
        elif location and not layers:
            self._add_zip(path, location, depth)
        else:
            # A zip is read from its end, so one that arrives as a stream has to be on disk first.
            with tempfile.NamedTemporaryFile(dir=self._workdir) as spool:
                spool.writelines(self._allowance.inflating(stream))
                spool.flush()
                self._add_zip(path, Path(spool.name), depth)

    def _tar_members(self, stream: Stream, location: Path | None) -> Iterator[archives.Member]:
        for index, member in enumerate(archives.tar_members(stream)):
            if location and index == _COUNT_TAR_FROM_FILES:
                self._allowance.check_files(_files_in_tar(location, index, self._limits))
            yield member

    def _add_zip(self, path: str, location: Path, depth: int) -> None:
        try:
            archive = zipfile.ZipFile(location)
        except archives.ZIP_ERRORS:
            if path.lower().endswith((".xlsx", ".xlsm")):
                raise Unreadable("is a damaged workbook; save it again, or as CSV") from None
            self._add_members(path, archives.salvaged_zip_members(location), depth)
            return
        with archive:
            size_bytes = sum(entry.file_size for entry in archive.infolist())
            self._allowance.check_declared(size_bytes, len(archive.infolist()))
            if workbooks.is_workbook(archive):
                self._allowance.count_inflated(size_bytes)
                for title, text in workbooks.sheets_as_csv(location, size_bytes, self._limits):
                    self._add(clean_path(f"{path}/{title.replace('/', '-')}.csv"), [text], depth)
            elif workbooks.is_other_office_file(archive):
                raise Unreadable("is an office document that cannot be read; save its table as xlsx or CSV")
            else:
                self._allowance.check_files(sum(map(_is_wanted, archives.zip_members(archive))))
                self._add_members(path, archives.zip_members(archive), depth)

    def _add_members(self, path: str, members: Iterator[archives.Member], depth: int) -> None:
        self._allowance.check_nesting(depth + 1)
        # An upload that is one archive stands for the folder inside it, whatever the archive is called.
        prefix = "" if self._is_single and depth == 0 else self._paths.claim(path) + "/"
        before = len(self.documents) + len(self.problems)
        for member in members:
            self._allowance.count_entry(member.size_bytes)
            if _is_wanted(member):
                self._add(clean_path(prefix + clean_path(member.name)), member.chunks or (), depth + 1)
        if len(self.documents) + len(self.problems) == before:
            raise Unreadable("is an archive with no files in it")

    def _add_text(self, path: str, stream: Stream) -> None:
        self._allowance.count_file()
        blocks = text_blocks(
            stream.peek(SNIFF_BYTES), self._allowance.keeping(stream), self._limits.line_bytes
        )
        descriptor, name = tempfile.mkstemp(dir=self._workdir, suffix=".txt")
        has_text = False
        try:
            with os.fdopen(descriptor, "wb") as output:
                for block in FileMasker(path).masked(blocks):
                    has_text = has_text or bool(block.strip())
                    output.write(block)
            if not has_text:
                raise Unreadable("is empty")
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
