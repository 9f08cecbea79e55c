"""A run's telemetry on its own time axis, for the API and the page."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.analysis.arrays.downsample import downsample
from apps.analysis.causes.model import EventKind
from apps.collectors.catalogue import Metric, describe_metric
from apps.formats.model import Column
from apps.recordings.model import RecordingClock
from apps.recordings.placing import PlacedRecording, place
from apps.runs.models import Run
from apps.runs.reanalysis import context_of
from apps.runs.run_telemetry.kept import recordings_of
from apps.telemetry.store.traces import GAP_INTERVALS


@dataclass(frozen=True)
class ListedEvent:
    start_s: float
    end_s: float
    kind: EventKind
    text: str


@dataclass(frozen=True)
class ListedRecording:
    host: str
    instance: str
    origin: str
    metrics: list[str]
    unanswered: list[tuple[float, float]]
    events: list[ListedEvent]
    is_doubtful: bool  # its place in time is a guess


@dataclass(frozen=True)
class TelemetryCatalogue:
    recordings: list[ListedRecording]
    metrics: dict[str, Metric]
    pending: list[str]


def catalogue_of(run: Run) -> TelemetryCatalogue:
    listed = [
        ListedRecording(
            one.summary.host,
            one.summary.instance,
            one.summary.origin,
            sorted(one.readings.metrics),
            list(one.readings.unanswered),
            [ListedEvent(*event) for event in one.readings.events],
            one.is_doubtful,
        )
        for one in placed_recordings(run)
    ]
    names = sorted({name for one in listed for name in one.metrics})
    return TelemetryCatalogue(listed, {name: describe_metric(name) for name in names}, pending_fetches(run))


def pending_fetches(run: Run) -> list[str]:
    """Returns a sentence for each source that has yet to give the run's span."""
    return [
        f"{fetch.source.display_url} has not given this run's telemetry. {fetch.error}"
        if fetch.error
        else f"This run's telemetry is being fetched from {fetch.source.display_url}."
        for fetch in run.fetches.select_related("source").order_by("id")
    ]


def lines_of(run: Run, metrics: Collection[str], query: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Returns a chart line for each of those metrics in each recording that has it."""
    lines = []
    for one in placed_recordings(run, metrics):
        summary = one.summary
        for metric, column in one.readings.metrics.items():
            t_s, values = _with_gaps(one.readings.t_s, column)
            # `downsample` keeps the extremes of whichever column is called throughput.
            kept = downsample(
                {"t_s": t_s, "throughput": values},
                query.get("points"),
                query.get("start_s"),
                query.get("end_s"),
            )
            whose = {"host": summary.host, "instance": summary.instance, "origin": summary.origin}
            lines.append({**whose, "metric": metric, "t_s": kept["t_s"], "values": kept["throughput"]})
    return lines


def placed_recordings(run: Run, metrics: Collection[str] | None = None) -> list[PlacedRecording]:
    """Returns the run's recordings, placed by its stored clocks so that charts agree with its causes."""
    clocks = {clock["name"]: RecordingClock(**clock) for clock in run.telemetry.get("clocks", ())}
    recordings = [one for one in recordings_of(run, metrics) if one.clock in clocks]
    return place(context_of(run), recordings, clocks) if recordings else []


def _with_gaps(t_s: Column, values: Column) -> tuple[Column, Column]:
    """Adds a null where samples are missing, which breaks the line."""
    known = ~np.isnan(values)
    t_s, values = t_s[known], values[known]
    steps_s = np.diff(t_s)
    interval_s = float(np.median(steps_s)) if len(steps_s) else 0.0
    after = np.flatnonzero(steps_s > GAP_INTERVALS * interval_s) + 1
    return np.insert(t_s, after, (t_s[after] - interval_s).round(3)), np.insert(values, after, np.nan)
