"""Runs on one time axis."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from apps.formats.ordering import natural_key
from apps.runs.models import Run
from apps.runs.storage.series import columns_in_range, load_series

MOST_RUNS = 50
READABLE_RUNS = 8


@dataclass(frozen=True)
class Preset:
    """A choice of runs that one click overlays."""

    workload: str | None
    concurrency: int | None
    run_ids: tuple[int, ...]
    variants: int


def overlay(runs: Sequence[Run], query: Mapping[str, Any]) -> list[dict[str, Any]]:
    series = load_series([run.pk for run in runs], ["t_s", "throughput"])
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
            "stalls": [
                {"start_s": finding["start_s"], "end_s": finding["end_s"]}
                for finding in run.findings
                if finding["kind"] == "stall" and not finding["dismissed"]
            ],
            "series": columns_in_range(series.get(run.pk), query),
        }
        for run in runs
    ]


def presets(runs: Sequence[Run]) -> list[Preset]:
    """One for each workload and concurrency, with as many repeats of each variant as stay readable."""
    groups: dict[tuple[str | None, int | None], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: (not run.complete, not run.stalled, run.pk)):
        if run.intervals:
            groups[run.workload, run.concurrency][run.variant].append(run.pk)
    found = []
    for key in sorted(groups, key=lambda key: (natural_key(key[0]), key[1] or 0)):
        variants = len(groups[key])
        rounds = list(zip_longest(*groups[key].values()))[: max(1, READABLE_RUNS // variants)]
        ids = [run_id for turn in rounds for run_id in turn if run_id][:MOST_RUNS]
        found.append(Preset(*key, tuple(sorted(ids)), variants))
    return found


def default_run_ids(runs: Sequence[Run]) -> list[int]:
    """All of a small experiment; otherwise the highest concurrency among those with most variants."""
    timed = [run.pk for run in runs if run.intervals]
    if len(timed) <= READABLE_RUNS:
        return timed
    return list(max(presets(runs), key=lambda preset: (preset.variants, preset.concurrency or 0)).run_ids)
