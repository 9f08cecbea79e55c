"""The lines that `pgbench -P` writes to standard error."""

import re

import numpy as np

from apps.formats.model import Column
from apps.formats.scanning.intervals import IntervalBuffer, Row
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.stretches import Stretch
from apps.formats.scanning.tool import LiveInterval, ProgressState

# Above this, `--progress-timestamp` has replaced the elapsed time with Unix time.
EPOCH_FROM_S = 500_000_000

LINE = pattern(
    r"progress(?: (?P<process>\d{1,4}))?: (?P<t_s><N>) s, (?P<throughput><N>) tps"
    r"(?:, lat (?P<latency_avg_ms><N?>) ms(?: stddev (?P<latency_stddev_ms><N?>)(?![^ ,]))?)?"
    r"(?:, (?P<failed>\d+) failed)?(?:, lag (?P<lag_ms><N?>) ms)?"
    r"(?:, (?:(?P<skipped>\d+) skipped|skipped (?P<skipped_old>\d+|nan)))?"
    r"(?:, (?P<retried>\d+) retried, (?P<retries>\d+) retries)?"
)
LOOKS_LIKE_LINE = pattern(r"progress(?: \d+)?: \S+ s\b|\btps, lat\b|^progress: [\d.,]*(?:nan)?$")


def row(match: re.Match[str]) -> Row:
    return {name.removesuffix("_old"): to_float(text) for name, text in _texts(match).items()}


def live(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    match = LINE.search(line.text)
    return LiveInterval(to_float(match["t_s"]), to_float(match["throughput"]), "tps") if match else None


def is_damaged(match: re.Match[str]) -> bool:
    rest = match.string[match.end() :]
    return match["latency_stddev_ms"] is None or any(character.isdigit() for character in rest)


def extend(intervals: IntervalBuffer, stretch: Stretch) -> bool:
    match = LINE.search(stretch.sample.text)
    if match is None or is_damaged(match) or match["process"]:
        return False
    texts = _texts(match)
    if to_float(texts["t_s"]) >= EPOCH_FROM_S > intervals.first_s:
        return False
    columns = stretch.read({name.removesuffix("_old"): match.span(name) for name in texts})
    if columns is None or (columns["t_s"][-1] >= EPOCH_FROM_S > intervals.first_s):
        return False
    return intervals.extend(columns)


def blank_idle_latencies(series: dict[str, Column]) -> None:
    """Blanks the latencies of intervals without transactions, for which pgbench prints 0.000 ms."""
    if "latency_avg_ms" not in series:
        return
    idle = np.isnan(series["latency_avg_ms"]) | (series["latency_avg_ms"] == 0)
    for name in series.keys() & {"latency_avg_ms", "latency_stddev_ms", "lag_ms"}:
        series[name][idle] = np.nan


def add_up(processes: list[dict[str, Column]]) -> dict[str, Column]:
    """Adds up the progress of old builds without threads, which report each process by itself."""
    times = processes[0]["t_s"]
    times = times[times <= max(min(series["t_s"][-1] for series in processes) + 0.5, times[0])]
    work = np.zeros(len(times))
    for series in processes:
        own_times = np.concatenate(([0.0], series["t_s"]))
        done = np.concatenate(([0.0], np.cumsum(np.diff(own_times) * series["throughput"])))
        work += np.interp(times, own_times, done)
    return {"t_s": times, "throughput": (np.diff(work, prepend=0.0) / np.diff(times, prepend=0.0)).round(1)}


def _texts(match: re.Match[str]) -> dict[str, str]:
    return {name: text for name, text in match.groupdict().items() if text and name != "process"}
