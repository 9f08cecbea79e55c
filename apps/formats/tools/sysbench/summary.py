"""The statistics that sysbench prints at the end of a run, and at each checkpoint."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from apps.formats.scanning.lines import pattern, to_float

_HEADING = pattern(
    r"(?:SQL|OLTP test|General) statistics:$|^(?:Test execution summary|File operations|CPU speed):$"
    r"|Latency histogram \(values are in milliseconds\)"
)
_LATENCY_HEADING = pattern(
    r"^(?:Latency \((?P<unit>ms|us)\)|Latency statistics|response time|per-request statistics):(?: |$)"
)
_LATENCY = pattern(
    r"^(?:(?P<name>min|avg|max)|(?:approx\. )?(?P<percentile><N>)(?:th)? percentile): "
    r"(?P<value><N>)(?P<unit>ms|us|s)?(?: |$)"
)
_BUCKET = pattern(r"^(<N>) \|\** ?(\d{1,18})$")
_MS_PER_UNIT = {"us": 0.001, "ms": 1.0, "s": 1000.0}
_MIB_PER_UNIT = {"": 2**-20, "K": 2**-10, "M": 1.0, "G": 2**10, "T": 2**20}


def _counted(label: str, count: str, rate: str) -> re.Pattern[str]:
    return pattern(
        rf"{label}: (?P<{count}>\d{{1,24}}) \( ?(?P<{rate}><N>) (?:per sec\.?|per second|ops/sec)\)"
    )


# Lines that only sysbench prints, so that one of them is enough to show a run.
_DISTINCT = (
    _counted(r"\btransactions", "transactions", "tps"),
    _counted("^(?:Total operations|Operations performed)", "operations", "operations_per_s"),
    pattern(r"^<N> Mi?B transferred \((?P<mib_per_s><N>) Mi?B/sec\)"),
    pattern(r"Total transferred <N>[KMGT]?b \((?P<mib_per_s><N>)(?P<scale>[KMGT]?)b/sec\)"),
    pattern(r"^read: IOPS=(?P<reads_per_s><N>) (?P<read_mib_per_s><N>) MiB/s"),
)
_OTHERS = (
    _counted("^queries", "queries", "qps"),
    _counted("^read/write requests", "requests", "requests_per_s"),
    _counted("^other operations", "other", "other_per_s"),
    _counted("^(?:ignored errors|deadlocks)", "errors", "errors_per_s"),
    _counted("^reconnects", "reconnects", "reconnects_per_s"),
    pattern(r"^(?:total time|time elapsed): (?P<time_s><N>)s"),
    pattern(r"^total number of events: (?P<events>\d{1,18})(?: |$)"),
    pattern(r"^(?:events per second|events/s \(eps\)): (?P<eps><N>)(?: |$)"),
    pattern(r"^(?P<iops><N>) Requests/sec executed"),
    pattern(r"^reads/s: (?P<reads_per_s><N>)$"),
    pattern(r"^writes/s: (?P<writes_per_s><N>)$"),
    pattern(r"^(?:fsyncs/s: |fsync: IOPS=)(?P<fsyncs_per_s><N>)$"),
    pattern(r"^read, MiB/s: (?P<read_mib_per_s><N>)$"),
    pattern(r"^written, MiB/s: (?P<written_mib_per_s><N>)$"),
    pattern(r"^write: IOPS=(?P<writes_per_s><N>) (?P<written_mib_per_s><N>) MiB/s"),
    pattern(r"^Number of unfinished transactions on forced shutdown: (?P<unfinished>\d{1,18})$"),
)
LOOKS_LIKE_STAT = pattern(
    r"^(?:transactions|queries|total time|time elapsed|total number of events|events per second"
    r"|ignored errors|min|avg|max|(?:approx\. )?\d+(?:th)? percentile): ."
)
_COUNTS = {"transactions", "operations", "queries", "requests", "other", "errors", "reconnects", "events"}


def is_heading(text: str) -> bool:
    return (text.endswith(":") or "histogram" in text) and bool(_HEADING.search(text))


def distinct_stats(text: str) -> dict[str, float]:
    return _stats(_DISTINCT, text)


def _stats(patterns: Sequence[re.Pattern[str]], text: str) -> dict[str, float]:
    for expression in patterns:
        if match := expression.search(text):
            texts = match.groupdict()
            scale = _MIB_PER_UNIT[texts.pop("scale", "M")]
            return {name: to_float(number) * scale for name, number in texts.items()}
    return {}


def _percentile_name(printed: str) -> str:
    """Returns a name such as `p95`. Forks write the 99.9th percentile as the 999th."""
    value = to_float(printed)
    return f"p99.{printed[2:]}" if value > 100 and printed.startswith("99") else f"p{value:g}"


@dataclass
class SysbenchSummary:
    stats: dict[str, float] = field(default_factory=dict)
    latency_ms: dict[str, float] = field(default_factory=dict)
    histogram: Counter[float] = field(default_factory=Counter)
    headings: set[str] = field(default_factory=set)
    is_checkpoint: bool = False
    ended: bool = False
    _latency_unit: str | None = None

    @property
    def has_all_stats(self) -> bool:
        return self.ended or any(name.startswith("p") for name in self.latency_ms)

    def read(self, text: str) -> bool:
        """Whether the line was part of the summary. The first value of each statistic counts."""
        if text.endswith("Threads fairness:"):
            self.ended = True
        elif heading := _LATENCY_HEADING.match(text):
            self._latency_unit = heading["unit"] or "ms"
        elif (latency := _LATENCY.match(text)) and (unit := latency["unit"] or self._latency_unit):
            name = latency["name"] or _percentile_name(latency["percentile"])
            value_ms = to_float(latency["value"]) * _MS_PER_UNIT[unit]
            self.latency_ms.setdefault(name, round(value_ms, 6))
        elif not self.stats and (bucket := _BUCKET.match(text)):
            self.histogram[to_float(bucket[1])] += int(bucket[2])
        elif stats := _stats(_OTHERS, text):
            self.stats = stats | self.stats
        else:
            return False
        return True


def combine(segments: Sequence[SysbenchSummary]) -> SysbenchSummary:
    """Returns the whole run's summary. Counters restart at each checkpoint, so no segment is the total."""
    if len(segments) == 1:
        return segments[0]
    lengths_s = _lengths_s(segments)
    total_s = sum(lengths_s)
    whole = SysbenchSummary(ended=segments[-1].ended)
    for name in segments[0].stats:
        values = [segment.stats[name] for segment in segments if name in segment.stats]
        if len(values) < len(segments) or total_s <= 0:
            continue
        weighted = sum(value * length for value, length in zip(values, lengths_s, strict=True)) / total_s
        whole.stats[name] = sum(values) if name in _COUNTS else round(weighted, 2)
    whole.stats["time_s"] = round(total_s, 4)
    for segment in segments:
        whole.histogram.update(segment.histogram)

    busy = [segment for segment in segments if segment.stats.get("events")]
    if busy and all({"min", "avg", "max"} <= segment.latency_ms.keys() for segment in busy):
        total_ms = sum(segment.latency_ms["avg"] * segment.stats["events"] for segment in busy)
        whole.latency_ms = {
            "min": min(segment.latency_ms["min"] for segment in busy),
            "avg": round(total_ms / sum(segment.stats["events"] for segment in busy), 2),
            "max": max(segment.latency_ms["max"] for segment in busy),
        }
    return whole


def _lengths_s(segments: Sequence[SysbenchSummary]) -> list[float]:
    """Returns each segment's length.

    `total time` counts from the start of the run, unless counts and rates show otherwise.
    """
    times_s = [segment.stats["time_s"] for segment in segments]
    differences_s = [later - earlier for earlier, later in pairwise([0.0, *times_s])]
    last = segments[-1].stats
    if last.get("tps"):
        implied_s = last["transactions"] / last["tps"]
        if abs(times_s[-1] - implied_s) < abs(differences_s[-1] - implied_s):
            return times_s
    return differences_s if min(differences_s) >= 0 else times_s
