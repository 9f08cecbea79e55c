"""From a view to its figure."""

from collections import defaultdict
from collections.abc import Iterable

from apps.comparisons.comparability import listed, origins_of, pooled_runs, unlike_repeats, unlike_runs
from apps.comparisons.figures.crowding import choose_y_axes, spanning_panels
from apps.comparisons.figures.distribution import draw_distribution
from apps.comparisons.figures.model import MAX_PANELS, Figure, NothingToDrawError
from apps.comparisons.figures.results import draw_results
from apps.comparisons.figures.timeline import draw_timeline
from apps.comparisons.figures.tradeoff import draw_tradeoff
from apps.comparisons.figures.view import View
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.runs.origins import pooling_sentence

DRAWERS = {"tradeoff": draw_tradeoff, "distribution": draw_distribution, "time": draw_timeline}


def draw(study: Study, view: View) -> Figure:
    figure = Figure(view.chart)
    try:
        if view.runs is None or view.chart != "time":
            _check_runs(study)
        if view.chart != "time":
            figure.warnings += [*pooling_sentence(origins_of(study.current)), *unlike_runs(study.current)]
            figure.warnings += filter(None, [study.paired_elsewhere])
            figure.warnings += unlike_repeats(study, pooled_runs(study.selection.runs))
        DRAWERS.get(view.chart, draw_results)(study, view, figure)
    except NothingToDrawError as reason:
        figure.empty, figure.panels, figure.legend, figure.tables = str(reason), [], [], []
    if len(figure.panels) > MAX_PANELS:
        figure.warnings.append(
            f"Only the first {MAX_PANELS} of {len(figure.panels):,} charts are drawn. "
            "Filter the runs to see the rest."
        )
        del figure.panels[MAX_PANELS:]
    if view.hide is not None:
        figure.hidden = [key.name for key in figure.legend if key.name in view.hide]
    elif figure.legend[1:]:
        # Drawn beside their originals, copies would pass for results.
        hidden = {*figure.hidden, *(study.copied.keys() - study.sides if study.copied else ())}
        figure.hidden = [key.name for key in figure.legend if key.name in hidden]
    figure.first_panels = spanning_panels(study, figure.panels)
    figure.caption = list(dict.fromkeys(figure.caption))
    choose_y_axes(figure, view.y_axes)
    figure.remarks += _left_out_sentences(figure.left_out)
    return figure


def _check_runs(study: Study) -> None:
    if not study.all_runs:
        raise NothingToDrawError("The experiment has no runs yet.")
    if not study.runs:
        raise NothingToDrawError("No run passes the filter.")
    if not study.counted:
        raise NothingToDrawError("Every run is excluded. Include one again in the table of runs.")


def _left_out_sentences(left_out: Iterable[LeftOut]) -> list[str]:
    """Returns a sentence for each reason for which runs were left out."""
    reasons = defaultdict(list)
    for entry in left_out:
        reasons[entry.reason].append(str(entry.run_id))
    return [
        f"Left out: run{'s' * bool(ids[1:])} {listed(ids)} ({reason})." for reason, ids in reasons.items()
    ]
