"""Holds the runs, sides and cells of one request, so that they are loaded, filtered and paired once."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any

from apps.comparisons.dimensions import (
    CONCURRENCY,
    NOT_STATED,
    TOOL,
    WORKLOAD,
    DimensionValues,
    dimension_title,
    dimension_values,
    is_setting_key,
    label_key,
    ordered,
)
from apps.comparisons.grouping import grouped
from apps.comparisons.study.baselines import default_baseline
from apps.comparisons.study.cells import Cell, cell_of, repeat_key
from apps.comparisons.study.comparison import Comparison, compare
from apps.comparisons.study.measures import THROUGHPUT, measure_of
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.results import StudyRun, in_order_of_time, load_results
from apps.comparisons.study.selection import Selection, compared_runs, every_run, partners_of
from apps.comparisons.study.usable import copied_variants, copies_among, unusable
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.formats.model import Series
from apps.runs.models import Experiment, Run
from apps.runs.storage.series import load_series

# Beyond this many variants, only the best are compared with the baseline.
MAX_RANKED = 50


class Study:
    """One request's view of an experiment.

    Its runs hold only what `audience` may see, and so does whatever is made from them.
    """

    def __init__(
        self,
        experiment: Experiment,
        query: Mapping[str, Any],
        audience: Audience,
        asked: Question | None = None,
    ) -> None:
        self.experiment = experiment
        self.screen = Screen(audience, lettered=True)
        self.filters = filters_of(query)
        self.asked = asked or question_of_view(query)
        self.has_every_commit = query.get("commits") == "all"
        self._comparisons: dict[Question, Comparison] = {}
        self._details: dict[str, dict[int, Any]] = {}
        self._has: dict[str, bool] = {}
        self._series: dict[int, Series] = {}
        # A cache, for the request, of what other modules derive from the study.
        self.memo: dict[object, Any] = {}

    @cached_property
    def all_runs(self) -> list[StudyRun]:
        return load_results(self.experiment.runs.all(), self.screen, self.experiment)

    @cached_property
    def dimensions_by_run(self) -> dict[int, DimensionValues]:
        return {run.pk: dimension_values(run) for run in self.all_runs}

    @cached_property
    def runs(self) -> list[StudyRun]:
        """Returns the runs that pass the filters, which see screened values and so reveal no secret."""
        return self._passing(self.filters)

    @cached_property
    def in_time(self) -> list[StudyRun]:
        return in_order_of_time(self.runs)

    @cached_property
    def counted(self) -> list[StudyRun]:
        """Returns the runs that are neither excluded nor copies. Failed runs stay, to be seen over time."""
        included = [run for run in self.runs if not run.excluded]
        copies = copies_among(included, lambda run: run.variant)
        return [run for run in included if run.pk not in copies]

    @cached_property
    def current(self) -> list[StudyRun]:
        """Returns the runs of `counted` that are not set aside, named and coloured as they are drawn."""
        shown = {run.pk: run for run in self.selection.runs}
        aside = self.selection.set_aside
        return sorted(
            {**{run.pk: run for run in self.counted if run.pk not in aside}, **shown}.values(),
            key=lambda run: run.pk,
        )

    @cached_property
    def unusable(self) -> dict[int, str]:
        return unusable(self.runs, strict=self.asked.for_gate)

    @cached_property
    def variants(self) -> list[str]:
        """Returns the variants in order of upload, without those whose runs are all excluded."""
        return list(dict.fromkeys(run.variant for run in self.counted))

    @cached_property
    def baseline(self) -> str | None:
        """Returns the baseline that was asked for, or else the experiment's own, or else the default."""
        others = [variant for variant in self.variants if variant != self.asked.contender] or self.variants
        if self.asked.baseline or not others:
            return self.asked.baseline
        return self.experiment.baseline if self.experiment.baseline in others else default_baseline(others)

    @cached_property
    def rivals(self) -> list[Comparison]:
        """Compares each other variant with the baseline, the best first. Empty unless that is a variant."""
        if self.baseline not in self.variants or self.baseline == self.asked.contender:
            return []
        found = []
        for variant in self._best([variant for variant in self.variants if variant != self.baseline]):
            with suppress(Unanswerable):  # it has no run in the batch that is asked for
                found.append(self.comparison(self.baseline, variant))
        return sorted(found, key=lambda one: (one.question.contender in self.copied, -one.gain))

    @cached_property
    def copied(self) -> dict[str, str]:
        return copied_variants(self.counted)

    @cached_property
    def contender(self) -> str | None:
        """Returns the contender that was asked for, or else the latest build, or else the best variant."""
        others = [variant for variant in self.variants if variant != self.baseline]
        if self.asked.contender or len(others) == 1:
            return self.asked.contender or others[0]
        commits = {run.commit for run in self.counted} - {None}
        if not others:
            return self.baseline if len(commits) > 1 else None
        if len(commits) > 1 or not self.rivals:
            return next(run.variant for run in reversed(self.in_time) if run.variant in {*others})
        return self.rivals[0].question.contender

    def comparison(self, baseline: str | None = None, contender: str | None = None) -> Comparison:
        """Compares the request's two sides, unless others are named. Raises Unanswerable."""
        question = replace(
            self.asked, baseline=baseline or self.baseline, contender=contender or self.contender
        )
        if not (question.baseline and question.contender):
            raise Unanswerable("contender", "A verdict needs two variants, or two commits of one.")
        # A commit is one of the side for which it was named.
        if contender and self.asked.contender_commit and contender != (self.asked.contender or contender):
            question = replace(question, contender_commit=None)
        if question.baseline != self.baseline:
            question = replace(question, baseline_commit=None)
        if question not in self._comparisons:
            self._comparisons[question] = compare(
                self.in_time, self.unusable, self._usable, question, self.dismissed, self._unfiltered
            )
        return self._comparisons[question]

    @cached_property
    def everything(self) -> Selection:
        return every_run(self.runs, self.unusable)

    @cached_property
    def selection(self) -> Selection:
        """Returns the runs that charts draw."""
        is_one_step = len({(run.step, run.batch) for run in self.runs}) == 1
        are_variants = {self.asked.baseline, self.asked.contender} <= {None, *self.variants}
        if self.has_every_commit or (is_one_step and are_variants):
            return self.everything
        try:
            main = self.comparison()
        except Unanswerable:
            return self.everything
        others = [one for one in self.rivals if one is not main] if self.contender in self.variants else []
        return compared_runs(self.runs, self.unusable, main, others)

    @cached_property
    def partners(self) -> Mapping[int, Sequence[StudyRun]]:
        """Returns, by id, the baseline runs that each run of `selection` is judged against."""
        if self.has_every_commit:
            return {}
        try:
            return partners_of(self.rivals or [self.comparison()])
        except Unanswerable:
            return {}

    @cached_property
    def paired_elsewhere(self) -> str:
        """Returns a warning if some variants are judged against baseline runs that are not drawn."""
        drawn = {run.pk for run in self.selection.runs}
        names = dict.fromkeys(
            run.side
            for run in (self.selection.runs if self.selection.set_aside else ())
            if any(other.pk not in drawn for other in self.partners.get(run.pk, ()))
        )
        if not names:
            return ""
        return f"The ratios of {', '.join(names)} use runs of {self.baseline} that are not drawn here."

    @cached_property
    def sides(self) -> tuple[str, str]:
        """Returns the names under which the baseline and the contender are drawn."""
        names = self.baseline or "", self.contender or ""
        return (
            self.comparison().titles if any(run.side != run.variant for run in self.selection.runs) else names
        )

    @cached_property
    def repeats(self) -> list[list[StudyRun]]:
        """Returns groups of runs that differ by nothing but chance."""
        return [runs for runs in grouped(self.everything.runs, repeat_key).values() if runs[1:]]

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """Returns the values of each dimension in which the experiment's runs differ, except the run id."""
        keys = dict.fromkeys(
            key for stated in self.dimensions_by_run.values() for key in stated if key != "run"
        )
        found = {
            key: {stated.get(key, NOT_STATED) for stated in self.dimensions_by_run.values()} for key in keys
        }
        return {key: ordered(key, values) for key, values in found.items() if len(values) > 1}

    @property
    def filter_sentence(self) -> str:
        parts = [f"{dimension_title(key)} {' or '.join(values)}" for key, values in self.filters.items()]
        return f"Only runs with {' and '.join(parts)}." if parts else ""

    def dimensions_of(self, run: StudyRun) -> DimensionValues:
        """Returns the run's value in each dimension, with the name of its side as its variant."""
        return self.dimensions_by_run[run.pk] if run.side == run.variant else dimension_values(run)

    def reasked(self, query: Mapping[str, Any], asked: Question | None = None) -> "Study":
        """Returns a study for another query that shares this one's loaded runs."""
        other = Study(self.experiment, query, self.screen.audience, asked)
        if (other.filters, other.asked, other.has_every_commit) == (
            self.filters,
            self.asked,
            self.has_every_commit,
        ):
            return self
        other.screen, other.all_runs, other.dimensions_by_run = (
            self.screen,
            self.all_runs,
            self.dimensions_by_run,
        )
        other._details, other._series = self._details, self._series
        return other

    def find(self, run_ids: Sequence[int]) -> list[StudyRun]:
        """Returns runs by id, whatever the filters. Only a share link is confined to this experiment."""
        known = {run.pk: run for run in (*self.all_runs, *self.selection.runs)}
        if (absent := set(run_ids) - known.keys()) and self.screen.audience is not Audience.LINK:
            runs = Run.objects.filter(pk__in=absent)
            owners = Experiment.objects.filter(pk__in=runs.values("experiment"))
            known |= {run.pk: run for run in load_results(runs, self.screen, *owners)}
        return [known[run_id] for run_id in run_ids if run_id in known]

    def throughputs(self, runs: Iterable[StudyRun]) -> Mapping[int, Series]:
        """Returns the throughput series of at least those runs, by id."""
        if absent := {run.pk for run in runs if run.intervals} - self._series.keys():
            self._series.update(load_series(absent, {"t_s", THROUGHPUT}))
        return self._series

    def details(self, field: str) -> dict[int, Any]:
        """Loads a bulky field, such as `histogram`, of the runs that have it, by id."""
        if field not in self._details:
            self._details[field] = dict(self.experiment.runs.exclude(**{field: []}).values_list("id", field))
        return self._details[field]

    def statements(self) -> dict[int, list[dict[str, Any]]]:
        return {pk: self.screen.statements(found) for pk, found in self.details("statements").items()}

    def has(self, field: str) -> bool:
        if field not in self._has:
            self._has[field] = self.experiment.runs.exclude(**{field: []}).exists()
        return self._has[field]

    def _passing(self, filters: Mapping[str, Collection[str]]) -> list[StudyRun]:
        if not filters:
            return list(self.all_runs)
        return [
            run
            for run in self.all_runs
            if all(
                self.dimensions_by_run[run.pk].get(key, NOT_STATED) in values
                for key, values in filters.items()
            )
        ]

    @cached_property
    def _unfiltered(self) -> list[StudyRun]:
        """Returns the usable runs without the filters that choose cells. Empty if there is no such filter."""
        others = {
            key: values
            for key, values in self.filters.items()
            if key not in (WORKLOAD, CONCURRENCY, TOOL) and not is_setting_key(key, values)
        }
        runs = self._passing(others) if others != self.filters else []
        faulty = unusable(runs, strict=self.asked.for_gate)
        return in_order_of_time([run for run in runs if run.pk not in faulty])

    @cached_property
    def _usable(self) -> dict[Cell, list[StudyRun]]:
        return grouped((run for run in self.in_time if run.pk not in self.unusable), cell_of)

    @cached_property
    def dismissed(self) -> Collection[tuple[str, str]]:
        """Returns the line and step of each dismissed change point."""
        return set(self.experiment.change_points.filter(state="dismissed").values_list("line", "step"))

    def _best(self, variants: list[str]) -> list[str]:
        """Returns few enough variants to compare: the best, by how their runs stand within their cells."""
        if len(variants) < MAX_RANKED:
            return variants
        offsets = defaultdict(list)
        for runs in self._usable.values():
            measured = [(run, measure_of(run, self.asked.measure or run.main_measure or "")) for run in runs]
            logs = [
                (run, math.log(one.value) * (-1) ** one.lower_is_better)
                for run, one in measured
                if one and one.value > 0
            ]
            middle = fmean([log for _, log in logs] or [0])
            for run, log in logs:
                offsets[run.variant].append(log - middle)
        return sorted(variants, key=lambda variant: -fmean(offsets[variant] or [-math.inf]))[: MAX_RANKED - 1]


def filters_of(query: Mapping[str, Any]) -> dict[str, list[str]]:
    """Returns the accepted values of each dimension. `workload` and `label` are short for a `filter`."""
    pairs = [(label_key(key), value or NOT_STATED) for key, value in query.get("label", {}).items()]
    pairs += [(WORKLOAD, query["workload"])] if query.get("workload") else []
    filters = defaultdict(list)
    for key, value in dict.fromkeys([*pairs, *query.get("filter", [])]):
        filters[key].append(value)
    return dict(filters)


def question_of_view(query: Mapping[str, Any]) -> Question:
    """Returns the question in a page's query, where `measure` is the chart's and `judge` the verdict's.

    A chart's baseline is the page's too.
    """
    baseline = dict(query.get("base", ())).get("variant") or query.get("baseline")
    return Question.of({**query, "baseline": baseline, "measure": query.get("judge")})
