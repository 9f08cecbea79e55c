"""Puts the differences that matter first, and says what could not be compared."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import get_args

from rest_framework.exceptions import ValidationError

from apps.comparisons.comparability import listed, unlike_runs, unlike_setups
from apps.comparisons.differences.contrasts import (
    ABSENCES,
    NOT_SET,
    DifferenceKind,
    SettingContrast,
    SettingContrasts,
    contrasts,
)
from apps.comparisons.differences.facts import KINDS, Fact
from apps.comparisons.differences.like_cells import ANYWHERE
from apps.comparisons.differences.model import Difference, Differences, Setting, SettingGroup, SettingValue
from apps.comparisons.dimensions import VARIANT, ordered
from apps.comparisons.grouping import grouped
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import MAX_RANKED, Study
from apps.formats.configuration.effective import is_redundant
from apps.formats.configuration.tuning import known_name, rank_of, relevant_reasons, topic_of
from apps.formats.configuration.values import shortened
from apps.formats.disclosure.screen import HIDDEN

# A setting that changes more often from cell to cell gets one row for them all.
MAX_CASES = 6


def differences(study: Study, reasons: Sequence[str] = ()) -> Differences | None:
    """Returns what differs between the sides, or None unless the study has two.

    `reasons` are those for the gap between them, the best first.
    """
    runs = grouped(study.current, lambda run: run.side)
    if len({*study.sides} & runs.keys()) < 2:
        return None
    every = list(dict.fromkeys([*study.sides, *ordered(VARIANT, runs)]))
    names = every[:MAX_RANKED]
    pair = contrasts(study, [runs[name] for name in study.sides])
    all_sides = contrasts(study, [runs[name] for name in names]) if names[2:] else pair
    # A reason is that of two sides, so it marks only what differs between those.
    bearing = {one.key: relevant_reasons(one.key[1], reasons) for one in pair.found if _group(one) == "main"}

    def in_order(found: Iterable[SettingContrast]) -> list[tuple[SettingContrast, list[str]]]:
        marked = [(one, bearing.get(one.key, [])) for one in found]
        return sorted(marked, key=lambda entry: _order(entry[0], entry[1], reasons))

    found = [_difference(*entry) for entry in in_order(pair.found)]
    shown = ordered(VARIANT, names) if names[2:] else names
    settings = [row for entry in in_order(all_sides.found) for row in _settings(*entry, names, shown)]

    notes = list(_notes(pair, all_sides, names))
    if every[MAX_RANKED:]:
        notes.append(f"Only {MAX_RANKED} of the {len(every):,} variants are shown. A filter chooses others.")
    facts = (fact for one in all_sides.found for own in one.whole.values.values() for fact in own)
    if study.screen.hides_any(fact.text for fact in facts):
        notes.append(f"What could hold a secret is {HIDDEN}. The letters only tell such values apart.")
    both = [run for name in study.sides for run in runs[name]]
    unlike = {one.name for one in found}
    expected = [name for run in both for name in run.options if name not in unlike]
    warnings = unlike_runs(both) + unlike_setups([both], expected)
    return Differences(*study.sides, found, pair.alike, warnings, notes, shown, settings, all_sides.alike)


def checked_differences(study: Study, query: Mapping[str, str], reasons: Sequence[str] = ()) -> Differences:
    """Returns the differences, or raises ValidationError if the study lacks two sides.

    Scripts must not be given other variants than they asked for.
    """
    if found := differences(study, reasons):
        return found
    for side in ("baseline", "contender"):
        if query.get(side) and query[side] not in study.variants:
            raise ValidationError({side: "No usable run has this variant."})
    raise ValidationError("Differences need two variants.")


def settings_behind(
    study: Study, runs_a: Sequence[StudyRun], runs_b: Sequence[StudyRun], reason: str
) -> list[tuple[str, str, str]]:
    """Returns the name and both values of each differing setting that bears on the reason.

    The most relevant comes first. If one differs only in some cells, the second value ends by naming them.
    """
    found = contrasts(study, [runs_a, runs_b]).found if runs_a and runs_b else []
    relevant = [one for one in found if _group(one) == "main" and relevant_reasons(one.key[1], [reason])]
    behind: dict[str, list[tuple[str, str, str]]] = {}
    for one in sorted(relevant, key=lambda one: _order(one, [reason], [reason])):
        case = max(one.cases, key=lambda case: len(case.cells))
        place = f" (at {one.where(case)})" if one.where(case) else ""
        # A label may repeat a setting.
        behind.setdefault(
            known_name(one.key[1]),
            [
                (name, _text(name, own[0]), _text(name, own[1]) + place)
                for name, own in one.parts(case).items()
            ],
        )
    return [row for rows in behind.values() for row in rows]


def _group(contrast: SettingContrast) -> SettingGroup:
    kind, name = contrast.key
    facts = (fact for case in contrast.cases for own in case.values.values() for fact in own)
    if not topic_of(name) and any(fact.identifies for fact in facts):
        return "identity"
    if contrast.gap is not DifferenceKind.REAL:
        return "no-effect" if contrast.gap is DifferenceKind.NO_EFFECT else "one-version"
    if contrast.is_dumped and is_redundant(name):
        return "other"
    return "main" if topic_of(name) or kind != "configuration" else "other"


def _order(contrast: SettingContrast, own: Sequence[str], reasons: Sequence[str]) -> tuple[object, ...]:
    kind, name = contrast.key
    by_reason = (reasons.index(own[0]), rank_of(name, own[0])) if own else (len(reasons), 0)
    return get_args(SettingGroup).index(_group(contrast)), by_reason, KINDS.index(kind), rank_of(name), name


def _spellings(name: str, facts: Iterable[Fact]) -> list[str]:
    """Returns one spelling of each distinct value, in order."""
    by_meaning = {fact.meaning: fact.text for fact in sorted(facts, key=lambda fact: fact.text)}
    return ordered(name, by_meaning.values()) if len(by_meaning) > 1 else [*by_meaning.values()]


def _difference(contrast: SettingContrast, reasons: list[str]) -> Difference:
    (kind, name), whole = contrast.key, contrast.whole
    ours, theirs = (_spellings(name, whole.values[side].difference(ABSENCES)) for side in (0, 1))
    return Difference(
        kind, name, ours, theirs, topic_of(name), _group(contrast), contrast.where(whole), reasons
    )


def _text(name: str, facts: Iterable[Fact]) -> str:
    return listed(shortened(name, text) or "empty" for text in _spellings(name, facts))


def _applies(facts: Collection[Fact]) -> bool:
    return any(fact.has_effect and (fact == NOT_SET or fact not in ABSENCES) for fact in facts)


def _settings(
    contrast: SettingContrast, reasons: list[str], names: Sequence[str], shown: Sequence[str]
) -> Iterator[Setting]:
    """Yields a setting's rows. `names` are in the order of the sides, and `shown` in that of the columns."""
    kind, topic, group = contrast.key[0], topic_of(contrast.key[1]), _group(contrast)
    is_split = group in ("main", "other") and len(contrast.cases) <= MAX_CASES
    for case in contrast.cases if is_split else [contrast.whole]:
        for name, stated in contrast.parts(case).items():
            values: dict[object, SettingValue] = {}
            for side in filter(stated.__contains__, map(names.index, shown)):
                facts = stated[side]
                same = frozenset(one if one in ABSENCES else (one.meaning, one.has_effect) for one in facts)
                if same not in values:
                    values[same] = SettingValue(_text(name, facts), [], _applies(facts))
                values[same].variants.append(names[side])
            yield Setting(kind, name, [*values.values()], topic, group, contrast.where(case), reasons)


def _notes(pair: SettingContrasts, every: SettingContrasts, names: Sequence[str]) -> Iterator[str]:
    def named(sides: Iterable[int]) -> str:
        return listed(f"“{names[side]}”" for side in sorted(sides))

    sides = set(range(len(names)))
    if lacking := sides - every.configured:
        yield f"No configuration came with {named(lacking)}. Upload my.cnf or SHOW VARIABLES beside the logs."
    if undecided := sorted({*pair.undecided, *every.undecided}):
        yield f"Not compared, since a script leaves the value unknown: {listed(undecided)}."
    if ANYWHERE in every.cells:
        yield "The variants have no cell in common, so all their runs are compared."
    elif alone := sides - {side for present in every.cells.values() for side in present}:
        yield f"Not compared, because no other variant has the same cells: {named(alone)}."
    elif len(every.configured) > 1 and (unmet := every.configured - every.met):
        yield f"The configuration of {named(unmet)} is not compared: no other variant has one for its cells."
