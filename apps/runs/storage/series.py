"""A run's intervals."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from apps.analysis.downsample import downsample
from apps.formats.column_codec import column_names, decode, encode
from apps.formats.model import Column, ParsedRun, Series
from apps.runs.models import StoredSeries


def pack_series(run: ParsedRun) -> dict[int | None, bytes]:
    """The blobs to store, keyed as StoredSeries.client is."""
    packed: dict[int | None, bytes] = {
        number: encode(client.series) for number, client in enumerate(run.clients)
    }
    if run.series is not None:
        packed[None] = encode(run.series)
    return packed


def load_series(
    run_ids: Iterable[int], names: Collection[str] | None = None, client: int | None = None
) -> dict[int, Series]:
    """One query. A run without intervals is left out."""
    rows = StoredSeries.objects.filter(run__in=list(run_ids), client=client).values_list("run", "data")
    return {run_id: decode(data, names) for run_id, data in rows}


def load_with_names(
    run_ids: Iterable[int], names: Collection[str]
) -> tuple[dict[int, Series], dict[int, list[str]]]:
    """As `load_series`, and the names of all the columns that each run has."""
    rows = StoredSeries.objects.filter(run__in=list(run_ids), client=None).values_list("run", "data")
    return {id_: decode(data, names) for id_, data in rows}, {id_: column_names(data) for id_, data in rows}


def names_of_columns(run_ids: Iterable[int]) -> list[str]:
    """Those that any of the runs has."""
    blobs = StoredSeries.objects.filter(run__in=list(run_ids), client=None).order_by("run")
    found = (column_names(data) for data in blobs.values_list("data", flat=True).iterator(20))
    return list(dict.fromkeys(name for names in found for name in names))


def columns_in_range(series: Series | None, query: Mapping[str, Any]) -> dict[str, Column]:
    if series is None:
        return {"t_s": np.empty(0), "throughput": np.empty(0)}
    # `downsample` keeps the extremes of whichever column is called throughput.
    guide = {"t_s": series["t_s"], "throughput": series[query.get("extremes_of", "throughput")]}
    kept_s = downsample(guide, query.get("points"), query.get("start_s"), query.get("end_s"))["t_s"]
    rows = np.searchsorted(series["t_s"], kept_s)
    return {name: column[rows] for name, column in series.items()}
