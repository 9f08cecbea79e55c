"""Per-transaction logs (`pgbench -l`), counted by the second."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column, Measure
from apps.formats.scanning.notes import Notes
from apps.formats.series.buckets import histogram_of
from apps.formats.tools.pgbench import grid
from apps.formats.tools.pgbench.grid import Indexes
from apps.formats.tools.pgbench.logrows import FAILED, LATENCY_BITS, SKIPPED, Rows
from apps.formats.tools.pgbench.timeline import PgbenchIntervals

_US = 1_000_000
_PERMILLES = {"p50": 500, "p95": 950, "p99": 990, "p99.9": 999}
# A second and a latency share 63 bits, so that one sort orders the latencies of every second.
_MAX_SECONDS = 2 ** (63 - LATENCY_BITS)
# Below this share of the numbered transactions, the rest were left out on purpose.
_SAMPLED_BELOW = 0.98


class _Chunk(NamedTuple):
    """A block of rows, in as few bytes as will do."""

    earliest_end_us: int
    later_by_us: NDArray[np.signedinteger]
    latencies_us: NDArray[np.signedinteger]
    extras: NDArray[np.uint32]


def _narrowed(values: Indexes) -> NDArray[np.signedinteger]:
    return values.astype(np.int32 if values.max() < 2**31 else np.int64)


class TransactionLog:
    """The transactions in one thread's log file."""

    def __init__(self, chunks: Iterable[Rows]) -> None:
        self.chunks: list[_Chunk] = []
        self.start_us, self.end_us, self.rows = 2**62, 0, 0
        self._lowest = np.zeros(0, np.int64)  # of each client's transaction numbers
        self._highest = np.zeros(0, np.int64)
        for rows in chunks:
            ends_us, latencies_us = rows[4] * _US + rows[5], rows[2]
            self.start_us = min(self.start_us, int((ends_us - latencies_us.clip(0)).min()))
            self.end_us = max(self.end_us, int(ends_us.max()))
            self.rows += len(ends_us)
            self._note_numbers(rows[0], rows[1])
            earliest_us, extras = int(ends_us.min()), rows[6:].clip(0, 2**32 - 1).astype(np.uint32)
            self.chunks.append(
                _Chunk(earliest_us, _narrowed(ends_us - earliest_us), _narrowed(latencies_us), extras)
            )

    @property
    def clients(self) -> set[int]:
        return set(np.flatnonzero(self._highest >= 0).tolist())

    @property
    def numbered(self) -> float:
        """How many transactions the numbers show between each client's first row and its last."""
        return float((self._highest - self._lowest)[self._highest >= 0].sum(dtype=np.float64))

    def _note_numbers(self, clients: Indexes, numbers: Indexes) -> None:
        if (more := int(clients.max()) + 1 - len(self._lowest)) > 0:
            self._lowest = np.pad(self._lowest, (0, more), constant_values=2**62)
            self._highest = np.pad(self._highest, (0, more), constant_values=-1)
        np.minimum.at(self._lowest, clients, numbers)
        np.maximum.at(self._highest, clients, numbers)


def are_one_run(logs: Sequence[TransactionLog]) -> bool:
    """Whether the logs are threads of one run: these overlap in time, and share no client."""
    clients = [log.clients for log in logs]
    overlap = max(log.start_us for log in logs) <= min(log.end_us for log in logs) + 60 * _US
    return overlap and len(set().union(*clients)) == sum(map(len, clients))


def timeline(logs: Sequence[TransactionLog]) -> PgbenchIntervals | None:
    """Counts the transactions by the second, from the start of the first. Uses up the logs' rows."""
    start_us = min(log.start_us for log in logs)
    length_us = max(max(log.end_us for log in logs) - start_us, 1)
    # A short remainder would be mostly noise, so it goes with the second before it.
    last_second = max(round(length_us / _US) - 1, 0)
    if last_second >= _MAX_SECONDS:
        return None
    has_both_extras = any(len(chunk.extras) == 2 for log in logs for chunk in log.chunks)
    keys, tallies = _count(logs, start_us, last_second)
    keys.sort()
    busy, firsts = _groups(keys)
    listed = grid.with_gaps(np.unique(np.concatenate([busy, *(seconds for _, seconds, _ in tallies)])))
    keys &= 2**LATENCY_BITS - 1
    counts = grid.spread(np.diff(firsts, append=len(keys)), busy, listed, 0.0)
    times = listed.astype(np.float64) + 1
    times[-1] = length_us / _US

    notes = Notes()
    share = _sampled_share(logs, notes)
    rates = (counts / np.diff(times, prepend=0.0) / share).round(3)
    series: dict[str, Column] = {"t_s": times, "throughput": rates}
    series |= {name: grid.spread(v, busy, listed, np.nan) for name, v in _by_second_ms(keys, firsts).items()}
    totals = _totals(tallies, listed)
    measures = {"transactions": Measure(float(round(len(keys) / share)), "count")}
    for name in ("failed", "skipped"):
        if name in totals:
            series[name] = (totals[name] / share).round()
            measures[name] = Measure(float(series[name].sum()), "count", lower_is_better=True)
    undecided = _name_extra_columns(totals, counts, share, has_both_extras, series)
    latency_ms = _overall_ms(keys)
    grid.warn_of_unexplained_gap(float(np.diff(busy).max(initial=0)), latency_ms.get("max", 0) / 1000, notes)
    if share < 1:  # a sample misses the extremes
        latency_ms = {name: value for name, value in latency_ms.items() if name not in ("min", "max")}
    return PgbenchIntervals(
        "transactions",
        series,
        started_at=datetime.fromtimestamp(start_us / _US, UTC),
        notes=notes,
        latency_ms=latency_ms,
        measures=measures,
        histogram=histogram_of(keys, share),  # which `_overall_ms` has sorted
        clients=sum(len(log.clients) for log in logs),
        sampled=share < 1,
        undecided=undecided,
    )


ColumnSums = tuple[str, Indexes, Column]  # a column's name, some seconds, and their sums


def _count(
    logs: Sequence[TransactionLog], start_us: int, last_second: int
) -> tuple[Indexes, list[ColumnSums]]:
    """Returns a sort key for each successful transaction, and the sums of everything else."""
    keys = np.empty(sum(log.rows for log in logs), np.int64)
    tallies: list[ColumnSums] = []
    filled = 0
    for log in logs:
        while log.chunks:
            earliest_us, later_by_us, latencies_us, extras = log.chunks.pop()
            seconds = np.minimum((later_by_us + np.int64(earliest_us - start_us)) // _US, last_second)
            if len(extras):  # retries come last, and failed transactions have them too
                tallies.append(("last_column", *_sums(seconds, extras[-1])))
            if latencies_us.min() < 0:
                for name, code in (("failed", FAILED), ("skipped", SKIPPED)):
                    if len(chosen := seconds[latencies_us == code]):
                        tallies.append((name, *_sums(chosen, np.ones(len(chosen)))))
                good = latencies_us >= 0
                seconds, latencies_us, extras = seconds[good], latencies_us[good], extras[:, good]
            if len(seconds) and len(extras):
                tallies.append(("column_7", *_sums(seconds, extras[0])))
            keys[filled : filled + len(seconds)] = seconds << LATENCY_BITS | latencies_us
            filled += len(seconds)
    return keys[:filled], tallies


def _sums(seconds: Indexes, values: NDArray[np.uint32] | Column) -> tuple[Indexes, Column]:
    firsts = np.flatnonzero(np.diff(seconds, prepend=-1))
    return seconds[firsts], np.add.reduceat(values.astype(np.float64), firsts)


def _totals(tallies: Sequence[ColumnSums], listed: Indexes) -> dict[str, Column]:
    totals = {name: np.zeros(len(listed)) for name in sorted({name for name, _, _ in tallies})}
    for name, seconds, sums in tallies:
        np.add.at(totals[name], np.searchsorted(listed, seconds), sums)
    return totals


def _groups(keys: Indexes) -> tuple[Indexes, Indexes]:
    """Returns the seconds in the sorted keys, and where each begins. Works piecewise, to spare memory."""
    step = 1 << 20
    seconds = [np.zeros(0, np.int64)]
    for start in range(0, len(keys), step):
        piece = keys[start : start + step] >> LATENCY_BITS
        seconds.append(piece[np.flatnonzero(np.diff(piece, prepend=-1))])
    busy = np.unique(np.concatenate(seconds))
    return busy, np.searchsorted(keys, busy << LATENCY_BITS)


def _rank(count: Indexes | int, permille: int) -> Indexes | int:
    """Returns the percentile's index by nearest rank, so that it is a latency that occurred."""
    return (count * permille + 999) // 1000 - 1


def _by_second_ms(latencies_us: Indexes, firsts: Indexes) -> dict[str, Column]:
    if not len(firsts):
        return {}
    counts = np.diff(firsts, append=len(latencies_us))
    columns = {"latency_avg_ms": (np.add.reduceat(latencies_us, firsts) / counts / 1000).round(3)}
    for name, permille in (_PERMILLES | {"max": 1000}).items():
        columns[f"latency_{name}_ms"] = latencies_us[firsts + _rank(counts, permille)] / 1000
    return columns


def _overall_ms(latencies_us: Indexes) -> dict[str, float]:
    count = len(latencies_us)
    if not count:
        return {}
    latencies_us.sort()
    mean_us = float(latencies_us.mean())
    pieces = np.array_split(latencies_us, count // 1_000_000 + 1)
    variance = sum(float(np.square(piece - mean_us).sum()) for piece in pieces) / count
    stats_us = {"min": latencies_us[0], "avg": mean_us, "max": latencies_us[-1], "stddev": variance**0.5}
    stats_us |= {name: latencies_us[_rank(count, permille)] for name, permille in _PERMILLES.items()}
    return {name: round(float(value) / 1000, 3) for name, value in stats_us.items()}


def _sampled_share(logs: Sequence[TransactionLog], notes: Notes) -> float:
    """Returns the share of the transactions that is logged.

    `--sampling-rate` leaves no mark but the gaps in each client's transaction numbers.
    """
    numbered = sum(log.numbered for log in logs)
    logged = sum(log.rows - len(log.clients) for log in logs)
    if not logged or logged >= _SAMPLED_BELOW * numbered:
        return 1.0
    notes.warn(
        f"The log holds only {logged / numbered:.1%} of the transactions (--sampling-rate). "
        "Counts and rates are estimates, scaled up to match."
    )
    return logged / numbered


def _name_extra_columns(
    totals: dict[str, Column], counts: Column, share: float, has_both: bool, series: dict[str, Column]
) -> dict[str, Column]:
    """Adds lag and retries where it is clear which is which; otherwise returns both readings."""
    if "column_7" not in totals:
        return {}
    lag_ms = grid.per_item_ms(totals["column_7"], counts)
    retries = (totals["last_column"] / share).round()
    if has_both:
        series["retries"] = retries
    elif "skipped" not in totals:  # only a rate limit skips transactions
        return {"lag_ms": lag_ms, "retries": retries}
    series["lag_ms"] = lag_ms
    return {}
