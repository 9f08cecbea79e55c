"""Reads the raw output of benchmark tools."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module

from apps.formats.files.documents import Document, FileProblem, Unreadable, internal_error
from apps.formats.model import ParsedRun
from apps.formats.parallel import SERIAL, ForkPool
from apps.formats.scanning.lines import BLOCK_BYTES, blocks, without_digits
from apps.formats.scanning.scan import scan
from apps.formats.scanning.tool import ParserDraft, Tool
from apps.formats.tools import PACKAGES

TOOLS: tuple[Tool, ...] = tuple(import_module(f"apps.formats.tools.{one}.reader").TOOL for one in PACKAGES)


@dataclass(frozen=True)
class LogReading:
    runs: tuple[ParsedRun, ...]
    problems: tuple[FileProblem, ...]
    unrecognised: tuple[Document, ...]


@dataclass(frozen=True)
class _ParserOutput:
    """What one parser has made of a file."""

    tool: int  # its place in TOOLS
    drafts: Sequence[ParserDraft]
    without_runs: Unreadable | None


def read_logs(
    documents: Sequence[Document], on_read: Callable[[str], None] = lambda _: None, pool: ForkPool = SERIAL
) -> LogReading:
    """Returns the runs in file order. Each document is in a run's `paths`, a problem, or unrecognised.

    `on_read` is called with the path of each log as soon as it has been scanned.
    """
    reader = _Reader(on_read)
    reader.read_texts(reader.read_whole_files(documents), pool)
    order = {document.path: index for index, document in enumerate(documents)}
    drafts = sorted(reader.joined(), key=lambda draft: (order[draft.paths[0]], draft.first_line))
    runs = reader.build(drafts)

    used = {path for run in runs for path in run.paths}
    causes = {
        path: cause for path, cause in reader.without_runs.items() if path not in used
    } | reader.failures
    return LogReading(
        runs=tuple(runs),
        problems=tuple(causes[path].problem(path) for path in order if path in causes),
        unrecognised=tuple(doc for doc in documents if doc.path not in used and doc.path not in causes),
    )


def may_hold_log(document: Document) -> bool:
    """Returns whether `read_logs` could find a run. This is far quicker than reading a large status dump."""
    words = {without_digits(word) for tool in TOOLS for word in tool.telltales}
    texts = map(without_digits, blocks(document.location, BLOCK_BYTES))
    return any(word in text for text in texts for word in words)


class _Reader:
    def __init__(self, on_read: Callable[[str], None]) -> None:
        self._on_read = on_read
        self.failures: dict[str, Unreadable] = {}
        self.without_runs: dict[str, Unreadable] = {}
        self._by_directory: dict[tuple[Tool, str], list[ParserDraft]] = defaultdict(list)

    def read_whole_files(self, documents: Sequence[Document]) -> Sequence[Document]:
        """Reads the files that a tool takes whole, and returns the documents that are left."""
        for tool in TOOLS:
            if tool.whole_files is None:
                continue
            groups = tool.whole_files.group(documents)
            for group in groups:
                with self._isolated([document.path for document in group]):
                    self._keep(tool, tool.whole_files.read(group))
            claimed = {document for group in groups for document in group}
            documents = [document for document in documents if document not in claimed]
        return documents

    def read_texts(self, documents: Sequence[Document], pool: ForkPool) -> None:
        def report(document: Document, scanned: tuple[list[_ParserOutput], Unreadable | None]) -> None:
            if any(one.drafts for one in scanned[0]):
                self._on_read(document.path)

        for document, (found, failure) in zip(documents, pool.map(_scanned, documents, report), strict=True):
            for one in found:
                self._keep(TOOLS[one.tool], one.drafts)
                if one.without_runs:
                    self.without_runs[document.path] = one.without_runs
            if failure:
                self.failures[document.path] = failure

    def joined(self) -> list[ParserDraft]:
        joined: list[ParserDraft] = []
        for (tool, _), drafts in self._by_directory.items():
            with self._isolated([path for draft in drafts for path in draft.paths]):
                joined += tool.join(drafts)
        return joined

    def build(self, drafts: Sequence[ParserDraft]) -> list[ParsedRun]:
        runs = []
        positions: Counter[str] = Counter()
        for draft in drafts:
            with self._isolated(draft.paths):
                if run := draft.build():
                    runs.append(replace(run, paths=tuple(draft.paths), position=positions[draft.paths[0]]))
                    positions[draft.paths[0]] += 1
        return runs

    def _keep(self, tool: Tool, drafts: Sequence[ParserDraft]) -> None:
        for draft in drafts:
            folder = "" if tool.joins_across_folders else posixpath.dirname(draft.paths[0])
            self._by_directory[tool, folder].append(draft)
        for path in {path for draft in drafts for path in draft.paths}:
            self._on_read(path)

    @contextmanager
    def _isolated(self, paths: Sequence[str]) -> Iterator[None]:
        """Turns whatever goes wrong with some files into a report on them, and spares the rest."""
        try:
            yield
        except Exception as error:
            self.failures |= dict.fromkeys(paths, _cause(error, paths[0]))


def _scanned(document: Document) -> tuple[list[_ParserOutput], Unreadable | None]:
    """Returns what the parsers have made of a file, and what stopped them."""
    found = []
    try:
        for tool, parser in scan(document.location, TOOLS):
            drafts = parser.finish()
            for draft in drafts:
                draft.paths = [document.path]
            found.append(_ParserOutput(TOOLS.index(tool), drafts, parser.without_runs))
    except Exception as error:
        return found, _cause(error, document.path)
    return found, None


def _cause(error: Exception, path: str) -> Unreadable:
    if isinstance(error, OSError):
        return Unreadable(f"cannot be opened: {error.strerror}")
    return error if isinstance(error, Unreadable) else internal_error(error, path)
