"""An experiment's runs as one request sees them: loaded once, filtered once and summarised once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from apps.comparisons.boxes import Summary, summarise
from apps.comparisons.cells import copies_in_variants, runs_of
from apps.comparisons.dimensions import (
    NOT_STATED,
    WORKLOAD,
    Place,
    dimension_title,
    label_key,
    ordered,
    place_of,
)
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.runs.models import Experiment, Run
from apps.runs.origins import mixed_origins, pooling_sentence
from apps.runs.screening import screened


class Study:
    def __init__(self, experiment: Experiment, query: Mapping[str, Any], audience: Audience) -> None:
        """Its runs hold only what `audience` may see, so whatever is made from them does too."""
        self.experiment = experiment
        self.screen = Screen(audience, lettered=True)
        self.filters = filters_of(query)
        self._summaries: dict[tuple[str, str], Summary] = {}
        self._details: dict[str, dict[int, Any]] = {}
        self._has: dict[str, bool] = {}

    @cached_property
    def all_runs(self) -> list[Run]:
        return runs_of(self.experiment, self.screen)

    @cached_property
    def places(self) -> dict[int, Place]:
        return {run.pk: place_of(run) for run in self.all_runs}

    @cached_property
    def runs(self) -> list[Run]:
        """Those that pass the filters, excluded ones too."""
        return [
            run
            for run in self.all_runs
            if all(self.places[run.pk].get(key, NOT_STATED) in values for key, values in self.filters.items())
        ]

    @cached_property
    def counted(self) -> list[Run]:
        copies = copies_in_variants(self.runs)
        return [run for run in self.runs if not run.excluded and run.pk not in copies]

    @property
    def pooling_notice(self) -> list[str]:
        return pooling_sentence(mixed_origins([vars(run) for run in self.counted]))

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """Of each dimension in which the experiment's runs differ, but for the run itself."""
        keys = dict.fromkeys(key for place in self.places.values() for key in place if key != "run")
        found = {key: {place.get(key, NOT_STATED) for place in self.places.values()} for key in keys}
        return {key: ordered(key, values) for key, values in found.items() if len(values) > 1}

    @property
    def filter_sentence(self) -> str:
        parts = [f"{dimension_title(key)} {' or '.join(values)}" for key, values in self.filters.items()]
        return f"Only runs with {' and '.join(parts)}." if parts else ""

    def refiltered(self, query: Mapping[str, Any]) -> "Study":
        if filters_of(query) == self.filters:
            return self
        other = Study(self.experiment, query, self.screen.audience)
        other.screen = self.screen
        other.all_runs, other.places, other._details = self.all_runs, self.places, self._details
        return other

    def find(self, run_ids: Sequence[int]) -> list[Run]:
        """Of any experiment, except through a share link; whatever the filters."""
        stored = self.experiment.runs.all() if self.screen.audience is Audience.LINK else Run.objects.all()
        found = stored.select_related("experiment").defer("histogram", "statements").in_bulk(run_ids)
        return [screened(found[run_id], self.screen) for run_id in run_ids if run_id in found]

    def summary(self, measure: str, over: str = "runs") -> Summary:
        if (measure, over) not in self._summaries:
            self._summaries[measure, over] = summarise(self.runs, measure, over)
        return self._summaries[measure, over]

    def details(self, field: str) -> dict[int, Any]:
        """A bulky list, such as `histogram`, of the runs that have one."""
        if field not in self._details:
            self._details[field] = dict(self.experiment.runs.exclude(**{field: []}).values_list("id", field))
        return self._details[field]

    def statements(self) -> dict[int, list[dict[str, Any]]]:
        return {pk: self.screen.statements(found) for pk, found in self.details("statements").items()}

    def has(self, field: str) -> bool:
        if field not in self._has:
            self._has[field] = self.experiment.runs.exclude(**{field: []}).exists()
        return self._has[field]


def filters_of(query: Mapping[str, Any]) -> dict[str, list[str]]:
    """The values that pass, by dimension. `workload` and `label` are short for a `filter`."""
    pairs = [(label_key(key), value or NOT_STATED) for key, value in query.get("label", {}).items()]
    pairs += [(WORKLOAD, query["workload"])] if query.get("workload") else []
    filters = defaultdict(list)
    for key, value in dict.fromkeys([*pairs, *query.get("filter", [])]):
        filters[key].append(value)
    return dict(filters)
