"""Finds the parts of the paths that are labels, such as `BP80`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, MutableMapping, Sequence
from typing import NamedTuple

from apps.formats.design import words
from apps.formats.design.concurrency import NEARLY_ALL
from apps.formats.design.files import StudyFile
from apps.formats.design.parts import PartForm, PathName, PathPart, PathRole
from apps.formats.names.label_kinds import is_setting

RESERVED = words.CONCURRENCY | words.PRODUCTS | {"variant", "workload", "concurrency", "repeat"}
# A variant that most files share, and to which the others only add, tells nothing apart.
USUAL_SHARE = 0.75
MAX_NAME_CHARS = 60


class LabelCandidate(NamedTuple):
    file: StudyFile
    name: PathName
    part: PathPart
    label: str


def find_labels(files: Sequence[StudyFile], known: MutableMapping[str, str]) -> None:
    """Marks the parts of the paths that are labels.

    `known` maps each position to its label, or to "" if it holds none; these files' positions are added.
    """
    places: dict[str, list[LabelCandidate]] = defaultdict(list)
    for file in files:
        for place, one in _candidates(file):
            places[place].append(one)
    common = {place: found for place, found in places.items() if len(found) >= NEARLY_ALL * len(files)}
    candidates = {one.part for found in common.values() for one in found}
    for place, found in places.items():
        if place not in known and place in common and _is_label(found, candidates):
            known[place] = _free_name(found, known.values())
        elif place not in known and found[0].part.word:
            known[place] = ""
        for one in found if known.get(place) else ():
            one.part.role, one.part.label = PathRole.LABEL, known[place]


def _candidates(file: StudyFile) -> Iterator[tuple[str, LabelCandidate]]:
    """Yields each possible label with a key for its position: its word, or else where it stands."""
    seen: dict[str, int] = defaultdict(int)
    has_concurrency = any(part.role is PathRole.CONCURRENCY for part in file.parts)
    for height, name in enumerate(reversed(file.names)):
        parts = name.with_role(PathRole.VARIANT)
        for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            if part.form is PartForm.NAMED and (part.word[1:] or part.value.isdigit()):  # not the machine c7g
                place = label = words.LABEL_NAMES.get(part.word, part.word)
            elif part.form is PartForm.NUMBER and words.SIZE.fullmatch(part.text):
                place, label = f"size {height}", "size"
            # Not the 2 of ndb_2_nodes, nor a version, nor what may be the concurrency.
            elif part.form is PartForm.NUMBER and part.number is not None and has_concurrency:
                if (after and after.form is PartForm.WORD) or (
                    before and before.text.lower() in words.PRODUCTS
                ):
                    continue
                place, label = f"number {height}", "n"
            else:
                continue
            seen[place] += 1
            if label not in RESERVED and len(label) < MAX_NAME_CHARS and is_setting(label, part.value):
                yield f"{place} {seen[place]}", LabelCandidate(file, name, part, label)


def _is_label(found: Sequence[LabelCandidate], candidates: Collection[PathPart]) -> bool:
    first = found[0].part
    if (
        first.word in words.SETTINGS
        or "=" in first.text
        or (first.word and words.SIZE.fullmatch(first.value))
    ):
        return True
    if len({one.part.value for one in found}) < 2:
        return False
    # `sync0` to `sync1000` beside `full-binlog`, and `sync0` alone beside `no-binlog`, is no sweep of both.
    values_by_rest: dict[str, set[str]] = defaultdict(set)
    for one in found:
        parts = one.name.parts if first.word else one.file.parts
        rest = [part.text for part in parts if part.role is PathRole.VARIANT and part not in candidates]
        values_by_rest["/".join(rest)].add(one.part.value)
    if not first.word and len(values_by_rest) < 2:
        return False
    return 2 * sum(len(values) > 1 for values in values_by_rest.values()) > len(values_by_rest)


def _free_name(found: Sequence[LabelCandidate], taken: Iterable[str]) -> str:
    label, taken = found[0].label, set(taken)
    return next(
        name for name in (label, *(f"{label}_{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )


def label_under_test(files: Sequence[StudyFile]) -> str | None:
    """Returns the label that names the variants, if nothing else does.

    Of several, it is the one with the fewest values.
    """
    counts: dict[tuple[str, ...], int] = defaultdict(int)
    values: dict[str, set[str]] = defaultdict(set)
    for file in files:
        counts[tuple(part.text for part in file.parts if part.role is PathRole.VARIANT)] += 1
        for part in file.parts:
            if part.label:
                values[part.label].add(part.value)
    usual = max(counts, key=counts.__getitem__)
    if counts[usual] < USUAL_SHARE * len(files) or not all({*usual} <= {*other} for other in counts):
        return None
    is_nameless = all(text.lower() in words.GENERIC for text in usual)
    ranked = sorted(
        (label in words.CONDITIONS or any(map(words.SIZE.fullmatch, found)), len(found), label)
        for label, found in values.items()
        if len(found) > 1
    )
    return next((label for is_condition, _, label in ranked if is_nameless or not is_condition), None)
