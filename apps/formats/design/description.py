"""Describes an inferred design as roles that a user can edit, and as the equivalent pattern."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from apps.formats.design import words
from apps.formats.design.files import StudyFile
from apps.formats.design.inference import Inferred
from apps.formats.design.parts import PartForm, PathName, PathPart, PathRole, joined
from apps.formats.names.patterns import OR, match_path
from apps.formats.ordering import natural_key

MAX_ALTERNATIVES = 4
SHOWN_VALUES = 12


@dataclass(frozen=True)
class Slot:
    """Where a part stands in a pattern, with the text that goes with its value."""

    part: str
    prefix: str = ""
    suffix: str = ""
    type: str = ""


@dataclass(frozen=True)
class PartRole:
    part: str
    role: str  # variant, workload, concurrency, repeat, batch or label
    label: str
    values: list[str]  # the first few, as they stand in the paths
    count: int


Template = tuple[str | Slot, ...]


@dataclass(frozen=True)
class Design:
    roles: list[PartRole]
    # None and empty where no pattern gives the files the same names.
    pattern: str | None
    templates: list[Template]


def describe(inferred: Inferred) -> Design | None:
    files = [file for file in inferred.files if file.stated.is_named_by_file and not file.stated.variant]
    if not files:
        return None
    roles: dict[str, PathPart] = {}
    texts = defaultdict(set)
    for file in files:
        for height, name in _names(file):
            for key, parts in _part_groups(name, height):
                if key:
                    roles.setdefault(key, parts[0])
                    texts[key].add(joined([parts]))
    listed = [
        PartRole(
            key,
            part.role.name.lower(),
            part.label,
            sorted(texts[key], key=natural_key)[:SHOWN_VALUES],
            len(texts[key]),
        )
        for key, part in roles.items()
    ]
    for is_typed in (False, True):
        found = dict.fromkeys(_template(file, is_typed) for file in files)
        templates = sorted(found, key=lambda template: -len(template))
        if len(templates) <= MAX_ALTERNATIVES:
            pattern = OR.join("".join(_text(piece, roles) for piece in one) for one in templates)
            if _is_equivalent(pattern, files, inferred):
                return Design(listed, pattern, templates)
    return Design(listed, None, [])


def _names(file: StudyFile) -> list[tuple[int, PathName]]:
    """Returns the path's names with their heights above the file, without leading constant folders."""
    names = list(enumerate(reversed(file.names)))[::-1]
    while names[1:] and len(names[0][1].with_role(PathRole.CONSTANT)) == len(names[0][1].parts):
        del names[0]
    return names


def _part_groups(name: PathName, height: int) -> Iterator[tuple[str, list[PathPart]]]:
    """Yields each group of neighbouring parts of one role, with its key if a user may edit it."""
    counts: dict[PathRole, int] = defaultdict(int)
    merged = (PathRole.VARIANT, PathRole.WORKLOAD, PathRole.CONSTANT, PathRole.SURPLUS)
    parts = [part for part in name.parts if part.form is not PartForm.OWN]
    for _, found in groupby(
        parts, lambda part: part.role if part.role in merged and not part.label else part
    ):
        first, *rest = found
        counts[first.role] += 1
        key = (
            f"label {first.label}"
            if first.label
            else f"{first.role.name.lower()} {height} {counts[first.role]}"
        )
        if first.role is PathRole.CONCURRENCY:
            key = "concurrency"
        yield (
            "" if first.role in (PathRole.CONSTANT, PathRole.SURPLUS, PathRole.IGNORED) else key,
            [first, *rest],
        )


def _template(file: StudyFile, is_typed: bool) -> Template:
    pieces: list[str | Slot] = []
    for height, name in _names(file):
        for key, parts in _part_groups(name, height):
            first = parts[0]
            if first.role is PathRole.SURPLUS:
                continue
            pieces.append(first.gap)
            if first.role is PathRole.CONSTANT:
                pieces.append(joined([parts]))
            elif not key:
                pieces.append("*")
            elif first.role is PathRole.VARIANT and not first.label and name.ends_at_version:
                pieces += [Slot(key, type="version"), "*"]
            else:
                pieces.append(_slot(key, parts, is_typed, pieces))
        pieces += [name.ending, "/" if height else ""]
    texts = groupby(filter(None, pieces), lambda piece: isinstance(piece, str))
    return tuple(
        piece for is_text, found in texts for piece in (["".join(map(str, found))] if is_text else found)
    )


def _slot(key: str, parts: Sequence[PathPart], is_typed: bool, earlier: Sequence[str | Slot]) -> Slot | str:
    first = parts[0]
    if first.role is PathRole.VARIANT:
        return Slot(key)
    if first.role is PathRole.WORKLOAD:
        is_script = not parts[1:] and (
            first.form is PartForm.SCRIPT or words.MAYBE_SCRIPT.fullmatch(first.text)
        )
        return Slot(key, type="script" if is_typed and is_script else "")
    prefix, suffix = first.text[: first.span[0]], first.text[first.span[1] :]
    if any(isinstance(piece, Slot) and piece.part == key for piece in earlier):
        return f"{prefix}*{suffix}"
    kind = ""
    if is_typed and first.role is not PathRole.CONCURRENCY:
        is_number = re.fullmatch(words.QUANTITY, first.value, re.I)
        is_date = first.form is PartForm.WORD and first.role is not PathRole.REPEAT
        kind = "date" if is_date else "number" if is_number else ""
    return Slot(key, prefix, suffix, kind)


def _text(piece: str | Slot, roles: dict[str, PathPart]) -> str:
    if isinstance(piece, str):
        return piece
    part = roles[piece.part]
    name = (
        part.label
        if part.role is PathRole.LABEL
        else "=".join(filter(None, [part.role.name.lower(), part.label]))
    )
    return f"{piece.prefix}{{{':'.join(filter(None, [name, piece.type]))}}}{piece.suffix}"


def _is_equivalent(pattern: str, files: Sequence[StudyFile], inferred: Inferred) -> bool:
    with suppress(ValueError):  # it has no placeholder, or a name has braces
        for file in files:
            fields = (match_path(pattern, file.stated.path) or [{}])[0]
            wanted = inferred.fields(file)
            if not (inferred.variants and file.text(PathRole.VARIANT)):  # the path does not name it
                fields["variant"] = wanted["variant"] = ""
            if fields != wanted:
                return False
        return True
    return False
