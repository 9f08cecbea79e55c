"""Explains any span of a stored run."""

from typing import Any

from rest_framework.exceptions import ValidationError

from apps.analysis.model import Finding
from apps.analysis.quantities import moment
from apps.recordings.report import cause_fields
from apps.recordings.span_causes import span_explanation, throughput_sentence
from apps.runs.models import Run
from apps.runs.reanalysis import context_of
from apps.runs.run_telemetry.viewing import placed_recordings

FINDING_FIELDS = Finding.__dataclass_fields__.keys()


def span_causes(run: Run, start_s: float, end_s: float) -> dict[str, Any]:
    """Returns the span, cut to the run, with `causes` and `explanation` as a finding has them."""
    if not run.intervals or run.series_end_s is None:
        raise ValidationError({"start_s": "This run has no intervals, so a span of it cannot be explained."})
    span = max(start_s, run.series_start_s), min(end_s, run.series_end_s)
    if span[0] >= span[1]:
        extent = f"{moment(run.series_start_s)} to {moment(run.series_end_s)}"
        raise ValidationError({"start_s": f"The span lies outside the run, which goes from {extent}."})
    trace = context_of(run).trace
    findings = [Finding(**{name: one[name] for name in one.keys() & FINDING_FIELDS}) for one in run.findings]
    placed = [one for one in placed_recordings(run) if one.has_readings]
    return {
        "start_s": span[0],
        "end_s": span[1],
        "summary": throughput_sentence(trace, findings, span),
        **cause_fields(span_explanation(trace, findings, placed, span)),
    }
