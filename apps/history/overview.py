"""An experiment's history. The page and the API both show what `history_of` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from apps.comparisons.study.measures import available_measures
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.queries import FilterSerializer
from apps.formats.disclosure.audience import Audience
from apps.history.models import ChangePoint
from apps.history.scanning import catch_up
from apps.history.series import Series, lines_of, series_of
from apps.runs.models import Experiment

RUNS_ASKED_FOR_MEASURES = 200


class HistoryQuerySerializer(FilterSerializer):
    line = serializers.CharField(
        required=False, help_text="One of the reply's `lines`. Default: the longest."
    )
    measure = serializers.CharField(required=False, help_text="Default: throughput and tail latency.")


@dataclass(frozen=True)
class ExperimentHistory:
    line: str | None
    lines: list[str]
    measures: list[str]
    series: list[Series]


def history_of(experiment: Experiment, query: Mapping[str, Any], audience: Audience) -> ExperimentHistory:
    lines = lines_of(Study(experiment, query, audience))
    line = query.get("line") or next(iter(lines), None)
    if line is None:
        return ExperimentHistory(None, [], [], [])
    if line not in lines:
        raise Unanswerable(
            "line", f"“{line}” has no history. Those with one: {'; '.join(list(lines)[:10]) or 'none'}."
        )
    recent = lines[line][-RUNS_ASKED_FOR_MEASURES:]
    measures = available_measures(recent)
    if query.get("measure") not in (None, *measures):
        raise Unanswerable("measure", f"No recent run has it. They have: {', '.join(measures)}.")
    return ExperimentHistory(line, list(lines), measures, series_of(lines[line], query.get("measure")))


def change_points_of(experiment: Experiment, line: str | None) -> QuerySet[ChangePoint]:
    """Returns a line's change points, the latest first. Scans first if the runs have changed."""
    catch_up(Experiment.objects.filter(pk=experiment.pk), budget_s=0)
    return experiment.change_points.filter(line=line).order_by("-at")
