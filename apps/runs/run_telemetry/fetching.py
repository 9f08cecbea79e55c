"""Fetches a run's span from a source that keeps a history of its own. It may hang, so no import does it."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from apps.analysis.quantities import duration
from apps.collectors.model import HISTORY_BUDGET_S, BadSource, ExporterHistory, PollFailed
from apps.formats.files.documents import Unreadable
from apps.recordings.model import Recording
from apps.recordings.readers.samples import SampleBuffer, recording_of
from apps.recordings.readers.stamps import Stamp
from apps.recordings.run_context import RunContext
from apps.recordings.thinning import thinned
from apps.runs.editing import REQUEST_BUDGET_S, mark_out_of_date
from apps.runs.models import HistoryFetch, KeptRecording, Run
from apps.runs.reanalysis import context_of, reanalyse_out_of_date
from apps.runs.run_telemetry import kept
from apps.runs.run_telemetry.copying import clock_of, has_span, span_ms, with_older
from apps.telemetry.addresses import Address
from apps.telemetry.models import Source

LEASE = timedelta(seconds=HISTORY_BUDGET_S + 120)
FIRST_PAUSE = timedelta(seconds=15)
MAX_ATTEMPTS = 14  # the pauses double, so these span about three days


def due_fetches() -> QuerySet[HistoryFetch]:
    due = HistoryFetch.objects.filter(due_at__lte=timezone.now(), attempts__lt=MAX_ATTEMPTS)
    return due.filter(Exists(Run.objects.filter(pk=OuterRef("run"))))


def fetch_next() -> bool:
    """Carries out one due fetch, and returns False if there was none. Safe in several workers at once."""
    fetch = due_fetches().select_related("run", "source__host").order_by("attempts", "-run").first()
    if fetch is None:
        return False
    until = timezone.now() + LEASE
    if (
        due_fetches()
        .filter(pk=fetch.pk, due_at=fetch.due_at)
        .update(due_at=until, attempts=F("attempts") + 1)
    ):
        # A fetch that is asked for again meanwhile has another time, and so gets another turn.
        _carry_out(fetch, HistoryFetch.objects.filter(pk=fetch.pk, due_at=until))
    return True


def _carry_out(fetch: HistoryFetch, held: QuerySet[HistoryFetch]) -> None:
    run = Run.objects.filter(pk=fetch.run_id)
    try:
        fresh = _recordings(fetch.run, fetch.source)
    except (PollFailed, BadSource, Unreadable) as error:
        remedy = error.remedy if isinstance(error, PollFailed) else None
        detail = f"The reply {error}." if isinstance(error, Unreadable) else str(error)
        due_at = timezone.now() + FIRST_PAUSE * 2**fetch.attempts
        held.update(due_at=due_at, error=" ".join(filter(None, [detail, remedy])))
        return
    rows = KeptRecording.objects.filter(run=fetch.run_id, source=fetch.source_id)
    merged = {one.instance: one for one in map(kept.unpack, rows)}
    for one in fresh:
        merged[one.instance] = with_older(one, merged[one.instance]) if one.instance in merged else one
    packed = [kept.pack(one) for one in merged.values()]
    with transaction.atomic():
        if fresh and run.select_for_update().exists() and held.exists():
            rows.delete()
            KeptRecording.objects.bulk_create(
                KeptRecording(run_id=fetch.run_id, source=fetch.source_id, **vars(one)) for one in packed
            )
            mark_out_of_date(run)
    reanalyse_out_of_date(run, REQUEST_BUDGET_S)
    held.delete()


def _recordings(run: Run, source: Source) -> list[Recording]:
    context = context_of(run)
    if not has_span(context) or source.host.name_among(context.hosts) not in context.hosts:
        return []
    start_ms, end_ms = span_ms(context, clock_of(source, context))
    histories = Address.unsealed(source.sealed).read_history(start_ms / 1000, end_ms / 1000)
    return [found for history in histories if (found := _recording(history, source, context)).metrics]


def _recording(history: ExporterHistory, source: Source, context: RunContext) -> Recording:
    samples = SampleBuffer()
    for t_s, metrics in history.samples:
        samples.begin(Stamp(t_s, "epoch"))
        samples.put(metrics)
    times_s = np.array([t_s for t_s, _ in history.samples], dtype=float)
    warnings = [f"Only one scrape in {duration(history.step_s)} is kept."] if history.step_s else []
    return replace(
        thinned(recording_of(source.kind, times_s, "epoch", samples.columns(), *warnings)),
        origin=source.display_url,
        clock=clock_of(source, context),
        host=source.host.name_among(context.hosts),
        instance=history.instance,
        unanswered=tuple(history.unanswered),
    )
