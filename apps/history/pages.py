"""An experiment's history page."""

from dataclasses import asdict
from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.analysis import quantities
from apps.analysis.verdicts.change_points import MIN_AFTER, MIN_BEFORE
from apps.comparisons.study.measures import title_of
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.steps import line_title, shortened
from apps.history.models import ChangePoint
from apps.history.overview import ExperimentHistory, HistoryQuerySerializer, change_points_of, history_of
from apps.history.wording import unconfirmed_sentence
from apps.runs.models import Experiment


@requires(Role.VIEWER)
def history(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, slug=slug)
    form = HistoryQuerySerializer(data=request.GET)
    if not form.is_valid():
        raise BadRequest(f"The address has a wrong value for {' and '.join(form.errors)}.")
    refusal, audience = "", actor_of(request).audience
    try:
        shown = history_of(experiment, form.validated_data, audience)
    except Unanswerable as error:
        shown, refusal = history_of(experiment, {}, audience), str(error)
    points = list(change_points_of(experiment, shown.line))
    drop = unconfirmed_sentence(str(shown.line), shown.series)
    firsts = {point.step: point.at for series in shown.series for point in series.points}
    steps = [(step, shortened(step)) for step in sorted(firsts, key=firsts.__getitem__, reverse=True)]
    context = {
        "experiment": experiment,
        "history": shown,
        "lines": [(line, line_title(line)) for line in shown.lines],
        "refusal": refusal,
        "query": {"label": {}, **form.validated_data},
        "lead": _lead(shown, points, bool(drop)),
        "drop": drop,
        "steps": steps,
        "step_word": _step_word(shown),
        "by_time": request.GET.get("x") == "time",
        "measures": [(name, title_of(name).replace("_", " ")) for name in shown.measures],
        "change_points": [
            (point, shortened(point.step), shortened(point.previous_step), _verdict_link(point))
            for point in points
        ],
        "charts": {
            "series": [asdict(series) for series in shown.series],
            "dismissed": [point.cells for point in points if point.state == ChangePoint.State.DISMISSED],
        },
        "rules": experiment.expiry_rules.order_by("id"),
    }
    return render(request, "history/history.html", context)


def _step_word(shown: ExperimentHistory) -> str:
    """Returns the page's word for a step: "commit", or "result" if some steps are batches or days."""
    return "commit" if all(point.commit for series in shown.series for point in series.points) else "result"


def _lead(shown: ExperimentHistory, points: list[ChangePoint], has_drop: bool) -> str:
    steps = {point.step for series in shown.series for point in series.points}
    span = quantities.counted(len(steps), _step_word(shown))
    name = line_title(str(shown.line))
    undismissed = [point for point in points if point.state != ChangePoint.State.DISMISSED]
    if undismissed:
        last = undismissed[0]
        times = "once" if len(undismissed) == 1 else f"{quantities.times(len(undismissed))}, most recently"
        return f"Over {span}, {name} changed {times} at {shortened(last.step)}. {last.summary}"
    if len(steps) < MIN_BEFORE + MIN_AFTER:
        return f"{name} has {span} so far. Finding a change takes {MIN_BEFORE + MIN_AFTER} or more."
    apart = ", apart from those dismissed" if points else ""
    if has_drop:
        before = quantities.counted(len(steps) - 1, _step_word(shown))
        return f"Before that, {name} held its level over {before}{apart}."
    return f"No lasting change shows in {span} of {name}{apart}."


def _verdict_link(point: ChangePoint) -> str:
    sides = {"baseline": point.line, "baseline_commit": point.previous_step}
    sides |= {"contender": point.line, "contender_commit": point.step}
    return f"{point.experiment.get_absolute_url()}?{urlencode(sides)}"
