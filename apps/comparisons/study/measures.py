"""Defines every measure: its name, unit and direction, and how a run's value for it is read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from apps.comparisons.study.operations import charted_measures, operation_statistic
from apps.comparisons.study.results import StudyRun, one_per_conditions
from apps.formats.model import Measure
from apps.formats.ordering import natural_key
from apps.formats.series.operations import split_operation_measure

THROUGHPUT = "throughput"
WHOLE_RUN = "whole_run_throughput"
STALL_TIME = "stall_time"
AVERAGE_LATENCY = "latency_avg_ms"
# The times of a table with a column for each query are judged together, as `each:s`.
FAMILY = "each:"
TIME_UNITS = ("s", "ms", "us", "min")
_SPREAD = re.compile(r"(.*[\W_])?(std\w*|sd|dev|err(or)?|ci\d*|var(iance)?|min|max)([\W_].*)?", re.I)
TITLE_CHARS = 60
TAILS = ("p99", "p95", "p99.9", "p90")


class Derived(NamedTuple):
    """A measure that the analysis works out, as opposed to one that the tool states."""

    title: str
    read: Callable[[StudyRun], float | None]
    unit: str | None = None  # that of the run's throughput unless given
    lower_is_better: bool = False


def _stability(name: str, factor: float = 1) -> Callable[[StudyRun], float | None]:
    return lambda run: (
        None if not run.stability or run.stability[name] is None else factor * run.stability[name]
    )


def _throughput(run: StudyRun) -> float | None:
    """Returns the steady throughput; the summary's, where the intervals are a short excerpt."""
    if run.steady_throughput is None:
        return run.throughput
    seen_s = run.steady["end_s"] - run.series_start_s
    is_short_excerpt = run.complete and run.series_start_s and seen_s < (run.duration_s or 0) / 2
    return (
        run.throughput
        if is_short_excerpt and run.throughput and not run.steady["moved"]
        else run.steady_throughput
    )


# From the analysis, over the run's own steady window. No other run has a say in them.
DERIVED = {
    THROUGHPUT: Derived("throughput", _throughput),
    WHOLE_RUN: Derived("throughput of the whole run", lambda run: run.throughput),
    "worst_5pct": Derived("throughput in the worst 5%", _stability("p5")),
    "worst_1pct": Derived("throughput in the worst 1%", _stability("p1")),
    "cv": Derived("variation (CV)", _stability("cv", 100), "%", lower_is_better=True),
    STALL_TIME: Derived("stall time", _stability("stalled_share", 100), "%", lower_is_better=True),
}


def measure_of(run: StudyRun, name: str) -> Measure | None:
    """Returns the run's value for a measure. Latencies are named as their series columns are."""
    if name not in run.memo:
        run.memo[name] = _read(run, name)
    found: Measure | None = run.memo[name]
    return found


def _read(run: StudyRun, name: str) -> Measure | None:
    if (derived := DERIVED.get(name)) and (value := derived.read(run)) is not None:
        return Measure(value, derived.unit or run.throughput_unit or "", derived.lower_is_better)
    if name.startswith("latency_") and name.endswith("_ms") and name[8:-3] in run.latency_ms:
        return Measure(run.latency_ms[name[8:-3]], "ms", True)
    if name in run.measures:
        return Measure(**run.measures[name])
    operation, statistic = split_operation_measure(name)
    return operation_statistic(run.operations[operation], statistic) if operation in run.operations else None


def stated_measures(runs: Sequence[StudyRun]) -> list[str]:
    """Returns the measures that the tools stated: first throughput, or else the commonest main measure."""
    names = {name for run in runs for name in run.measures}
    names |= {f"latency_{name}_ms" for run in runs for name in run.latency_ms}
    names |= {THROUGHPUT for run in runs if run.throughput is not None}
    mains = Counter(run.main_measure for run in runs)
    return sorted(names, key=lambda name: (name != THROUGHPUT, -mains[name], natural_key(name)))


def available_measures(runs: Sequence[StudyRun]) -> list[str]:
    derived = DERIVED if any(run.steady for run in runs) else ()
    of_operations = (name for names in charted_measures(runs).values() for name in names)
    return list(dict.fromkeys([*stated_measures(runs), *derived, *of_operations]))


def title_of(measure: str) -> str:
    if measure in DERIVED:
        return DERIVED[measure].title
    if measure.startswith(FAMILY):
        return "time"
    operation, statistic = split_operation_measure(measure)
    if operation:
        return f"{operation_title(operation)} {title_of(statistic)}"
    if measure.startswith("latency_") and measure.endswith("_ms"):
        return f"{measure.removeprefix('latency_').removesuffix('_ms')} latency"
    # The unit is shown beside it.
    return re.sub(r"(?<!_per)_(s|ms|us|[kmg]i?b)$", "", measure).replace("_", " ")


def operation_title(name: str) -> str:
    """Returns an operation's name for a sentence. A SQL statement is quoted and shortened."""
    if " " not in name:
        return name
    return f"“{name}”" if len(name) <= TITLE_CHARS else f"“{name[:TITLE_CHARS].rstrip()}…”"


def tail_latency(runs: Iterable[StudyRun]) -> str | None:
    """Returns the latency that most runs have: one of the usual percentiles, or else the average."""
    counts = Counter(name for run in runs for name in run.latency_ms)
    tails = [name for name in dict.fromkeys([*TAILS, *sorted(counts)]) if name in counts and name[:2] == "p9"]
    best = max(tails or {"avg"} & set(counts), key=counts.__getitem__, default=None)
    return best and f"latency_{best}_ms"


def is_rate_limited(run: StudyRun) -> bool:
    return bool(run.target_rate) or "rate-limited" in run.options


def usual_measures(runs: Sequence[StudyRun]) -> tuple[str | None, str | None]:
    """Returns the main measure, and a tail latency that all the runs have.

    Under a rate limit, latency is the main measure.
    """
    shared = set.intersection(*map(set, {tuple(run.latency_ms) for run in runs}))
    tails = (name for name in (*TAILS, *sorted(shared)) if name in shared and name.startswith("p9"))
    tail = next((f"latency_{name}_ms" for name in tails), None)
    latency = tail or (AVERAGE_LATENCY if "avg" in shared else None)
    if any(map(is_rate_limited, one_per_conditions(runs))):
        return latency, None
    main = runs[-1].main_measure or latency
    return main, None if tail == main else tail


def main_measures(runs: Sequence[StudyRun], asked: str | None = None) -> tuple[str | None, list[str]]:
    """Returns the main measure, and the measures that make it up: itself, or else each query's time."""
    if asked and not asked.startswith(FAMILY):
        return asked, [asked]
    main, last = usual_measures(runs)[0], runs[-1]
    unit = last.measures[main]["unit"] if last.tool == "table" and main in last.measures else None
    timed = runs if unit in TIME_UNITS else ()
    stated = {name for run in timed for name, one in run.measures.items() if one["unit"] == unit}
    times = [name for name in stated if not _SPREAD.fullmatch(name)]
    if main in times and times[1:]:
        return f"{FAMILY}{unit}", sorted(times, key=natural_key)
    return main, [main] if main else []
