"""Feeds a document's lines, in one pass, to the parsers of the tools that it mentions."""

import re
from collections.abc import Sequence
from pathlib import Path

from apps.formats.scanning.lines import BLOCK_BYTES, Cleaner, blocks
from apps.formats.scanning.prefetch import prefetched
from apps.formats.scanning.stretches import Block, Repetition, Stretch
from apps.formats.scanning.tool import Parser, Tool

# Below this size, the bulk path saves next to nothing.
BULK_FROM_BYTES = 30_000
MAX_SOURCES = 1000


def scan(location: Path, tools: Sequence[Tool]) -> list[tuple[Tool, Parser]]:
    scanner = _Scanner(tools)
    in_bulk = location.stat().st_size >= BULK_FROM_BYTES

    def prepared(data: bytes) -> tuple[bytes, Block | None]:
        return data, Block(data) if in_bulk else None

    for data, block in prefetched(prepared, blocks(location, BLOCK_BYTES), threads=2):
        position = 0
        scanner.look_for_tools(data, block)
        if block:
            for repetition in block.repetitions:
                start, end = block.starts[[repetition.first, repetition.stop]]
                if start >= position:
                    scanner.feed(data[position:start])
                    position = end if scanner.feed_bulk(block, repetition) else start
        scanner.feed(data[position:])
    return [pair for parsers in scanner.by_source.values() for pair in parsers]


class _Scanner:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._unseen = list(tools)
        self._seen: list[Tool] = []
        self._cleaner = Cleaner()
        # Each host or container has its own parsers, since their lines may be interleaved.
        self.by_source: dict[str, list[tuple[Tool, Parser]]] = {}

    def look_for_tools(self, data: bytes, block: Block | None) -> None:
        layouts = block.distinct_text() if block else None  # they rule most tools out sooner
        possible = (tool for tool in self._unseen if layouts is None or tool.may_be_in(layouts))
        if found := [tool for tool in possible if tool.may_be_in(data)]:
            self._seen += found
            self._unseen = [tool for tool in self._unseen if tool not in found]
            openings = "|".join(tool.openings for tool in self._seen if tool.openings)
            self._cleaner.openings = re.compile(openings) if openings else None

    def feed(self, data: bytes) -> None:
        if not self._seen:
            self._cleaner.count += data.count(b"\n")
            return
        for line in self._cleaner.lines(data):
            for _, parser in self._parsers(line.source):
                parser.feed(line)

    def feed_bulk(self, block: Block, repetition: Repetition) -> bool:
        first, stop, period = repetition.first, repetition.stop, repetition.period
        stretches = [
            Stretch(block.columns(range(line, stop, period)), self._cleaner.clean(block.line(line), 0))
            for line in range(first, first + period)
        ]
        # Sources may differ only in a digit, which a shape does not show.
        if any(stretch.sample.source or stretch.sample.wrapped for stretch in stretches):
            return False
        taken = any(parser.feed_bulk(stretches) for _, parser in self._parsers(""))
        if taken:
            self._cleaner.count += stop - first
        return taken

    def _parsers(self, source: str) -> list[tuple[Tool, Parser]]:
        if source not in self.by_source and len(self.by_source) >= MAX_SOURCES:
            source = ""
        parsers = self.by_source.setdefault(source, [])
        if len(parsers) < len(self._seen):
            parsers += [(tool, tool.parser()) for tool in self._seen[len(parsers) :]]
        return parsers
