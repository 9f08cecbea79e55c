"""What a change to some runs would do, for its confirmation. `PATCH runs/ID/` makes the change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Count
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.models import Role
from apps.analysis.quantities import counted
from apps.runs.api.run_inputs import RunEditSerializer
from apps.runs.editing import cut_problem
from apps.runs.models import Experiment, Run
from apps.web.consequences import Consequences, named, quoted
from apps.web.described import schema_of
from apps.web.fields import StrictInput, validated

MAX_RUNS = 200
TITLES = {"steady_start_s": "start of the steady state", "steady_end_s": "end of the steady state"}


class RunChangeSerializer(StrictInput):
    runs = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), allow_empty=False, max_length=MAX_RUNS
    )
    changes = RunEditSerializer()


class RunChangePreviewView(APIView):
    write_role = Role.UPLOADER

    @extend_schema(request=RunChangeSerializer, responses={200: schema_of(Consequences)})
    def post(self, request: Request) -> Response:
        """What `PATCH runs/ID/` with those changes would do to each of those runs. Nothing is changed."""
        given = validated(RunChangeSerializer, request.data)
        changes = given["changes"]
        if not changes:
            raise ValidationError("Fill in what is to change.")
        runs = list(Run.objects.filter(pk__in=given["runs"]).select_related("experiment").order_by("id"))
        if missing := sorted(set(given["runs"]) - {run.pk for run in runs}):
            raise ValidationError(f"There is no run {missing[0]}. It may have been deleted.")
        for run in runs:
            for problem in (cut_problem(run, changes) or {}).values():
                raise ValidationError(f"Run {run.pk}: {problem}")
        return Response(asdict(consequences_of(runs, changes)))


def consequences_of(runs: Sequence[Run], changes: Mapping[str, Any]) -> Consequences:
    """Returns what the changes would do.

    `goes` says what happens, a merge first, and names the runs; `stays` counts the other runs.
    """
    by_variant: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        by_variant[run.experiment.slug, run.variant].append(run)
    others = _other_runs(runs, {slug for slug, _ in by_variant} | {changes.get("experiment", "")})
    touched = [
        f"{counted(len(some), 'run')} of {quoted(variant)} in {slug}: {named(map(_title, some))}"
        for (slug, variant), some in by_variant.items()
    ]
    return Consequences(
        _question(counted(len(runs), "run"), changes),
        goes=[*_merges(list(by_variant), others, changes), *_new_values(changes), *touched],
        stays=[
            f"{counted(others[slug, variant], 'other run')} of {quoted(variant)} in {slug}"
            for slug, variant in by_variant
            if others[slug, variant]
        ]
        + ["The results and the raw files"],
    )


def _other_runs(runs: Sequence[Run], slugs: set[str]) -> Counter[tuple[str, str]]:
    others = Run.objects.filter(experiment__slug__in=slugs).exclude(pk__in=[run.pk for run in runs])
    counts = others.values_list("experiment__slug", "variant").annotate(Count("id"))
    return Counter({(slug, variant): count for slug, variant, count in counts})


def _title(run: Run) -> str:
    facts = ", ".join(filter(None, [run.name, run.workload, run.concurrency_text]))
    return f"run {run.pk} ({facts})" if facts else f"run {run.pk}"


def _question(runs: str, changes: Mapping[str, Any]) -> str:
    if "experiment" in changes:
        return f"Move {runs} to {changes['experiment']}?"
    if "variant" in changes:
        return f"Rename the variant of {runs} to {quoted(changes['variant'])}?"
    if set(changes) == {"excluded"}:
        return f"Exclude {runs}?" if changes["excluded"] else f"Include {runs} again?"
    return f"Change {runs}?"


def _merges(
    origins: Sequence[tuple[str, str]], others: Counter[tuple[str, str]], changes: Mapping[str, Any]
) -> Iterator[str]:
    """Says where runs that were apart would become one variant."""
    arrivals = defaultdict(list)
    for slug, variant in origins:
        arrivals[changes.get("experiment", slug), changes.get("variant", variant)].append((slug, variant))
    for (slug, variant), sources in arrivals.items():
        if sources == [(slug, variant)]:
            continue
        if present := others[slug, variant]:
            yield (
                f"This merges variants: {quoted(variant)} already has {counted(present, 'run')} in {slug}, "
                "and runs of the same workload and concurrency will count as repeats"
            )
        elif sources[1:]:
            names = named(quoted(name) for _, name in sources)
            yield f"This merges variants: the runs of {names} become one, {quoted(variant)}"


def _new_values(changes: Mapping[str, Any]) -> Iterator[str]:
    for name, value in changes.items():
        if name == "experiment":
            target = Experiment.objects.filter(slug=value).first()
            state = f"has {counted(target.run_count, 'run')}" if target else "does not exist yet"
            yield f"Moved to the experiment {value}, which {state}"
        elif name == "excluded":
            yield f"Left out of every comparison: {quoted(value)}" if value else "Counted in comparisons"
        else:
            yield f"New {TITLES.get(name, name.replace('_', ' '))}: {_shown(name, value)}"


def _shown(name: str, value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}={inner}" for key, inner in value.items()]
    if value in (None, "", []):
        return "none"
    if name in TITLES:
        return f"{value:g} s"
    return named(value) if isinstance(value, list) else quoted(str(value))
