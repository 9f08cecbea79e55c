"""Works out what each statement cost between two readings of a server's statistics. It never resets them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from apps.collectors.literals import CUT, QUERIES, Dialect, without_literals
from apps.formats.options import MAX_SERVER_STATEMENTS, ServerStatement
from apps.formats.tools import KNOWN

# Taking literals out is slow, and a server may hold 10,000 statements.
MAX_READ = 2000
PARAMETER = re.compile(r"(?<![\w$])\$\d+")
PLAIN_NAME = re.compile(r"`(\w+)`")
QUERY = re.compile(rf"[( ]*({'|'.join(QUERIES)}|prepare)\b", re.I)
# A setting's value may be a bare word, as in ALTER ROLE app SET app.key = word.
SETTING_VALUE = re.compile(r"(\bSET\b.*?(?:=|\bTO\b)).*", re.I)
# A benchmark may spread each of its statements over sbtest1, sbtest2 and so on.
NUMBERED_TABLE = re.compile(r"\b((?:FROM|INTO|UPDATE|JOIN) (?:\w+ ?\. ?)?[a-z_]+)\d+\b(?! ?\.)", re.I)


class NotCounted(Exception):
    """Statement statistics are not available. The text is a hint for the user."""


class StatementTally(NamedTuple):
    calls: int
    time_ms: float
    since: str  # when the server made the entry, if it says


@dataclass(frozen=True)
class Counts:
    """A server's running totals by statement. Holds only what JSON can, and no statement's text."""

    tallies: dict[str, StatementTally]
    life: str = ""  # differs after a reset
    evictions: int = 0
    overflow: int = 0  # calls that found the table full
    prepared: int = 0  # executions of prepared statements, where a server may leave them out


@dataclass(frozen=True, repr=False)
class Statistics:
    counts: Counts
    dialect: Dialect
    # As the server has them, so they may hold anything. BenchHub's own are not among them.
    texts: Mapping[str, str] = field(default_factory=dict)


@runtime_checkable
class StatementReader(Protocol):
    def read_statements(self) -> Statistics:
        """Reads the server's statement statistics. Raises NotCounted or PollFailed."""


def statement_costs(before: Counts, now: Statistics) -> tuple[list[ServerStatement], str | None]:
    """Returns the statements that took most time, and a hint if some are missing. Raises NotCounted."""
    after = now.counts
    earlier = {key: StatementTally(*tally) for key, tally in before.tallies.items()}
    lost = {key for key, old in earlier.items() if not _continues(old, after.tallies.get(key))}
    has_evicted, has_overflown = after.evictions > before.evictions, after.overflow > before.overflow
    if after.life != before.life or (lost and not has_evicted):
        raise NotCounted("the server's statistics were reset during the run.")
    gains = []
    for key in now.texts.keys() - lost:
        old, new = earlier.get(key, StatementTally(0, 0, "")), after.tallies[key]
        if new.calls > old.calls:
            gains.append((new.time_ms - old.time_ms, new.calls - old.calls, key))
    if after.prepared - before.prepared > 2 * sum(calls for _, calls, _ in gains) and not has_overflown:
        remedies = (f" Give {tool.title} {tool.no_prepare_flag}." for tool in KNOWN if tool.no_prepare_flag)
        raise NotCounted(f"the server's digests omit prepared statements.{''.join(remedies)}")
    statements = most_expensive(
        [
            ServerStatement(sql=_shown(now.texts[key], now.dialect), calls=calls, time_ms=time_ms)
            for time_ms, calls, key in sorted(gains, reverse=True)[:MAX_READ]
        ]
    )
    if has_evicted:
        return statements, "some were evicted during the run. Raise pg_stat_statements.max."
    if has_overflown:
        return (
            statements,
            "some are missing, as the server's digest table is full. Raise performance_schema_digests_size.",
        )
    return statements, None


def most_expensive(statements: list[ServerStatement]) -> list[ServerStatement]:
    """Returns the statements that took most time.

    Those with the same text are added up, as they may come from several users, schemas or servers.
    """
    alike = defaultdict(list)
    for one in statements:
        alike[one["sql"]].append(one)
    sums = [
        ServerStatement(
            sql=sql,
            calls=sum(one["calls"] for one in own),
            time_ms=round(sum(one["time_ms"] for one in own), 3),
        )
        for sql, own in alike.items()
    ]
    return sorted(sums, key=lambda one: (-one["time_ms"], one["sql"]))[:MAX_SERVER_STATEMENTS]


def _continues(old: StatementTally, new: StatementTally | None) -> bool:
    return (
        new is not None and new.since == old.since and new.calls >= old.calls and new.time_ms >= old.time_ms
    )


def _shown(text: str, dialect: Dialect) -> str:
    text = PLAIN_NAME.sub(r"\1", PARAMETER.sub("?", without_literals(text, dialect)))
    if not QUERY.match(text):
        text = SETTING_VALUE.sub(rf"\1 {CUT}", text)
    return NUMBERED_TABLE.sub(r"\1N", text)
