"""What a verdict reads of a run. Model instances would take longer to load than the verdict to reach."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, cast

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast, Coalesce

from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.runs.models import Experiment, Run

COMMIT = "commit"
PLAIN = (
    *("pk", "variant", "workload", "concurrency", "batch", "excluded", "tool", "target_rate", "complete"),
    *("error", "duration_s", "intervals", "series_start_s", "throughput", "throughput_unit"),
    *("steady_throughput", "main_measure", "command_line", "identity", "upload_id"),
)
TEXTS = ("tool", "command_line", "workload", "error", "labels", "options")
NESTED = ("labels", "options", "latency_ms", "measures", "steady", "stability")


@dataclass(slots=True, eq=False)
class Result:
    """After `at`, the fields of Run, in the order of PLAIN and NESTED."""

    # When it started, or else when it was uploaded.
    at: datetime
    pk: int
    variant: str
    workload: str | None
    concurrency: int | None
    batch: str | None
    excluded: str | None
    tool: str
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
    command_line: str | None
    identity: str
    upload_id: int
    labels: dict[str, str]
    options: dict[str, str]
    latency_ms: dict[str, float]
    measures: dict[str, Any]
    steady: Any
    stability: Any
    commit: str | None = field(init=False)
    # Its place in a history: its commit; failing that its batch, and failing that its day.
    step: str = field(init=False)

    def __post_init__(self) -> None:
        self.commit = self.labels.get(COMMIT) or None
        self.step = self.commit or self.batch or self.at.astimezone(UTC).date().isoformat()

    @property
    def as_run(self) -> Run:
        """For the functions of apps.comparisons that read only these fields."""
        return cast(Run, self)


def results_of(runs: Iterable[Run]) -> list[Result]:
    """In order of time."""
    read = attrgetter(*PLAIN, *NESTED)
    return _in_order(Result(run.started_at or run.created_at, *read(run)) for run in runs)


def load_results(
    experiment: Experiment,
    audience: Audience,
    workload: str | None = None,
    labels: Mapping[str, str] | None = None,
) -> list[Result]:
    """In order of time. They are screened before they are filtered, as in `cells.runs_of`."""
    screen = Screen(audience, lettered=True)
    runs = Run.objects.filter(experiment=experiment).order_by("id")
    if workload and screen.shows_all:
        runs = runs.filter(workload=workload)
    rows = runs.values_list(
        Coalesce("started_at", "created_at"), *PLAIN, *(Cast(name, TextField()) for name in NESTED)
    )
    plain = 1 + len(PLAIN)
    results = (Result(*row[:plain], *map(_parsed, row[plain:])) for row in rows)
    return _in_order(
        result
        for result in (results if screen.shows_all else (_screened(one, screen) for one in results))
        if (not workload or result.workload == workload) and (labels or {}).items() <= result.labels.items()
    )


def _screened(result: Result, screen: Screen) -> Result:
    for name, value in screen.run_fields({name: getattr(result, name) for name in TEXTS}).items():
        setattr(result, name, value)
    result.__post_init__()  # its commit is a label
    return result


def _parsed(text: str | None) -> Any:
    try:
        return text and orjson.loads(text)
    except orjson.JSONDecodeError:  # it refuses half a surrogate pair, which the standard reader lets through
        return json.loads(str(text))


def _in_order(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.at, result.pk))
