"""Which dimension goes where. The default shows what varies, and pools no unlike cells."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import (
    BUILT_IN,
    CONCURRENCY,
    MEASURE,
    NONE,
    NOT_STATED,
    VARIANT,
    WORKLOAD,
    dimension_title,
    is_setting_key,
    label_key,
    ordered,
    positions,
)
from apps.comparisons.figures.model import Choice, NothingToDrawError
from apps.comparisons.figures.samples import RunSample
from apps.comparisons.figures.view import View

# A label with more values than this is pooled, with a note, unless the user places it.
FACET_VALUES = 8
DEFAULT_PANELS = 24
# A label with a text of its own for each of this many runs names the runs, not a setting.
UNIQUE_NAMES = 12


@dataclass(frozen=True)
class FigureLayout:
    x: str | None
    series: str | None
    facets: tuple[str, ...]

    @property
    def placed(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.facets, self.series, self.x])))


class Dimensions:
    """The values that samples have in each dimension. No default layout uses a label that is `pooled`."""

    def __init__(self, samples: Sequence[RunSample], pooled: Collection[str] = ()) -> None:
        self.samples = samples
        self.pooled = {label_key(name) for name in pooled}
        self._columns: dict[str, list[str]] = {}
        self._values: dict[str, list[str]] = {}

    @cached_property
    def keys(self) -> list[str]:
        by_run = {sample.run.pk: sample.dimensions for sample in self.samples}
        others = {key for values in by_run.values() for key in values} - set(BUILT_IN)
        return [*BUILT_IN, MEASURE, *sorted(others, key=lambda key: (key.startswith("option."), key))]

    def _column(self, key: str) -> list[str]:
        if key not in self._columns:
            self._columns[key] = [sample.at(key) for sample in self.samples]
        return self._columns[key]

    def _varies(self, key: str) -> bool:
        return len(set(self._column(key))) > 1

    def values(self, key: str) -> list[str]:
        if key not in self._values:
            found = dict.fromkeys(self._column(key))
            self._values[key] = list(found) if key == MEASURE else ordered(key, found)
        return self._values[key]

    def numbers(self, key: str) -> dict[str, float] | None:
        values = self.values(key)
        return None if key == MEASURE or NOT_STATED in values else positions(key, values)

    def combinations(self, keys: Sequence[str]) -> Counter[tuple[str, ...]]:
        return Counter(zip(*map(self._column, keys), strict=True) if keys else [()] * len(self.samples))

    def splits(self, key: str, given: Sequence[str]) -> bool:
        """Whether that dimension tells apart samples that the given dimensions do not."""
        return self._varies(key) and len(self.combinations([*given, key])) > len(self.combinations(given))

    @cached_property
    def labels(self) -> list[str]:
        """The labels that say what was tested, the one with most values first."""
        runs = len({sample.run.pk for sample in self.samples})
        relevant = [
            key
            for key in self.keys
            if key not in self.pooled
            and is_setting_key(key, set(self._column(key)) if key not in BUILT_IN else ())
            and (count := len(self.values(key))) > 1
            and (NOT_STATED not in self.values(key) or self.splits(key, [VARIANT]))
            and (count < max(runs, UNIQUE_NAMES) or positions(key, self.values(key)))
        ]
        return sorted(relevant, key=lambda key: -len(self.values(key)))

    def choices(self, chosen: Sequence[str]) -> list[Choice]:
        offered = [key for key in self.keys if key in chosen or self._varies(key)]
        return [Choice(key, dimension_title(key)) for key in offered]


def lay_out(dimensions: Dimensions, view: View, by_measure: bool = False, has_x: bool = True) -> FigureLayout:
    """Chooses x, the series and the facets.

    `by_measure` is for a family of measures, which reads best along x.
    """
    asked = [key for key in (view.x, view.series, *view.facet) if key and key != NONE]
    if unknown := [key for key in asked if key not in dimensions.keys]:
        known = listed(choice.value for choice in dimensions.choices([VARIANT]))
        raise NothingToDrawError(f"None of these runs has “{unknown[0]}”. They differ in {known}.")
    x = view.x or _default_x(dimensions, asked, by_measure) if has_x else NONE
    taken = [key for key in (*asked, x) if key != NONE]
    series = view.series or _default_series(dimensions, x, taken, by_measure)
    taken = [key for key in (x, series) if key != NONE]
    facets = view.facet or _default_facets(dimensions, taken)
    return FigureLayout(
        None if x == NONE else x,
        None if series in (NONE, x) else series,
        tuple(dict.fromkeys(key for key in facets if key not in (NONE, MEASURE, *taken))),
    )


def _default_x(dimensions: Dimensions, taken: Sequence[str], by_measure: bool) -> str:
    # A label that merely repeats the variant, as a table's text column does, adds nothing.
    apart = [
        key
        for key in dimensions.labels
        if dimensions.splits(VARIANT, [key]) or dimensions.splits(key, [VARIANT])
    ]
    sweeps = [
        key
        for key in dimensions.labels
        if dimensions.numbers(key) and (key in apart or len(dimensions.values(key)) > 2)
    ]
    # Where each workload has one concurrency, that is no axis.
    loads = [CONCURRENCY] if dimensions.splits(CONCURRENCY, [WORKLOAD]) else []
    candidates = [*([MEASURE] if by_measure else []), *loads, *sweeps, WORKLOAD, CONCURRENCY, *apart]
    return next((key for key in candidates if key not in taken and dimensions.splits(key, taken)), VARIANT)


def _default_series(dimensions: Dimensions, x: str, taken: Sequence[str], by_measure: bool) -> str:
    if by_measure and MEASURE not in taken:
        return MEASURE
    if x == VARIANT:
        return NONE
    given = [*taken, MEASURE]
    useful = [
        key for key in (VARIANT, *dimensions.labels, WORKLOAD, CONCURRENCY) if dimensions.splits(key, given)
    ]
    # A series should run along x: `engine` does where the variants are `ndb-2` and `ndb-4`.
    along = [key for key in useful if x == NONE or dimensions.splits(x, [key])]
    few = [key for key in along if key == VARIANT or len(dimensions.values(key)) <= 3 * FACET_VALUES]
    fallback = VARIANT if VARIANT in useful or len(dimensions.values(VARIANT)) == 1 else NONE
    if len(dimensions.values(VARIANT)) == 1:
        few = [key for key in few if key != WORKLOAD]
    return next(iter(few), fallback)


def _default_facets(dimensions: Dimensions, taken: Sequence[str]) -> list[str]:
    facets: list[str] = []
    for key in (WORKLOAD, CONCURRENCY, *dimensions.labels, VARIANT):
        if dimensions.splits(key, [*taken, *facets, MEASURE]) and (
            key in BUILT_IN
            or (
                len(dimensions.values(key)) <= FACET_VALUES
                and len(dimensions.combinations([*facets, key])) <= DEFAULT_PANELS
            )
        ):
            facets.append(key)
    return facets
