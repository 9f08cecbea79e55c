"""Packs and loads the series of runs' intervals."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from apps.analysis.arrays.downsample import kept_rows
from apps.formats.model import Column, ParsedRun, Series
from apps.formats.scanning.prefetch import prefetched
from apps.formats.series.column_codec import MAIN_COLUMNS, RunBlobs, column_names, decode, encode_run
from apps.runs.models import StoredSeries

# For a run of fewer packed bytes, handing the interpreter between threads costs more than they save.
THREADS_FROM_BYTES = 500_000


def pack_series(run: ParsedRun) -> dict[int | None, RunBlobs]:
    """Returns the blobs to store, keyed as StoredSeries.client is."""
    packed: dict[int | None, RunBlobs] = {
        number: encode_run(client.series) for number, client in enumerate(run.clients)
    }
    if run.series is not None:
        packed[None] = encode_run(run.series)
    return packed


def load_series(
    run_ids: Iterable[int], names: Collection[str] | None = None, client: int | None = None
) -> dict[int, Series]:
    """Returns each run's series by its id, in one query. A run without intervals is left out."""
    fields = ["main"] if names is not None and set(names) <= set(MAIN_COLUMNS) else ["main", "rest"]
    rows = StoredSeries.objects.filter(run__in=list(run_ids), client=client).values_list("run", *fields)
    return {run_id: _decoded(blobs, names) for run_id, *blobs in rows}


def throughputs_in_range(run_ids: Collection[int], query: Mapping[str, Any]) -> dict[int, dict[str, Column]]:
    """Returns each run's downsampled throughput, holding few of them whole at a time."""
    blobs = dict(StoredSeries.objects.filter(run__in=run_ids, client=None).values_list("run", "main"))

    def reduced(run_id: int) -> dict[str, Column]:
        return columns_in_range(decode(blobs[run_id]) if run_id in blobs else None, query)

    are_long = sum(map(len, blobs.values())) > THREADS_FROM_BYTES * len(run_ids)
    series = prefetched(reduced, run_ids, threads=2) if are_long else map(reduced, run_ids)
    return dict(zip(run_ids, series, strict=True))


def load_with_names(
    run_ids: Iterable[int], names: Collection[str]
) -> tuple[dict[int, Series], dict[int, list[str]]]:
    """Returns what `load_series` does, and the names of all the columns that each run has."""
    rows = StoredSeries.objects.filter(run__in=list(run_ids), client=None).values_list("run", "main", "rest")
    series: dict[int, Series] = {run_id: _decoded(blobs, names) for run_id, *blobs in rows}
    return series, {run_id: column_names(main) + column_names(rest) for run_id, main, rest in rows}


def names_of_columns(run_ids: Iterable[int]) -> list[str]:
    """Returns the names of the columns that any of the runs has."""
    rows = StoredSeries.objects.filter(run__in=list(run_ids), client=None).order_by("run")
    blobs = chain.from_iterable(rows.values_list("main", "rest").iterator(20))
    return list(dict.fromkeys(name for blob in blobs for name in column_names(blob)))


def _decoded(blobs: Iterable[bytes | memoryview], names: Collection[str] | None) -> Series:
    return {name: column for blob in blobs for name, column in decode(blob, names).items()}


def columns_in_range(series: Series | None, query: Mapping[str, Any]) -> dict[str, Column]:
    if series is None:
        return {"t_s": np.empty(0), "throughput": np.empty(0)}
    guide = series[query.get("extremes_of", "throughput")]
    rows = kept_rows(series["t_s"], guide, query.get("points"), query.get("start_s"), query.get("end_s"))
    return {name: column[rows] for name, column in series.items()}
