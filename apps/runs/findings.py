"""Analyses stored runs again, after the user's adjustments or the method have changed."""

import time
from typing import Any, cast

from django.db.models import QuerySet

from apps.analysis.analyse import ANALYSIS_VERSION, analyse
from apps.analysis.model import Adjustments, Review, Trace
from apps.analysis.report import PLAIN_FIELDS, analysis_fields
from apps.formats.model import ParsedRun, Series
from apps.runs.experiments import refresh_totals
from apps.runs.models import Run
from apps.runs.storage.series import load_series

OUT_OF_DATE = 0


def analysed(trace: Trace, adjustments: Adjustments) -> dict[str, Any]:
    """The values of a run's analysis columns."""
    analysis = analyse(trace, adjustments)
    stalled = any(finding.kind == "stall" and not finding.dismissed for finding in analysis.findings)
    return {**analysis_fields(analysis), "stalled": stalled}


def trace_of(run: Run, series: Series | None) -> Trace:
    fields = {name: getattr(run, name) for name in PLAIN_FIELDS}
    # The end of a sysbench run is found by its thread count, which relabelling does not change.
    fields["concurrency"] = run.as_read["concurrency"]
    return Trace.of(ParsedRun(**fields, options=run.options, series=series))


def reanalyse(run: Run) -> None:
    adjustments = Adjustments(
        sensitivity=cast(Any, run.experiment.sensitivity),
        steady_start_s=run.steady_start_s,
        steady_end_s=run.steady_end_s,
        reviews=tuple(Review(**review) for review in run.reviews),
    )
    fields = analysed(trace_of(run, load_series([run.pk]).get(run.pk)), adjustments)
    # If the inputs changed meanwhile, the run is marked out of date and gets another turn.
    Run.objects.filter(pk=run.pk, revision=run.revision).update(**fields)


def out_of_date_runs() -> QuerySet[Run]:
    return Run.objects.filter(analysis_version__lt=ANALYSIS_VERSION)


def catch_up(runs: QuerySet[Run], budget_s: float) -> bool:
    """Analyse those of `runs` that are out of date, for about `budget_s`. True if none is left."""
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
