"""Compares the sides' settings, options and labels, cell by cell."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from apps.comparisons.differences.facts import Fact, FactSheet, FactSheets, Key
from apps.comparisons.differences.like_cells import Cells, Sides, like_cells, where
from apps.comparisons.study.cells import Cell
from apps.comparisons.study.study import Study
from apps.formats.configuration.effective import FEATURES
from apps.formats.configuration.settings import UNKNOWN
from apps.formats.configuration.values import meaning
from apps.formats.disclosure.settings import is_pair_list

# Why a side has no value. Only the first is a choice that someone made.
NOT_SET = Fact("not set", None)
NO_SUCH = Fact("no such variable", None)
NOT_DUMPED = Fact("its default", None)  # which another side's dump may well show
FEATURE_ABSENT = Fact("no such feature", 0)
SWITCHED_OFF = Fact("not set", None, has_effect=False)
ABSENCES = (NOT_SET, SWITCHED_OFF, NO_SUCH, NOT_DUMPED, FEATURE_ABSENT)

Values = dict[int, frozenset[Fact]]  # by the side's place
Lineup = tuple[tuple[int, tuple[FactSheet, ...]], ...]  # the sheets of each side in a cell


class DifferenceKind(IntEnum):
    NONE = auto()
    ONE_SIDED = auto()  # only some have the variable
    NO_EFFECT = auto()
    UNDECIDED = auto()
    REAL = auto()


@dataclass
class ValueCase:
    """Cells in which each side keeps its value."""

    gap: DifferenceKind
    values: Values
    cells: list[Cell]


@dataclass
class SettingContrast:
    """One setting that differs between the sides."""

    key: Key
    gap: DifferenceKind
    cases: list[ValueCase]  # those with that gap
    compared: Sequence[Cell]
    is_dumped: bool

    def where(self, case: ValueCase) -> str:
        return where(case.cells, self.compared)

    def parts(self, case: ValueCase) -> dict[str, Values]:
        """Returns the values by name.

        A list of flags is too long to read, so each differing flag stands alone.
        """
        return _by_flag(self.key[1], case.values, self.is_dumped) or {self.key[1]: case.values}

    @property
    def whole(self) -> ValueCase:
        values: Values = defaultdict(frozenset)
        for case in self.cases:
            for side, facts in case.values.items():
                values[side] |= facts
        return ValueCase(self.gap, dict(values), [cell for case in self.cases for cell in case.cells])


@dataclass
class SettingContrasts:
    cells: Cells
    found: list[SettingContrast] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    alike: int = 0
    # The sides that have a configuration, and those of them whose configuration met another.
    configured: set[int] = field(default_factory=set)
    met: set[int] = field(default_factory=set)


def contrasts(study: Study, sides: Sides) -> SettingContrasts:
    runs = [run for side in sides for run in side]
    result, configured = SettingContrasts(like_cells(sides)), FactSheets.of(study).configured(runs)
    result.configured = {at for at, side in enumerate(sides) if any(run.pk in configured for run in side)}
    of_files = _lineups(result.cells, configured)
    result.met = {side for lineup in of_files for side, _ in lineup}
    for lineups in (of_files, _lineups(result.cells, FactSheets.of(study).own(runs))):
        _compare(lineups, result)
    return result


def _flags(name: str, text: str) -> dict[str, str]:
    """Splits a value such as `optimizer_switch`'s into its flags. Empty for any other value."""
    if not is_pair_list(name, text):
        return {}
    parts = (part.partition("=") for part in text.split(";" if ";" in text else ","))
    return {flag.strip(): value.strip() for flag, _, value in parts if flag.strip()}


def _by_flag(name: str, values: Values, is_dumped: bool) -> dict[str, Values]:
    """Returns the flags that differ. Empty unless the values are lists of flags."""
    flags = {fact: _flags(name, fact.text) for facts in values.values() for fact in facts}
    if not all(own or fact in ABSENCES for fact, own in flags.items()):
        return {}
    found = {}
    for flag in sorted({flag for own in flags.values() for flag in own}):
        parts = {fact: (NO_SUCH if is_dumped else NOT_SET) if own else fact for fact, own in flags.items()}
        for fact in (fact for fact, own in flags.items() if flag in own):
            text = flags[fact][flag]
            parts[fact] = Fact(text, meaning(flag, text), has_effect=fact.has_effect)
        own = {side: frozenset(parts[fact] for fact in facts) for side, facts in values.items()}
        if _differ(facts - {NO_SUCH, NOT_DUMPED} for facts in own.values()):
            found[f"{name}.{flag}"] = own
    return found


def _lineups(cells: Cells, sheets: Mapping[int, FactSheet]) -> dict[Lineup, list[Cell]]:
    """Groups the cells by their sides' fact sheets, so that cells with the same files are compared once."""
    lineups = defaultdict(list)
    for cell, sides in cells.items():
        lineup = tuple(
            (side, own)
            for side, runs in sides.items()
            if (own := tuple(dict.fromkeys(sheets[run.pk] for run in runs if run.pk in sheets)))
        )
        if lineup[1:]:
            lineups[lineup].append(cell)
    return lineups


def _compare(lineups: Mapping[Lineup, list[Cell]], result: SettingContrasts) -> None:
    compared = sorted((cell for cells in lineups.values() for cell in cells), key=lambda cell: cell.order)
    every: set[Key] = set()
    odd: set[Key] = set()
    dumped: set[Key] = set()
    for lineup in lineups:
        first, *others = dict.fromkeys(sheet for _, sheets in lineup for sheet in sheets)
        for sheet in (first, *others):
            every.update(sheet.facts)
            dumped.update(sheet.dumped)
            odd.update(key for key, _ in sheet.facts.items() ^ first.facts.items())
        odd.update(key for key, fact in first.facts.items() if _is_unknown(key, fact))
    result.alike += len(every - odd)
    for key in sorted(odd):
        cases = []
        for lineup, cells in lineups.items():
            values = _values(key, lineup, key in dumped)
            cases.append(ValueCase(_gap(key, values, key in dumped), values, [*cells]))
        gap = max(case.gap for case in cases)
        if gap is DifferenceKind.NONE:
            result.alike += 1
        elif gap is DifferenceKind.UNDECIDED:
            result.undecided.append(key[1])
        else:
            widest = [case for case in _joined(cases) if case.gap is gap]
            if widest[1:]:
                widest.sort(key=lambda case: compared.index(case.cells[0]))
            result.found.append(SettingContrast(key, gap, widest, compared, key in dumped))


def _values(key: Key, lineup: Lineup, is_variable: bool) -> Values:
    values = {
        side: frozenset(sheet.facts[key] for sheet in sheets if key in sheet.facts) for side, sheets in lineup
    }
    if all(values.values()):
        return values
    has_dump = {side: any(sheet.dumped for sheet in sheets) for side, sheets in lineup}
    is_chosen = not is_variable or any(facts and not has_dump[side] for side, facts in values.items())
    for side, sheets in (entry for entry in lineup if not values[entry[0]]):
        if is_variable and has_dump[side]:
            values[side] = frozenset([FEATURE_ABSENT if key[1] in FEATURES else NO_SUCH])
        elif not is_chosen:
            values[side] = frozenset([NOT_DUMPED])
        else:
            is_off = all(one.without_effect and one.without_effect.fullmatch(key[1]) for one in sheets)
            values[side] = frozenset([SWITCHED_OFF if is_off else NOT_SET])
    return values


def _is_unknown(key: Key, fact: Fact) -> bool:
    return key[0] == "configuration" and fact.text == UNKNOWN


def _differ(sides: Iterable[Iterable[Fact]]) -> bool:
    return len({frozenset(fact.meaning for fact in facts) for facts in sides} - {frozenset()}) > 1


def _gap(key: Key, values: Values, is_variable: bool) -> DifferenceKind:
    sides = set(values.values())
    every = frozenset.union(*sides)
    if any(_is_unknown(key, fact) for fact in every):
        known = ([one for one in facts if one.meaning is not None and one.text != UNKNOWN] for facts in sides)
        return DifferenceKind.REAL if _differ(known) else DifferenceKind.UNDECIDED
    stated = [facts - {NO_SUCH, NOT_DUMPED} for facts in sides]
    if not _differ(stated):
        is_lacked = not every.isdisjoint((NO_SUCH, NOT_DUMPED, FEATURE_ABSENT))
        return DifferenceKind.ONE_SIDED if is_lacked and len(sides) > 1 else DifferenceKind.NONE
    if not _differ([fact for fact in facts if fact.has_effect] for facts in stated):
        return DifferenceKind.NO_EFFECT
    are_lists = is_variable and all(_flags(key[1], fact.text) for facts in stated for fact in facts)
    return (
        DifferenceKind.ONE_SIDED
        if are_lists and not _by_flag(key[1], values, is_variable)
        else DifferenceKind.REAL
    )


def _joined(cases: Sequence[ValueCase]) -> list[ValueCase]:
    """Merges the cases into one if every side keeps its value.

    Otherwise a cell that lacks sides joins one that has them.
    """
    values: Values = {}
    for case in cases:
        values |= case.values
    if all(_is_within(case.values, values) for case in cases):
        return [
            ValueCase(max(case.gap for case in cases), values, [one for case in cases for one in case.cells])
        ]
    joined: list[ValueCase] = []
    for case in sorted(cases, key=lambda case: -len(case.values)):
        if fitting := [other for other in joined if _is_within(case.values, other.values)]:
            min(fitting, key=lambda other: other.gap).cells.extend(case.cells)
        else:
            joined.append(case)
    return joined


def _is_within(some: Values, more: Values) -> bool:
    def meanings(facts: Iterable[Fact]) -> set[tuple[object, bool]]:
        return {(fact.meaning, fact.has_effect) for fact in facts}

    return all(
        side in more and (facts == more[side] or meanings(facts) == meanings(more[side]))
        for side, facts in some.items()
    )
