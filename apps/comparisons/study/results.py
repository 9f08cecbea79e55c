"""Loads runs as light records. Model instances would take longer to load than to compare."""

import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import wraps
from typing import Any, TypeVar

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.urls import reverse

from apps.comparisons.grouping import Key
from apps.comparisons.study.operations import by_name
from apps.formats.disclosure.screen import Screen
from apps.runs.models import Experiment, Run, concurrency_text

Value = TypeVar("Value")

COMMIT = "commit"
PLAIN = (
    *("pk", "experiment_id", "upload_id", "identity", "created_at", "started_at", "name", "variant"),
    *("origin", "workload", "concurrency", "batch", "excluded", "tool", "tool_version", "command_line"),
    *("target_rate", "complete", "error", "duration_s", "intervals", "series_start_s", "throughput"),
    *("throughput_unit", "steady_throughput", "main_measure", "judged", "analysis_version"),
)
NESTED = (
    *("labels", "options", "hosts", "configuration_paths", "warnings", "latency_ms", "measures"),
    *("steady", "stability", "operations"),
)
SCREENED = (
    *("tool", "tool_version", "command_line", "workload", "origin", "error"),
    *("labels", "options", "hosts", "warnings", "operations"),
)


@dataclass(slots=True, eq=False)
class StudyRun:
    """A run as comparisons see it. It starts with the fields of Run, in the order of PLAIN and NESTED."""

    pk: int
    experiment_id: int
    upload_id: int
    identity: str
    created_at: datetime
    started_at: datetime | None
    name: str
    variant: str
    origin: str | None
    workload: str | None
    concurrency: int | None
    batch: str | None
    excluded: str | None
    tool: str
    tool_version: str | None
    command_line: str | None
    target_rate: float | None
    complete: bool
    error: str | None
    duration_s: float | None
    intervals: int
    series_start_s: float
    throughput: float | None
    throughput_unit: str | None
    steady_throughput: float | None
    main_measure: str | None
    judged: bool
    analysis_version: int
    labels: dict[str, str]
    options: dict[str, str]
    hosts: list[str]
    configuration_paths: list[str]
    warnings: list[str]
    latency_ms: dict[str, float]
    measures: dict[str, Any]
    steady: Any
    stability: Any
    operations: Any  # by a name that no other of them has

    experiment: str = field(init=False)  # its slug
    colour: int = field(init=False)
    # When it started, or else when it was uploaded.
    at: datetime = field(init=False)
    commit: str | None = field(init=False)
    # Its place in a history: its commit; failing that its batch, and failing that its day.
    step: str = field(init=False)
    # The name under which it is drawn: its variant, unless the sides are commits or labels.
    side: str = field(init=False)
    # Its batch, or else its commit. Such runs share a batch effect, so together they count once in a mean.
    occasion: str | None = field(init=False)
    # A cache of values derived from the fields above. A page asks for each many times.
    memo: dict[object, Any] = field(init=False, default_factory=dict)
    # The same for values that follow from `_conditions`, shared by the runs that have the same.
    shared_memo: dict[object, Any] = field(init=False)

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def concurrency_text(self) -> str:
        return concurrency_text(self.concurrency, self.tool)


def _conditions(run: StudyRun) -> Hashable:
    stated = tuple(run.labels.items()), tuple(run.options.items()), tuple(run.hosts), run.tool_version
    return run.workload, run.tool, run.throughput_unit, run.concurrency, run.target_rate, run.complete, stated


def one_per_conditions(runs: Iterable[StudyRun]) -> Iterable[StudyRun]:
    """Returns one run for each set of conditions, to stand for its repeats."""
    return {id(run.shared_memo): run for run in runs}.values()


def grouped_by_conditions(
    runs: Iterable[StudyRun], key: Callable[[StudyRun], Key]
) -> dict[Key, list[StudyRun]]:
    """Like `grouped`, for a key that reads only what `_conditions` does. It asks once for all repeats."""
    groups: dict[Key, list[StudyRun]] = {}
    known: dict[int, list[StudyRun]] = {}
    for run in runs:
        if (group := known.get(id(run.shared_memo))) is None:
            group = known[id(run.shared_memo)] = groups.setdefault(key(run), [])
        group.append(run)
    return groups


def once_per_conditions(compute: Callable[[StudyRun], Value]) -> Callable[[StudyRun], Value]:
    """Caches a function that reads only what `_conditions` does. Callers must not change its result."""

    @wraps(compute)
    def kept(run: StudyRun) -> Value:
        try:
            value: Value = run.shared_memo[compute]
        except KeyError:
            value = run.shared_memo[compute] = compute(run)
        return value

    return kept


def load_results(runs: QuerySet[Run], screen: Screen, *experiments: Experiment) -> list[StudyRun]:
    """Loads the runs in order of id, with only what `screen` lets through. `experiments` are theirs."""
    by_id = {experiment.pk: experiment for experiment in experiments}
    rows = runs.order_by("id").values_list(*PLAIN, *(Cast(name, TextField()) for name in NESTED))
    results = [StudyRun(*row[: len(PLAIN)], *map(_parsed, row[len(PLAIN) :])) for row in rows]
    memos: dict[Hashable, dict[object, Any]] = {}
    for run in results:
        if not screen.shows_all:
            for name, value in screen.run_fields({name: getattr(run, name) for name in SCREENED}).items():
                setattr(run, name, value)
        run.operations = by_name(run.operations)
        experiment = by_id[run.experiment_id]
        run.experiment, run.colour = experiment.slug, experiment.colours.get(run.variant, 0)
        run.at, run.commit = run.started_at or run.created_at, run.labels.get(COMMIT) or None
        run.step = run.commit or run.batch or run.at.astimezone(UTC).date().isoformat()
        run.side, run.occasion = run.variant, run.batch or run.commit
        run.shared_memo = memos.setdefault(_conditions(run), {})
    return results


def in_order_of_time(runs: list[StudyRun]) -> list[StudyRun]:
    return sorted(runs, key=lambda run: (run.at, run.pk))


def _parsed(text: str | None) -> Any:
    try:
        return text and orjson.loads(text)
    except orjson.JSONDecodeError:  # it refuses half a surrogate pair, which the standard reader lets through
        return json.loads(str(text))
