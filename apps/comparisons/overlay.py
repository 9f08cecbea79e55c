"""Runs on one time axis."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from apps.analysis.findings.severity import severity_of
from apps.comparisons.dimensions import CONCURRENCY, WORKLOAD
from apps.comparisons.study.results import StudyRun
from apps.formats.ordering import natural_key
from apps.runs.models import Run
from apps.runs.storage.series import throughputs_in_range

MAX_RUNS = 200
PRESET_RUNS = 50
READABLE_RUNS = 8
# All that `overlay` reads of a run.
OVERLAID_FIELDS = (
    *("name", "variant", "tool", "concurrency", "experiment__colours", "throughput_unit"),
    *("series_start_s", "series_end_s", "stall_spans"),
)


@dataclass(frozen=True)
class Preset:
    """A choice of runs that one click overlays."""

    workload: str | None
    concurrency: int | None
    run_ids: tuple[int, ...]
    variants: int


def overlay(runs: Sequence[Run], query: Mapping[str, Any]) -> list[dict[str, Any]]:
    series = throughputs_in_range([run.pk for run in runs], query)
    names = Counter(str(run) for run in runs)
    return [
        {
            "id": run.pk,
            "title": f"{run} (run {run.pk})" if names[str(run)] > 1 else str(run),
            "variant": run.variant,
            "colour": run.colour,
            "unit": run.throughput_unit,
            "series_start_s": run.series_start_s,
            "series_end_s": run.series_end_s,
            "stalls": [{"start_s": start_s, "end_s": end_s} for start_s, end_s in run.stall_spans],
            "series": series[run.pk],
        }
        for run in runs
    ]


def presets(runs: Sequence[StudyRun], spanning: Collection[str] = ()) -> list[Preset]:
    """Returns a preset for each workload and concurrency. A dimension named in `spanning` is not split."""
    groups: dict[tuple[str | None, int | None], list[StudyRun]] = defaultdict(list)
    for run in runs:
        if run.intervals and not run.excluded:
            workload = None if WORKLOAD in spanning else run.workload
            groups[workload, None if CONCURRENCY in spanning else run.concurrency].append(run)
    most = MAX_RUNS if {WORKLOAD, CONCURRENCY} & set(spanning) else PRESET_RUNS
    return [
        Preset(*key, _in_turns(groups[key], most), len({run.side for run in groups[key]}))
        for key in sorted(groups, key=lambda key: (natural_key(key[0]), key[1] or 0))
    ]


def _in_turns(runs: Sequence[StudyRun], most: int) -> tuple[int, ...]:
    """Returns the ids of at most that many runs. Every cell gets a run before any gets a second."""
    cells = defaultdict(list)
    for run in sorted(runs, key=lambda run: (not run.complete, run.pk)):
        cells[run.side, run.workload, run.concurrency].append(run.pk)
    ids = [run_id for turn in zip_longest(*cells.values()) for run_id in turn if run_id]
    return tuple(sorted(ids[:most]))


def default_run_ids(runs: Sequence[StudyRun], spanning: Collection[str] = ()) -> list[int]:
    """Returns the runs to overlay at first.

    They are all of a small experiment, or else the preset with most variants, then stalls, then concurrency.
    """
    timed = [run.pk for run in runs if run.intervals and not run.excluded]
    if len(timed) <= READABLE_RUNS:
        return timed
    stalled = {run.pk for run in runs if severity_of(run.stability) == "serious"}

    def interest(preset: Preset) -> tuple[int, bool, int]:
        return preset.variants, not stalled.isdisjoint(preset.run_ids), preset.concurrency or 0

    return list(max(presets(runs, spanning), key=interest).run_ids)
