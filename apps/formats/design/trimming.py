"""Drops the words that are not needed to tell the variants apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from apps.formats.design import words
from apps.formats.design.files import NAMING, StudyFile
from apps.formats.design.parts import PartForm, PathName, PathPart, PathRole

# A name of so few words is one that somebody chose, and so is kept whole.
SHORT_WORDS = 3
LONG_CHARS = 24

Words = tuple[str, ...]


@dataclass(frozen=True)
class Trim:
    """The words to drop from the start and the end of one folder's or file's name."""

    before: Words = ()
    after: Words = ()
    ends_at_version: bool = False


@dataclass(frozen=True)
class PathLayout:
    root: Words  # what is left of the name of each folder that holds everything
    trims: tuple[Trim, ...]  # from the file's name upwards
    # What another upload must share to be more of the same study.
    labels: Words
    constants: Words

    def fits(self, file: StudyFile) -> bool:
        if len(file.names) < len(self.trims) or not {*self.labels} <= {part.label for part in file.parts}:
            return False
        shared = {*self.constants} & {part.text for part in file.parts}
        return bool(self.labels or shared) and 2 * len(shared) >= len(self.constants) * (not self.labels)


def common_ends(rows: Sequence[Sequence[str]]) -> tuple[Words, Words]:
    """Returns the words with which all rows begin, and those with which the rest of them end."""
    before = _common_start(rows)
    return before, _common_start([row[len(before) :][::-1] for row in rows])[::-1]


def _common_start(rows: Sequence[Sequence[str]]) -> Words:
    agreeing = takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    return tuple(column[0] for column in agreeing)


def leading_names(file: StudyFile) -> list[str]:
    """Returns each folder's name, with only the parts that may name the variant."""
    return [file.text(*NAMING, start=at, end=at + 1) for at in range(len(file.names) - 1)]


def root_of(files: Sequence[StudyFile]) -> Words:
    """Returns the leading folders that all files share, unless they may name the only variant."""
    shared = common_ends([leading_names(file) for file in files])[0]
    if len({file.full_name for file in files}) > 1:
        return shared
    top = re.findall(r"[a-z]+|\d", "".join(shared[:1]).lower())
    below = [
        text for name in files[0].names[1:] for text in _texts(name) if text.lower() not in words.GENERIC
    ]
    is_named_below = below and below[0][0].isalpha() and not words.MAYBE_SCRIPT.fullmatch(below[0])
    is_side = any(word in words.SIDES | words.PRODUCTS or word.isdigit() for word in top)
    return shared[:1] if files[1:] and is_named_below and not is_side else ()


def layout_of(files: Sequence[StudyFile]) -> PathLayout:
    root = root_of(files)
    is_plain = not any(
        part.label or part.role in (PathRole.BATCH, PathRole.WORKLOAD)
        for file in files
        for part in file.parts
    )
    is_short = all(_word_count(file.names[len(root) :]) <= SHORT_WORDS for file in files)
    if is_plain and all(
        file.wrapper and not file.title and _word_count(file.names) <= SHORT_WORDS for file in files
    ):
        root = () if _is_generic_top(files) else root
    is_lone = len({file.full_name for file in files}) == 1
    depth = min(len(file.names) for file in files) - len(root)
    rows = [[_texts(file.names[-1 - height]) for file in files] for height in range(depth)]
    trims = [_single_variant_trim(row[0]) if is_lone else _trim(row, is_plain and is_short) for row in rows]
    shared = set.intersection(
        *({part.text for part in file.parts if part.role is PathRole.VARIANT} for file in files)
    )
    labels = set.intersection(*({part.label for part in file.parts if part.label} for file in files))
    constants = sorted(text for text in shared if text.lower() not in words.GENERIC)
    layout = PathLayout(root, tuple(trims), tuple(sorted(labels)), tuple(constants))
    return _with_versions_cut(files, _with_every_name(files, layout, rows), rows)


def trim(file: StudyFile, layout: PathLayout, root_depth: int) -> None:
    for name in file.names:
        for part in name.with_role(*NAMING):
            part.role = PathRole.VARIANT
    for name in file.names[:root_depth]:
        _drop(name.with_role(PathRole.VARIANT), PathRole.CONSTANT)
    for name, ends in zip(reversed(file.names[root_depth:]), layout.trims, strict=False):
        parts, texts = _droppable(name), _texts(name)
        start = len(ends.before) if texts[: len(ends.before)] == ends.before else 0
        has_end = (
            len(texts) - start >= len(ends.after) and texts[len(texts) - len(ends.after) :] == ends.after
        )
        end = len(parts) - (len(ends.after) if has_end else 0)
        _drop([*parts[:start], *parts[end:]], PathRole.CONSTANT)
        name.ends_at_version = ends.ends_at_version and start < end and _is_version(texts[start])
        if name.ends_at_version:
            _drop(parts[start + 1 : end], PathRole.SURPLUS)


def _drop(parts: Sequence[PathPart], role: PathRole) -> None:
    for part in parts:
        part.role = role if not part.label else part.role


def _droppable(name: PathName) -> list[PathPart]:
    return [part for part in name.with_role(*NAMING) if part.form is not PartForm.OWN and not part.label]


def _texts(name: PathName) -> Words:
    return tuple(part.text for part in _droppable(name))


def _word_count(names: Sequence[PathName]) -> int:
    return sum(text.lower() not in words.GENERIC for name in names for text in _texts(name))


def _is_generic_top(files: Sequence[StudyFile]) -> bool:
    """Returns whether all files lie in a folder such as `results/`.

    The next folder is then part of the variant: `ssd/galera`.
    """
    return all(file.wrapper.rpartition("/")[2].lower() in words.GENERIC for file in files)


def _is_version(text: str) -> bool:
    return bool(re.fullmatch(words.VERSION, text))


def _single_variant_trim(texts: Words) -> Trim:
    return Trim(texts if _generic_count(texts) == len(texts) else ())


def _trim(rows: Sequence[Words], only_generic: bool) -> Trim:
    before, after = common_ends(rows)
    if only_generic:
        is_constant = len(set(rows)) == 1
        start = _generic_count(before)
        rest = before[start:] if is_constant else after
        return Trim(before[:start], rest[len(rest) - _generic_count(rest[::-1]) :])
    # `mysql-8.0` says more than `8.0`, `2_nodes` more than `2`, and `no-binlog` more than `no`.
    middles = [middle for row in rows if (middle := row[len(before) : len(row) - len(after)])]
    if any(middle[0][0].isdigit() or middle[0].lower() in words.SWITCHES for middle in middles):
        before = before if _generic_count(before[-1:]) else before[:-1]
    if any(middle[-1].isdigit() or middle[-1].lower() in words.NEGATIONS for middle in middles):
        after = after[1:] if after and after[0].isalpha() and not _generic_count(after[:1]) else after
    return Trim(before, after)


def _generic_count(texts: Words) -> int:
    return next((at for at, text in enumerate(texts) if text.lower() not in words.GENERIC), len(texts))


def _short_names(files: Sequence[StudyFile], layout: PathLayout) -> list[str]:
    for file in files:
        trim(file, layout, len(layout.root))
    return [file.text(PathRole.VARIANT) for file in files]


def _with_trim(layout: PathLayout, height: int, new: Trim) -> PathLayout:
    return replace(layout, trims=(*layout.trims[:height], new, *layout.trims[height + 1 :]))


def _with_every_name(
    files: Sequence[StudyFile], layout: PathLayout, rows: Sequence[Sequence[Words]]
) -> PathLayout:
    """Returns a layout that leaves no variant nameless: of `mysql` and `mysql-tuned`, both keep `mysql`."""
    varying_first = sorted(range(len(rows)), key=lambda height: len(set(rows[height])) == 1)
    for height in varying_first:
        ends = layout.trims[height]
        if all(_short_names(files, layout)):
            break
        layout = _with_trim(
            layout, height, Trim(ends.before[:-1], ends.after) if ends.before else Trim((), ends.after[1:])
        )
    return layout


def _with_versions_cut(
    files: Sequence[StudyFile], layout: PathLayout, rows: Sequence[Sequence[Words]]
) -> PathLayout:
    """Returns a layout that ends long names at their version, if they stay distinct.

    So `mariadb/10.11.16-MariaDB-ubu2204` becomes `mariadb/10.11.16`.
    """
    for height, ends in enumerate(layout.trims):
        firsts = [row[len(ends.before) :][:1] for row in rows[height]]
        if all(first and _is_version(*first) for first in firsts):
            names, cut = (
                _short_names(files, layout),
                _with_trim(layout, height, Trim(ends.before, ends.after, True)),
            )
            if max(map(len, names)) > LONG_CHARS and len(set(_short_names(files, cut))) == len(set(names)):
                layout = cut
    return layout
