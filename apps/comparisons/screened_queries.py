"""Replaces the hidden values in an uploader's query strings with the stand-ins that other readers see."""

from django.http import QueryDict

from apps.comparisons.dimensions import BUILT_IN, MEASURE, NOT_STATED, WORKLOAD
from apps.comparisons.models import SavedView
from apps.comparisons.study.study import Study
from apps.formats.disclosure.screen import HIDDEN, HOST

PAIRS = ("filter", "label", "base", "time.base")
LEGEND_NAMES = ("hide", "time.hide")
# Over time, a baseline is one of the legend's lines.
LINE = "line"


def saved_views_of(study: Study) -> list[SavedView]:
    views = list(study.experiment.saved_views.order_by("id"))
    for view in views:
        view.query = saved_query(view, study)
    return views


def saved_query(view: SavedView, study: Study) -> str:
    if study.screen.shows_all:
        return view.query
    return screened_query(QueryDict(view.query), study).urlencode(safe=",:")


def screened_query(query: QueryDict, study: Study) -> QueryDict:
    """Returns the query with stand-ins for its hidden values.

    Never use it on a reader's own query: the answer would tell whether a guess at a hidden value is right.
    """
    shown = query.copy()
    if not any(name in query for name in (*PAIRS, *LEGEND_NAMES, WORKLOAD)):
        return shown
    stated = {pair for values in study.dimensions_by_run.values() for pair in values.items()}
    stand_ins = study.screen.stand_ins
    hidden = [value for by_value in stand_ins.values() for value in by_value]

    def names_hidden(text: str) -> bool:
        return any(value in text for value in hidden)

    def value_of(key: str, value: str) -> str:
        if (key, value) in stated or value in ("", NOT_STATED):
            return value
        if key == LINE:
            return HIDDEN if names_hidden(value) else value
        if key == HOST:
            return ", ".join(stand_ins[HOST].get(name, HIDDEN) for name in value.split(", "))
        # A value that no run has any more cannot be told to be harmless.
        unknown = value if key in (*BUILT_IN, MEASURE) else HIDDEN
        return stand_ins[key.removeprefix("option.").removeprefix("label.")].get(value, unknown)

    for name, texts in query.lists():
        if name in PAIRS:
            pairs = (text.partition("=") for text in texts)
            shown.setlist(name, [key + equals + value_of(key, value) for key, equals, value in pairs])
        elif name in LEGEND_NAMES:
            shown.setlist(name, [text for text in texts if not names_hidden(text)])
        elif name == WORKLOAD:
            shown.setlist(name, [value_of(WORKLOAD, text) for text in texts])
    return shown
