"""Analyses an upload's parsed runs, and holds them as drafts until they are stored."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypedDict, cast

from apps.analysis.model import Adjustments, RunTrace
from apps.formats.model import ParsedRun
from apps.formats.series.column_codec import RunBlobs
from apps.formats.tools import facts_of
from apps.recordings.assignment import TelemetryAssignment
from apps.recordings.report import ExplainedRun
from apps.recordings.run_context import RunContext
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.placements import RunPlacement
from apps.runs.importing.slots import ImportJob
from apps.runs.models import Experiment
from apps.runs.reanalysis import analysed
from apps.runs.run_telemetry.copying import await_last_samples, copy_span, has_span, next_copy_at
from apps.runs.run_telemetry.kept import PackedRecording, pack
from apps.runs.storage.series import pack_series


class UploadEntry(TypedDict):
    """An item of `Upload.entries`."""

    path: str
    position: int
    tool: str
    digest: str
    run_id: int | None


@dataclass(frozen=True, slots=True)
class RunDraft:
    """A run that has been read and analysed, but not stored."""

    parsed: ParsedRun
    as_read: RunPlacement
    placement: RunPlacement  # where it is stored: as read, unless it follows its neighbours' edits
    origin: str | None  # with the archive's name
    digest: str
    explained: ExplainedRun
    series: dict[int | None, RunBlobs]
    copies: list[tuple[int, PackedRecording]]  # of stored telemetry, by source
    telemetry_paths: list[str]
    telemetry_due_at: datetime | None

    @property
    def path(self) -> str:
        return self.parsed.paths[0]

    @property
    def may_coincide(self) -> bool:
        """Whether another run could have the same results by chance, as rows and failed attempts do."""
        run = self.parsed
        if run.tool == "table":
            return not (run.intervals > 1 and run.throughput)
        return not (run.throughput or run.measures)

    def renamed(self, variant: str, origin: str | None) -> "RunDraft":
        return replace(self.edited(variant), as_read=replace(self.as_read, variant=variant), origin=origin)

    def edited(self, variant: str) -> "RunDraft":
        """Returns the draft as if a user had renamed its variant: `as_read` keeps the name that was read."""
        placement = replace(self.placement, variant=variant)
        return replace(self, parsed=replace(self.parsed, variant=variant), placement=placement)

    def entry(self, run_id: int | None) -> UploadEntry:
        run = self.parsed
        return UploadEntry(
            path=self.path, position=run.position, tool=run.tool, digest=self.digest, run_id=run_id
        )


class _Analysed(NamedTuple):
    """The parts of a draft that are costly to work out."""

    explained: ExplainedRun
    series: dict[int | None, RunBlobs]
    copies: list[tuple[int, PackedRecording]]
    telemetry_due_at: datetime | None


def draft_runs(
    runs: Sequence[ParsedRun],
    fields: Mapping[str, Any],
    telemetry: TelemetryAssignment,
    archive: str,
    job: ImportJob,
) -> list[RunDraft]:
    slug = experiment_slug(fields)
    experiment = Experiment.objects.filter(slug=slug).first() or Experiment()
    adjustments = Adjustments(sensitivity=cast(Any, str(experiment.sensitivity)))
    hosts, batch = fields.get("hosts", []), fields.get("batch")
    contexts = [RunContext(RunTrace.of(run), run.started_at, run.duration_s, hosts) for run in runs]

    def analyse(index: int) -> _Analysed:
        context = contexts[index]
        await_last_samples(context)
        due_at = next_copy_at(context)
        copies = copy_span(context, {})
        explained = analysed(context, adjustments, [*copies.values(), *telemetry.of_run(index)])
        packed = [(source, pack(copy)) for source, copy in copies.items()]
        return _Analysed(explained, pack_series(runs[index]), packed, due_at)

    if any(map(has_span, contexts)):  # their telemetry is in the database, which a pool cannot use
        analyses = list(map(analyse, job.counting("analysing", range(len(runs)), "run")))
    else:
        analyses = job.spread("analysing", analyse, range(len(runs)), "run")
    drafts = []
    for index, run in enumerate(runs):
        started_at = run.started_at and run.started_at.astimezone(UTC)
        placement = RunPlacement(
            slug,
            run.variant or "",
            run.workload,
            run.concurrency,
            run.labels,
            hosts,
            batch or run.batch,
            started_at,
        )
        drafts.append(
            RunDraft(
                parsed=run,
                as_read=placement,
                placement=placement,
                origin=None if run.origin is None else "/".join(filter(None, [archive, run.origin])),
                digest=_results_digest(run),
                telemetry_paths=telemetry.paths[index],
                **analyses[index]._asdict(),
            )
        )
    return drafts


def _results_digest(run: ParsedRun) -> str:
    """Hashes the run's results and not its bytes, so that how a file was saved or packed does not matter."""
    intervals = hashlib.sha256()
    if run.series is not None:
        for name in ("t_s", "throughput"):
            intervals.update(run.series[name].astype("<f8").tobytes())
    measures = {name: measure.value for name, measure in run.measures.items()}
    results = (
        run.tool,
        run.throughput,
        run.duration_s,
        run.complete,
        run.error,
        dict(run.latency_ms),
        measures,
        *(map(asdict, run.operations) if facts_of(run.tool).digests_operations else ()),
    )
    # Stored runs are found by this value, so its form must not change.
    return _hash(_hash(results, intervals.hexdigest()), 0)


def _hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
