"""One pass over a document that feeds its lines to the parsers of the tools it mentions."""

import re
from collections.abc import Sequence
from pathlib import Path

from apps.formats.scanning.lines import BLOCK_BYTES, Cleaner, blocks
from apps.formats.scanning.stretches import Repetition, Stretch, repetitions
from apps.formats.scanning.tool import Parser, Tool

# Below this size, importing Polars costs more than it saves.
BULK_FROM_BYTES = 1_000_000
MAX_SOURCES = 1000


def scan(location: Path, tools: Sequence[Tool]) -> list[tuple[Tool, Parser]]:
    scanner = _Scanner(tools)
    in_bulk = location.stat().st_size >= BULK_FROM_BYTES
    for block in blocks(location, BLOCK_BYTES):
        position = 0
        for repetition in repetitions(block) if in_bulk else ():
            scanner.feed(block[position : repetition.start])
            position = repetition.end if scanner.feed_bulk(block, repetition) else repetition.start
        scanner.feed(block[position:])
    return [pair for parsers in scanner.by_source.values() for pair in parsers]


class _Scanner:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._unseen = list(tools)
        self._seen: list[Tool] = []
        self._cleaner = Cleaner(re.compile("|".join(tool.openings for tool in tools)))
        # Each host or container has its own parsers, since their lines may be interleaved.
        self.by_source: dict[str, list[tuple[Tool, Parser]]] = {}

    def feed(self, data: bytes) -> None:
        self._seen += [tool for tool in self._unseen if tool.signature.search(data)]
        self._unseen = [tool for tool in self._unseen if tool not in self._seen]
        if not self._seen:
            self._cleaner.count += data.count(b"\n")
            return
        for line in self._cleaner.lines(data):
            for _, parser in self._parsers(line.source):
                parser.feed(line)

    def feed_bulk(self, block: bytes, repetition: Repetition) -> bool:
        data, period = block[repetition.start : repetition.end], repetition.period
        if period == 1:
            parts = [data]
        else:
            lines = data.split(b"\n")[:-1]
            parts = [b"\n".join(lines[offset::period]) + b"\n" for offset in range(period)]
        stretches = [Stretch(part, self._cleaner.clean(part[: part.index(b"\n")], 0)) for part in parts]
        # Sources may differ only in a digit, which a shape does not show.
        if any(stretch.sample.source or stretch.sample.wrapped for stretch in stretches):
            return False
        taken = any(parser.feed_bulk(stretches) for _, parser in self._parsers(""))
        if taken:
            self._cleaner.count += repetition.repeats * period
        return taken

    def _parsers(self, source: str) -> list[tuple[Tool, Parser]]:
        if source not in self.by_source and len(self.by_source) >= MAX_SOURCES:
            source = ""
        parsers = self.by_source.setdefault(source, [])
        if len(parsers) < len(self._seen):
            parsers += [(tool, tool.parser()) for tool in self._seen[len(parsers) :]]
        return parsers
