"""Adds up clients' series on one time grid, without losing or inventing work."""

from collections.abc import Sequence

import numpy as np

from apps.formats.model import Column, ParsedRun, Series

_MAX_INTERVALS = 2_000_000
_COUNTS = ("failed", "skipped", "retried", "retries")


def span_s(run: ParsedRun) -> float:
    """Returns how long the run lasted, or 0 if that is unknown."""
    return run.duration_s or (float(run.series["t_s"][-1]) if run.series and run.intervals else 0.0)


def merge_series(
    runs: Sequence[ParsedRun], offsets_s: Sequence[float], warnings: list[str]
) -> tuple[Series | None, float]:
    """Returns the summed series and where it starts."""
    clients = [
        (np.concatenate(([run.series_start_s], run.series["t_s"])) + offset, run.series)
        for run, offset in zip(runs, offsets_s, strict=True)
        if run.series and run.intervals
    ]
    if not clients:
        return None, 0.0
    if any(run.throughput and not run.intervals for run in runs):
        warnings.append("Not every client reported intervals, so the merged run has no series of its own.")
        return None, 0.0
    grid = _grid([edges for edges, _ in clients])
    merged = {"t_s": grid[1:]}
    for name in clients[0][1]:
        if not all(name in series for _, series in clients):
            continue
        columns = [(edges, series[name]) for edges, series in clients]
        if name == "rows":
            merged[name] = np.sum([_rows(grid, edges, series) for edges, series in clients], axis=0)
        elif _adds_up(name):
            merged[name] = np.sum([_resampled(grid, *column) for column in columns], axis=0)
        elif name in _COUNTS:
            merged[name] = np.sum(
                [_spread(grid, edges, np.nan_to_num(each)) for edges, each in columns], axis=0
            )
        elif name == "latency_avg_ms":
            merged[name] = _mean_latency_ms(grid, clients)
        elif name == "latency_max_ms":
            merged[name] = np.fmax.reduce([_highest(grid, *column) for column in columns])
    return merged, float(grid[0])


def _adds_up(name: str) -> bool:
    return name in ("qps", "threads") or name.endswith(("throughput", "_per_s"))


def _grid(edges: list[Column]) -> Column:
    if all(np.array_equal(edges[0], other) for other in edges):
        return edges[0]
    start, end = min(each[0] for each in edges), max(each[-1] for each in edges)
    # A step finer than the coarsest client's would show detail that nobody measured.
    step = max(float(np.median(np.diff(each))) for each in edges)
    step = max(float(f"{step:.3g}"), (end - start) / _MAX_INTERVALS)
    # A remainder of under half a step joins the last interval.
    count = max(1, round((end - start) / step))
    return np.append(np.round(start + step * np.arange(count), 9), end)


def _spread(grid: Column, edges: Column, amounts: Column) -> Column:
    """Shares out each interval's amount among the grid's intervals by overlap."""
    return np.diff(np.interp(grid, edges, np.concatenate(([0.0], np.cumsum(amounts)))))


def _resampled(grid: Column, edges: Column, rates: Column) -> Column:
    if np.array_equal(grid, edges):
        return rates
    absent = np.isnan(rates)
    work = _spread(grid, edges, np.where(absent, 0.0, rates) * np.diff(edges))
    # Absent is not zero: the sum is unknown wherever one client's rate is.
    is_unknown = _spread(grid, edges, absent.astype(float)) > 1e-9
    return np.where(is_unknown, np.nan, np.maximum(work, 0.0) / np.diff(grid))


def _rows(grid: Column, edges: Column, series: Series) -> Column:
    rows = series["rows"]
    known = ~np.isnan(rows)
    if not known.any():
        return np.full(len(grid) - 1, np.nan)
    before = max(0.0, float(np.nan_to_num(rows[0] - series["throughput"][0] * (edges[1] - edges[0]))))
    times_s, totals = np.append(edges[0], edges[1:][known]), np.append(before, rows[known])
    return np.asarray(np.interp(grid[1:], times_s, totals))


def _mean_latency_ms(grid: Column, clients: list[tuple[Column, Series]]) -> Column:
    work, waited_ms = np.zeros(len(grid) - 1), np.zeros(len(grid) - 1)
    for edges, series in clients:
        latency_ms = series["latency_avg_ms"]
        done = np.nan_to_num(series["throughput"] * np.diff(edges)) * ~np.isnan(latency_ms)
        work += _spread(grid, edges, done)
        waited_ms += _spread(grid, edges, done * np.nan_to_num(latency_ms))
    return waited_ms / np.where(work > 1e-9, work, np.nan)


def _highest(grid: Column, edges: Column, values: Column) -> Column:
    """Returns the maximum in each grid interval. A value counts where its own interval ends."""
    result = np.full(len(grid) - 1, np.nan)
    np.fmax.at(result, np.clip(np.searchsorted(grid, edges[1:] - 1e-9) - 1, 0, len(result) - 1), values)
    return result
