"""Makes one run of parallel clients."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

import numpy as np

from apps.formats.files.documents import FileProblem, Unreadable
from apps.formats.files.paths import stem_of
from apps.formats.model import Client, Measure, ParsedRun
from apps.formats.names.path_names import folder_names
from apps.formats.names.run_naming import NamedRun, concurrency_conflict
from apps.formats.options import ReadOptions
from apps.formats.series.merged_series import merge_series, span_s
from apps.formats.series.operations import added_up
from apps.formats.tables.units import is_rate
from apps.formats.tools import facts_of

T = TypeVar("T")

# Clients' rates add up only while all of them run.
_SAME_SPAN_TOLERANCE = 0.02


def merge_clients(
    placed: Sequence[NamedRun], options: ReadOptions
) -> tuple[list[ParsedRun], list[FileProblem]]:
    """Merges parallel clients, and returns the runs and the problems.

    Without a pattern all files are clients of one run; with one, those that it gives the same fields.
    """
    groups: dict[object, list[NamedRun]] = defaultdict(list)
    for item in placed:
        fields = sorted((key, value) for key, value in item.fields.items() if key != "client")
        groups[(item.folder, *fields) if options.pattern else None].append(item)
    runs, problems = [], []
    for group in groups.values():
        try:
            for clients in _rounds(group):
                merged = replace(merge_runs([item.run for item in clients]), variant=_variant(clients))
                runs.append(_with_concurrency(merged, clients[0].fields, options))
        except Unreadable as error:
            problems.append(error.problem(group[0].run.paths[0]))
    return runs, problems


def _rounds(group: list[NamedRun]) -> list[tuple[NamedRun, ...]]:
    """Groups the runs that ran together: the first of each file, then the second, and so on."""
    by_file: dict[str, list[NamedRun]] = defaultdict(list)
    for item in group:
        by_file[item.run.paths[0]].append(item)
    files = [by_file[path] for path in sorted(by_file)]
    if len(files) == 1 and all(item.run.tool == "table" and item.run.series for item in group):
        return [tuple(group)]
    if other := next((file for file in files if len(file) != len(files[0])), None):
        raise Unreadable(
            f"cannot be merged with {other[0].run.paths[0]}: they hold {len(files[0])} and {len(other)} runs",
            "merge",
        )
    return list(zip(*files, strict=True))


def _variant(clients: Sequence[NamedRun]) -> str:
    """Returns what the clients' names share: `load_1` and `load_2` give `load`."""
    names = [item.run.variant or "" for item in clients]
    if len(set(names)) == 1:
        return names[0]
    agreeing = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    shared = "".join(letters[0] for letters in agreeing).rstrip("0123456789").rstrip("_-./ (")
    return shared or "/".join(folder_names(clients[0].folder, in_full=False)[:-1]) or "merged"


def _with_concurrency(run: ParsedRun, fields: Mapping[str, str], options: ReadOptions) -> ParsedRun:
    stated, source = options.concurrency, "upload"
    if stated is None and "concurrency" in fields:
        stated, source = int(fields["concurrency"]), "path"
    if run.concurrency is None:
        processes = len(run.paths) if facts_of(run.tool).is_one_client_a_process else None
        return replace(run, concurrency=stated or processes)
    if stated in (None, run.concurrency):
        return run
    return replace(run, warnings=(*run.warnings, concurrency_conflict(source, stated, run.concurrency)))


def merge_runs(runs: Sequence[ParsedRun]) -> ParsedRun:
    first = runs[0]
    if len(runs) == 1:
        return first
    _check_alike(runs)
    names = _client_names(runs)
    warnings = [
        f"{name}: {warning}" for name, run in zip(names, runs, strict=True) for warning in run.warnings
    ]
    starts = [run.started_at for run in runs if run.started_at]
    offsets_s = [0.0] * len(runs)
    if len(starts) == len(runs):
        offsets_s = [(start - min(starts)).total_seconds() for start in starts]
    elif starts:
        warnings.append("Not every client has a start time, so all are taken to start together.")
    spans = [
        (offset, offset + span_s(run)) for run, offset in zip(runs, offsets_s, strict=True) if span_s(run)
    ]
    if spans and max(start for start, _ in spans) >= min(end for _, end in spans):
        raise Unreadable("cannot be merged with the others: they did not all run at the same time", "merge")
    series, series_start_s = merge_series(runs, offsets_s, warnings)
    share = _shares_of_time(runs, spans, warnings)
    histogram = _histogram(runs)
    return ParsedRun(
        tool=first.tool,
        tool_version=_agreed([run.tool_version for run in runs]),
        paths=tuple(dict.fromkeys(path for run in runs for path in run.paths)),
        position=first.position,
        variant=first.variant,
        workload=_workload(runs, warnings),
        concurrency=int(total) if (total := _total([run.concurrency for run in runs])) else None,
        labels=_shared([run.labels for run in runs]),
        command_line=_agreed([run.command_line for run in runs]),
        options=_shared([run.options for run in runs]),
        configuration_paths=tuple(dict.fromkeys(path for run in runs for path in run.configuration_paths)),
        started_at=min(starts, default=None),
        duration_s=max((end for _, end in spans), default=None),
        planned_duration_s=_agreed([run.planned_duration_s for run in runs]),
        target_rate=_total([run.target_rate for run in runs]),
        complete=all(run.complete for run in runs),
        error=next((run.error for run in runs if run.error), None),
        throughput=sum((run.throughput or 0.0) * part for run, part in zip(runs, share, strict=True)),
        throughput_unit=next(run.throughput_unit for run in runs if run.throughput is not None),
        latency_ms=_latency_ms(runs, share, histogram, warnings),
        measures=_measures(runs, share),
        series=series,
        series_start_s=series_start_s,
        clients=tuple(
            Client(name, {**run.series, "t_s": run.series["t_s"] + offset})
            for name, run, offset in zip(names, runs, offsets_s, strict=True)
            if run.series
        ),
        histogram=histogram,
        operations=added_up([run.operations for run in runs], share),
        warnings=tuple(warnings),
    )


def _check_alike(runs: Sequence[ParsedRun]) -> None:
    rated = [run for run in runs if run.throughput is not None]
    if not rated:
        raise Unreadable("cannot be merged with the others: none has a rate to add up", "merge")
    for run in runs:
        if run.tool != runs[0].tool:
            cause = f"one is from {runs[0].tool} and the other from {run.tool}"
        elif run.throughput is not None and run.throughput_unit != rated[0].throughput_unit:
            cause = f"one counts {rated[0].throughput_unit} and the other {run.throughput_unit}"
        else:
            continue
        raise Unreadable(f"cannot be merged with {run.paths[0]}: {cause}", "merge")


def _client_names(runs: Sequence[ParsedRun]) -> list[str]:
    for names in ([stem_of(run.paths[0]) for run in runs], [run.paths[0] for run in runs]):
        if len(set(names)) == len(runs):
            return names
    return [f"client {number}" for number in range(1, len(runs) + 1)]


def _agreed(values: Sequence[T]) -> T | None:
    return values[0] if all(value == values[0] for value in values) else None


def _total(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(value or 0 for value in values)


def _shared(mappings: Sequence[Mapping[str, str]]) -> dict[str, str]:
    return {key: value for key, value in mappings[0].items() if all(m.get(key) == value for m in mappings)}


def _workload(runs: Sequence[ParsedRun], warnings: list[str]) -> str | None:
    workloads = sorted({run.workload for run in runs if run.workload})
    if len(workloads) > 1:
        warnings.append(f"The clients ran different workloads: {', '.join(workloads)}.")
    return "+".join(workloads) or None


def _shares_of_time(
    runs: Sequence[ParsedRun], spans: list[tuple[float, float]], warnings: list[str]
) -> list[float]:
    """Returns the share of the merged run for which each client ran, which weights its rate."""
    if idle := [run.paths[0] for run in runs if run.throughput is None]:
        warnings.append(f"{', '.join(idle)} reported no work, so the sum is that of the other clients.")
    if any(run.throughput is not None and not span_s(run) for run in runs):
        return [1.0] * len(runs)
    duration_s = max(end for _, end in spans)
    shares = [span_s(run) / duration_s for run in runs]
    if min(share for share in shares if share) >= 1 - _SAME_SPAN_TOLERANCE:
        return [1.0] * len(runs)
    warnings.append(
        "The clients did not all run for the whole time, so the throughput is their total work over "
        f"{duration_s:g} s, which is less than the sum of their own rates."
    )
    return shares


def _histogram(runs: Sequence[ParsedRun]) -> tuple[tuple[float, int], ...]:
    counts: Counter[float] = Counter()
    for run in runs:
        if not run.histogram:
            return ()
        for bucket_ms, count in run.histogram:
            counts[bucket_ms] += count
    return tuple(sorted(counts.items()))


def _latency_ms(
    runs: Sequence[ParsedRun],
    share: list[float],
    histogram: tuple[tuple[float, int], ...],
    warnings: list[str],
) -> dict[str, float]:
    working = [(run, run.throughput * part) for run, part in zip(runs, share, strict=True) if run.throughput]
    latencies = [run.latency_ms for run, _ in working]
    result = {}
    for key, extreme in (("min", min), ("max", max)):
        if latencies and all(key in latency for latency in latencies):
            result[key] = extreme(latency[key] for latency in latencies)
    if latencies and all("avg" in latency for latency in latencies):
        weights = [work for _, work in working]
        result["avg"] = float(np.average([latency["avg"] for latency in latencies], weights=weights))
    percentiles = sorted({key for latency in latencies for key in latency if key.startswith("p")})
    if histogram:
        reached = np.cumsum([count for _, count in histogram])
        for key in percentiles:
            rank = max(1, int(reached[-1] * float(key[1:]) / 100 + 0.5))
            result[key] = histogram[int(np.searchsorted(reached, rank))][0]
    elif percentiles:
        warnings.append(
            "Latency percentiles are left out: those of separate clients cannot be combined without "
            "a histogram from each."
        )
    return result


def _measures(runs: Sequence[ParsedRun], share: list[float]) -> dict[str, Measure]:
    """Returns the sums of the rates and counts. Other measures cannot be combined, and are left out."""
    result = {}
    for name, measure in runs[0].measures.items():
        if not all(name in run.measures and run.measures[name].unit == measure.unit for run in runs):
            continue
        values = [run.measures[name].value for run in runs]
        if is_rate(measure.unit):
            result[name] = replace(measure, value=float(np.dot(values, share)))
        elif measure.unit == "count":
            result[name] = replace(measure, value=sum(values))
    return result
