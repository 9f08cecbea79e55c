"""The benchmark tools that are read. Each is a package with `FACTS`, and with `TOOL` in its `reader`."""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module

from apps.formats.facts import Facts

PACKAGES = (
    "sysbench",
    "pgbench",
    "iibench",
    "hammerdb",
    "go_tpc",
    "tpcc_mysql",
    "ycsb",
    "go_ycsb",
    "benchbase",
)

KNOWN: tuple[Facts, ...] = tuple(import_module(f"{__name__}.{package}").FACTS for package in PACKAGES)
_BY_NAME = {facts.name: facts for facts in KNOWN}
_NO_FACTS = Facts("", "")
# A launcher such as ssh, docker or numactl comes first.
MAX_WORDS_BEFORE_PROGRAM = 12


def facts_of(tool: str) -> Facts:
    """Returns the tool's facts, or the defaults for the runs of a table or a script."""
    return _BY_NAME.get(tool, _NO_FACTS)


def tool_starting(command: Sequence[str]) -> Facts | None:
    """Returns the tool that is the command's own program."""
    text = " ".join([command[0].rpartition("/")[2], *command[1:], ""])
    return next((one for one in KNOWN if one.launch and re.match(f"(?:{one.launch.program}) ", text)), None)


def tool_within(command: Sequence[str]) -> Facts | None:
    """Returns the tool that the command starts, directly or through other programs."""
    words = [word.strip("'\"") for word in " ".join(command).split()]
    starts = range(min(len(words), MAX_WORDS_BEFORE_PROGRAM))
    return next(filter(None, (tool_starting(words[start:]) for start in starts)), None)


def tool_titles(conjunction: str = "and") -> str:
    return in_words((facts.title for facts in KNOWN), conjunction)


def advice(wish: str, tools: Iterable[str] = ()) -> str:
    """Says how those tools, or else any, give the latencies that `wish`, a field of `Latencies`, names."""
    own = {*tools}
    ways = [(one, way) for one in KNOWN if (way := getattr(one.latencies, wish))]
    ways = [pair for pair in ways if pair[0].name in own] or ways
    return in_words((f"{one.title} {way}" for one, way in ways), "or")


def in_words(names: Iterable[str], conjunction: str) -> str:
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last
