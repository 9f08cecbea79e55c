"""Finds the runs that were read from the same output at two moments, while it was still being written."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from apps.formats.model import Column, ParsedRun, Series
from apps.runs.importing.known import IDS_PER_QUERY, KnownRun, load_known, parts_of, path_keys
from apps.runs.models import Run
from apps.runs.storage.series import load_series
from apps.runs.storage.transactions import batches

# The start is worked out from the lines' timestamps, and more lines can move it a little.
SAME_START_S = 2
OTHER_START_S = 60

FACTS = ("paths", "position", "complete", "error", "intervals", "throughput", "clients")
SERIES_IN_TABLE = Q(tool="table", intervals__gt=1)
MAY_GROW = Q(error=None) & (SERIES_IN_TABLE | ~Q(tool="table") & (Q(complete=False) | Q(intervals=0)))
MAY_HAVE_GROWN = SERIES_IN_TABLE | ~Q(tool="table")


@dataclass(eq=False)
class RunOutput:
    """What was read of a run, stored or not."""

    run: KnownRun
    paths: Sequence[str]
    position: int
    complete: bool
    error: str | None
    intervals: int
    throughput: float | None
    clients: Sequence[object]
    parsed: ParsedRun | None = None

    @classmethod
    def of(cls, run: KnownRun, parsed: ParsedRun) -> "RunOutput":
        return cls(
            run,
            parsed.paths,
            parsed.position,
            parsed.complete,
            parsed.error,
            parsed.intervals,
            parsed.throughput,
            parsed.clients,
            parsed,
        )

    @property
    def is_cut(self) -> bool:
        """Whether more of it may exist. A series in a table has no mark at its end."""
        is_open = self.intervals > 1 if self.run.tool == "table" else not (self.complete and self.intervals)
        return self.error is None and is_open

    @property
    def started_at(self) -> datetime | None:
        return self.run.as_read.started_at

    @cached_property
    def series(self) -> Series:
        return self._load(None) if self.parsed is None else self.parsed.series or {}

    @cached_property
    def client_rates(self) -> list[Column]:
        """Each client's throughput. A run that is not merged is its own only client."""
        if not self.clients:
            return [self.series["throughput"]] if self.intervals else []
        if self.parsed:
            return [client.series["throughput"] for client in self.parsed.clients]
        return [self._load(number)["throughput"] for number in range(len(self.clients))]

    def _load(self, client: int | None) -> Series:
        pk, gone = self.run.run_id or 0, {"t_s": np.empty(0), "throughput": np.empty(0)}
        return load_series([pk], ["t_s", "throughput"], client).get(pk, gone)


def find_continued(
    new: Sequence[RunOutput], slug: str, taken: Collection[int | None], live_path: str | None
) -> dict[RunOutput, list[KnownRun]]:
    """Returns, for each new output, the stored unfinished runs that it continues.

    That is one run, unless its files disagreed and were read as several. `live_path` is the file of a live
    run, whose name no other run has.
    """
    parts = _namesakes(_uploaded_to(slug).filter(MAY_GROW), _paths(new), taken)
    continued, used = defaultdict(list), set()
    for whole, own in _pairs(new, parts, lambda whole, part: _is_part(part, whole, live_path)).items():
        files: set[str] = set()
        for part in own:
            if part not in used and files.isdisjoint(names := _names(part.paths)):
                continued[whole].append(part.run)
                used.add(part)
                files |= names
    return continued


def find_wholes(
    new: Sequence[RunOutput], slug: str, taken: Collection[int | None]
) -> dict[RunOutput, KnownRun]:
    """Returns, for each unfinished new output, the stored run that it is an earlier part of."""
    parts = [output for output in new if output.is_cut]
    wholes = _namesakes(_uploaded_to(slug).filter(MAY_HAVE_GROWN), _paths(parts), taken)
    pairs = _pairs(parts, wholes, lambda part, whole: _is_distinctive(part) and _is_part(part, whole))
    return {part: own[0].run for part, own in pairs.items()}


def overlapping(runs: QuerySet[Run], others: QuerySet[Run]) -> set[int]:
    """Returns the ids of the `runs` that are an earlier or a later reading of one of the `others`."""
    found = set()
    for mine, theirs, is_pair in (
        (MAY_GROW, MAY_HAVE_GROWN, _is_part),
        (MAY_HAVE_GROWN, MAY_GROW, lambda whole, part: _is_part(part, whole)),
    ):
        paths = [path for own in others.filter(theirs).values_list("paths", flat=True) for path in own]
        outputs = _namesakes(runs.filter(mine), paths)
        pairs = _pairs(outputs, _namesakes(others.filter(theirs), _paths(outputs)), is_pair)
        found |= {output.run.run_id or 0 for output in pairs}
    return found


def _uploaded_to(slug: str) -> QuerySet[Run]:
    """Returns the experiment's runs, and those that have been moved out of it."""
    runs: QuerySet[Run] = Run.objects.alias(first_slug=Cast(KT("as_read__experiment"), TextField()))
    return runs.filter(Q(experiment__slug=slug) | Q(first_slug=slug))


def _paths(outputs: Iterable[RunOutput]) -> list[str]:
    return [path for output in outputs for path in output.paths]


def _names(paths: Iterable[str]) -> set[str]:
    return {parts_of(path)[-1] for path in paths}


def _namesakes(
    runs: QuerySet[Run], paths: Iterable[str], taken: Collection[int | None] = ()
) -> list[RunOutput]:
    """Returns the runs that have a file of the same name as one of the paths, oldest first."""
    if not (names := _names(paths)):
        return []
    ids = [pk for pk, own in runs.values_list("id", "paths") if pk not in taken and names & _names(own)]
    facts: dict[int | None, Mapping[str, Any]] = {
        row["id"]: {name: value for name, value in row.items() if name in FACTS}
        for some in batches(ids, IDS_PER_QUERY)
        for row in Run.stored.filter(pk__in=some).values("id", *FACTS)
    }
    return [RunOutput(run, **facts[run.run_id]) for run in load_known("id", facts, Run.stored)]


def _pairs(
    outputs: Sequence[RunOutput], others: Sequence[RunOutput], is_pair: Callable[[RunOutput, RunOutput], bool]
) -> dict[RunOutput, list[RunOutput]]:
    """Returns, for each output, the others whose path ends like its own and that pass `is_pair`."""

    def keys(output: RunOutput, stored: bool) -> set[Hashable]:
        position = output.run.tool, output.position
        return {(position, key) for path in output.paths for key in path_keys(path, stored=stored)}

    by_path, pairs = defaultdict(list), {}
    for index, other in enumerate(others):
        for key in keys(other, stored=True):
            by_path[key].append(index)
    for output in outputs if others else ():
        near = sorted({at for key in keys(output, stored=False) for at in by_path.get(key, ())})
        if own := [others[at] for at in near if is_pair(output, others[at])]:
            pairs[output] = own
    return pairs


def _is_part(part: RunOutput, whole: RunOutput, live_path: str | None = None) -> bool:
    return _may_be_one(part, whole) and _has_evidence(part, whole, live_path)


def _may_be_one(part: RunOutput, whole: RunOutput) -> bool:
    """Whether the names, batch and concurrency allow the two to be the same run."""
    old, new = part.run.as_read, whole.run.as_read
    has_same_fields = part.run.naming == whole.run.naming
    # What the missing part would have told may have been unknown, and a parallel client may have been silent.
    may_gain_clients = has_same_fields and part.intervals and len(whole.paths) > 1
    gains_clients = may_gain_clients and (old.concurrency or 0) < (new.concurrency or 0)
    if old.batch not in (None, new.batch):
        return False
    if old.concurrency not in (None, new.concurrency) and not gains_clients:
        return False
    is_named_alike = has_same_fields or part.run.path != whole.run.path or old.variant == new.variant
    is_same_file = has_same_fields or part.run.path in whole.paths
    return is_named_alike and is_same_file and old.labels == new.labels


def _has_evidence(part: RunOutput, whole: RunOutput, live_path: str | None) -> bool:
    """Whether the intervals or the start time show that `part` is the beginning of `whole`.

    An equal header is no evidence: the next night's run prints the same, down to a fixed seed.
    """
    if part.complete and not part.intervals and not part.clients:
        return part.throughput == whole.throughput and len(whole.paths) > len(part.paths)
    start, other_start = part.started_at, whole.started_at
    apart_s = abs((other_start - start).total_seconds()) if start and other_start else None
    if part.intervals > whole.intervals or (apart_s is not None and apart_s > OTHER_START_S):
        return False
    is_same_start = part.run.path == live_path or (apart_s is not None and apart_s <= SAME_START_S)
    if whole.clients and (part.clients or part.run.naming == whole.run.naming):
        # Each client's file is cut at a point of its own, so their sum is no prefix of the later sum.
        rates, later = part.client_rates, whole.client_rates
    else:
        rates, later = ([one.series["throughput"]] if one.intervals else [] for one in (part, whole))
    if all(any(_is_prefix(one, other) for other in later) for one in rates):
        return is_same_start or any((_settled(one) > 0).any() for one in rates)
    return is_same_start and _is_partial_sum(part, whole)


def _settled(rates: Column) -> Column:
    """Returns the rates without the last of several, which may have been summed before all its lines came."""
    return rates[:-1] if len(rates) > 3 else rates


def _is_prefix(rates: Column, later: Column) -> bool:
    shared = _settled(rates) if len(later) > len(rates) else rates
    return np.array_equal(shared, later[: len(shared)], equal_nan=True)


def _is_partial_sum(part: RunOutput, whole: RunOutput) -> bool:
    """Whether `part` fits as an early sum of `whole`, for logs of transactions or of several threads."""
    if part.run.tool == "table" or part.clients or not part.intervals:
        return False
    start = part.started_at
    is_given = any("started_at" in json.loads(one.run.naming or "{}") for one in (part, whole))
    if start and start.microsecond and start == whole.started_at and not is_given:
        return _work(part.series) <= _work(whole.series) + 0.5  # rates are rounded
    rates = part.series["throughput"][:-1]
    later = whole.series["throughput"][: len(rates)]
    if len(whole.paths) < 2 or len(rates) != len(later):
        return False
    return bool((rates[rates > 0][:1] == later[rates > 0][:1]).any() and not (rates > later).any())


def _work(series: Series) -> float:
    return float(np.nansum(series["throughput"] * np.diff(series["t_s"], prepend=0.0)))


def _is_distinctive(part: RunOutput) -> bool:
    """Whether the output is distinctive enough to be dropped as a part of a stored run.

    A few round rates may be those of another run at a fixed rate, which crashed and must be kept.
    """
    rates = np.unique(np.concatenate([np.empty(0), *part.client_rates]))
    rates = rates[rates > 0]
    is_summary = part.complete and not part.intervals
    return bool(is_summary or part.started_at or len(rates) > 2 or (rates % 1).any())
