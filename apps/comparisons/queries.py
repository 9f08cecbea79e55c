"""What a comparison may be asked, in the API and in a page's URL alike."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict
from rest_framework import serializers

from apps.comparisons.figures.view import CHARTS, SHOWS
from apps.comparisons.overlay import MAX_RUNS
from apps.comparisons.verdicts.queries import SidesSerializer
from apps.runs.api.run_inputs import RangeSerializer
from apps.web.fields import FiniteField, validated

MAX_FILTERS = 50
MAX_MEASURES = 4
MAX_FACETS = 4


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


def _one_of(choices: Sequence[str], help_text: str = "") -> serializers.ChoiceField:
    return serializers.ChoiceField(choices, required=False, allow_blank=True, help_text=help_text)


def _several(most: int, help_text: str) -> serializers.ListField:
    child = serializers.CharField(trim_whitespace=False)
    return serializers.ListField(child=child, required=False, max_length=most, help_text=help_text)


def _pairs(texts: Sequence[str]) -> list[tuple[str, str]]:
    if wrong := [text for text in texts if not text.partition("=")[0] or "=" not in text]:
        raise serializers.ValidationError(f"Write it as dimension=value, which {wrong[0]!r} is not.")
    return [text.partition("=")[::2] for text in texts]


def _pool_field() -> serializers.ListField:
    return _several(MAX_FILTERS, "A label whose values count as repeats; repeatable.")


class RunIdsField(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        errors: dict[str, Any] = {"invalid": "Give run ids with commas between them, such as 3,4,9."}
        super().__init__(r"\A[0-9]{1,18}(,[0-9]{1,18})*\Z", error_messages=errors, **options)


def _run_ids(text: str) -> list[int]:
    ids = list(dict.fromkeys(int(part) for part in text.split(",") if part))
    if len(ids) > MAX_RUNS:
        raise serializers.ValidationError(f"At most {MAX_RUNS} runs can be overlaid.")
    return ids


class OverlayQuerySerializer(RangeSerializer):
    runs = RunIdsField(help_text=f"Up to {MAX_RUNS} ids, with commas between them.")

    def validate_runs(self, text: str) -> list[int]:
        return _run_ids(text)


class SidesQuerySerializer(SidesSerializer):
    filter = _several(MAX_FILTERS, "`dimension=value`; repeatable. Values of one dimension are alternatives.")
    baseline = _text("The variant that the others are set against.")
    contender = _text("The variant that is set against it, where there is room for one.")
    judge = _text("The measure of the verdict, by which the default contender is the best.")
    commits = _one_of(["all"], "Every run, where the default is those that the verdict compares.")

    def validate_filter(self, texts: list[str]) -> list[tuple[str, str]]:
        return _pairs(texts)


class BoxesQuerySerializer(SidesQuerySerializer):
    over = serializers.ChoiceField(
        ["runs", "intervals"], default="runs", help_text="One value a run, or the steady intervals pooled."
    )
    measure = serializers.CharField(
        required=False, help_text="Such as `latency_p95_ms`. Default: throughput."
    )
    pool = _pool_field()


class ViewQuerySerializer(SidesQuerySerializer):
    """A dimension is `variant`, `workload`, `concurrency`, `measure`, a label's key or `option.NAME`."""

    chart = _one_of(CHARTS)
    measure = _several(MAX_MEASURES, "Repeatable. `each:s` is every time in a table, one for each query.")
    x = _text("A dimension, or `none`. Over time: `time` or `rows`.")
    series = _text("A dimension, or `none`.")
    facet = _several(MAX_FACETS, "Dimensions, or `none`: a chart for each of their values.")
    pool = _pool_field()
    show = _one_of(SHOWS)
    base = _several(MAX_FACETS + 2, "`dimension=value` of the baseline; repeatable. Over time: `line=NAME`.")
    over = _one_of(["runs", "intervals"], "What a box holds.")
    x_scale = _one_of(["linear", "log", "even"])
    y_scale = _one_of(["linear", "log"])
    y_axes = _one_of(["shared", "own"], "Whether the charts of one measure have one y axis.")
    hide = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False, allow_blank=True),
        required=False,
        help_text="A name in the legend, which an export then leaves out; repeatable. Empty shows them all.",
    )
    target = FiniteField(required=False, allow_null=True, help_text="Finds the largest x that meets it.")
    limit_ms = FiniteField(required=False, allow_null=True, help_text="Finds the best throughput under it.")
    runs = RunIdsField(required=False, allow_blank=True, help_text="Over time: run ids of any experiment.")
    repeats = _one_of(["band", "each"])
    points = serializers.IntegerField(
        required=False, min_value=2, max_value=10_000, help_text="For each line."
    )
    start = FiniteField(required=False, help_text="Over time: the zoom, in seconds or rows.")
    end = FiniteField(required=False)

    def validate_base(self, texts: list[str]) -> list[tuple[str, str]]:
        return _pairs(texts)

    def validate_runs(self, text: str) -> list[int]:
        return _run_ids(text)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("start", float("-inf")) >= values.get("end", float("inf")):
            raise serializers.ValidationError({"end": "The end must come after the start."})
        return values


SHARED_WITH_TIMELINE = {name: name for name in (*SidesQuerySerializer().fields, "runs")} | {
    "from": "start",
    "to": "end",
}


def timeline_query(page: QueryDict) -> QueryDict:
    """Returns the query of a page's view over time.

    Its parameters have the prefix `time.`, and it shares the page's filters.
    """
    query = QueryDict(mutable=True)
    for name, values in page.lists():
        if name in SHARED_WITH_TIMELINE or name.startswith("time."):
            query.setlist(SHARED_WITH_TIMELINE.get(name, name.removeprefix("time.")), values)
    query["chart"] = "time"
    return query


def page_views(page: QueryDict) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the validated queries of a page's two figures: whole runs, and over time."""
    query = validated(ViewQuerySerializer, page)
    if query.get("chart") == "time":  # which has a section of its own
        del query["chart"]
    return query, validated(ViewQuerySerializer, timeline_query(page))
