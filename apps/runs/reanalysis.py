"""Analyses stored runs again, after the user's adjustments, their telemetry or the method have changed."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from apps.analysis.analyse import ANALYSIS_VERSION, analyse
from apps.analysis.causes.explain import CAUSES_VERSION
from apps.analysis.causes.headline import headline_cause
from apps.analysis.model import Adjustments, Review, RunTrace
from apps.analysis.report import PLAIN_FIELDS
from apps.formats.model import ParsedRun, Series
from apps.recordings.model import Recording
from apps.recordings.report import ExplainedRun, explain_run
from apps.recordings.run_context import RunContext
from apps.runs.experiments import refresh_totals
from apps.runs.models import Run
from apps.runs.run_telemetry import kept
from apps.runs.run_telemetry.copying import copy_span, next_copy_at, schedule_history_fetches
from apps.runs.storage.series import load_series

OUT_OF_DATE = 0


def analysed(context: RunContext, adjustments: Adjustments, recordings: Sequence[Recording]) -> ExplainedRun:
    return explain_run(context, analyse(context.trace, adjustments), recordings)


def analysis_columns(explained: ExplainedRun, measures: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the values of a run's analysis columns. `measures` are the run's own."""
    findings = explained.analysis.findings
    spans = [[one.start_s, one.end_s] for one in findings if one.kind == "stall" and not one.dismissed]
    fields = explained.fields(measures)
    headlines = (headline_cause(one) for one in fields["findings"] if one["kind"] == "stall")
    causes = Counter(one["cause"] for one in headlines if one and one["confidence"] != "low")
    profile = {
        **asdict(explained.profile),
        "stall_cause": next((name for name, count in causes.items() if 2 * count > len(spans)), None),
        "absent_costs": fields["telemetry"]["absent_costs"],
    }
    return {**fields, "stalled": bool(spans), "stall_spans": spans, "profile": profile}


def trace_of(run: Run, series: Series | None) -> RunTrace:
    fields = {name: getattr(run, name) for name in PLAIN_FIELDS}
    # The end of a run may be found by its thread count, which relabelling does not change.
    fields["concurrency"] = run.as_read["concurrency"]
    return RunTrace.of(ParsedRun(**fields, options=run.options, latency_ms=run.latency_ms, series=series))


def context_of(run: Run) -> RunContext:
    trace = trace_of(run, load_series([run.pk]).get(run.pk))
    return RunContext(trace, run.started_at, run.duration_s, run.hosts, run.clock_offsets)


def reanalyse(run: Run) -> None:
    """Analyses the run again and stores the result, after copying its telemetry if that is due."""
    context = context_of(run)
    is_due = run.telemetry_due_at is not None and run.telemetry_due_at <= timezone.now()
    if (is_due or not run.causes_version) and not _copy_telemetry(run, context):
        return
    adjustments = Adjustments(
        sensitivity=cast(Any, run.experiment.sensitivity),
        steady_start_s=run.steady_start_s,
        steady_end_s=run.steady_end_s,
        reviews=tuple(Review(**review) for review in run.reviews),
    )
    costs = run.telemetry.get("costs", ())
    measures = {name: measure for name, measure in run.measures.items() if name not in costs}
    fields = analysis_columns(analysed(context, adjustments, kept.recordings_of(run)), measures)
    # If the inputs changed meanwhile, the run is marked out of date and gets another turn.
    Run.objects.filter(pk=run.pk, revision=run.revision).update(**fields)


def _copy_telemetry(run: Run, context: RunContext) -> bool:
    """Copies the run's span from the telemetry store. Returns False if the run has changed meanwhile."""
    due_at = next_copy_at(context)
    copies = [
        (source, kept.pack(copy)) for source, copy in copy_span(context, kept.load_copies(run.pk)).items()
    ]
    with transaction.atomic():
        unchanged = Run.objects.filter(pk=run.pk, revision=run.revision)
        if not unchanged.update(
            analysis_version=OUT_OF_DATE, revision=F("revision") + 1, telemetry_due_at=due_at
        ):
            return False
        kept.save_copies(run.pk, copies)
        schedule_history_fetches(run)
    run.revision += 1
    return True


def out_of_date_runs() -> QuerySet[Run]:
    return Run.objects.filter(
        Q(analysis_version__lt=ANALYSIS_VERSION)
        | Q(causes_version__lt=CAUSES_VERSION)
        | Q(telemetry_due_at__lte=timezone.now())
    )


def reanalyse_out_of_date(runs: QuerySet[Run], budget_s: float) -> bool:
    """Analyses those of `runs` that are out of date, for about `budget_s`. Returns whether none is left."""
    deadline = time.monotonic() + budget_s
    pending = (runs & out_of_date_runs()).select_related("experiment").order_by("id")
    touched: set[int] = set()
    while (batch := list(pending.all()[:100])) and time.monotonic() < deadline:
        for run in batch:
            reanalyse(run)
            touched.add(run.experiment_id)
            if time.monotonic() > deadline:
                break
    refresh_totals(touched)
    return not batch
