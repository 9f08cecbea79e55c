"""Finds the parts of the paths that name the workload."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass

from apps.formats.design import words
from apps.formats.design.concurrency import NEARLY_ALL
from apps.formats.design.files import StudyFile
from apps.formats.design.parts import PartForm, PathPart, PathRole, split
from apps.formats.design.trimming import Words, common_ends


@dataclass(frozen=True)
class WorkloadRule:
    """Where the paths name the workload: by a known script, or by some words of one name in every path."""

    scripts: bool = True  # such as `oltp_read_only`
    short_scripts: bool = False  # such as `rw` or `insert`
    restated: bool = False  # the runs state their scripts themselves, in better words
    # Of the name, from the file's upwards, and the words before and after the workload.
    height: int | None = None
    before: Words = ()
    after: Words = ()
    # Where the variant stands there too: the workloads, each as its words joined by slashes.
    names: Words = ()


def workload_rule(files: Sequence[StudyFile]) -> WorkloadRule:
    scripts = [_script(file, short=True) for file in files]
    texts = [part.text.lower() for part in scripts if part]
    is_everywhere = len(texts) >= NEARLY_ALL * len(files)
    # In read-only-sum and read-only-count, the rest of the name is no variant.
    for height in range(min(len(file.names) for file in files)):
        rule = _named_workloads(files, height)
        if rule and not (is_everywhere and _are_apart(files, scripts, height)):
            return rule
    if len(set(texts)) > 1:
        return WorkloadRule(short_scripts=is_everywhere)
    pairs = [(file, part) for file, part in zip(files, scripts, strict=True) if part]
    if any(_is_only_name(file, part) for file, part in pairs):
        return WorkloadRule(scripts=False)
    return WorkloadRule(
        short_scripts=is_everywhere and set(texts) <= words.SHORT_SCRIPTS,
        restated=any(file.stated.workload not in (None, part.text) for file, part in pairs),
    )


def names_workload(file: StudyFile, rule: WorkloadRule) -> bool:
    if rule.height is None:
        return rule.short_scripts and _script(file, short=True) is not None
    return rule.height < len(file.names) and bool(_operations(_words_at(file, rule.height)))


def mark_workload(file: StudyFile, rule: WorkloadRule, scripts: MutableMapping[str, str]) -> None:
    """Marks the parts of the path that name the workload.

    `scripts` has the word in the paths for each workload that runs have stated.
    """
    parts: list[PathPart] = []
    if rule.height is not None and rule.height < len(file.names):
        parts = _words_at(file, rule.height)
        texts = tuple(part.text for part in parts)
        start = len(rule.before) if texts[: len(rule.before)] == rule.before else 0
        end = len(parts) - (len(rule.after) if texts[len(texts) - len(rule.after) :] == rule.after else 0)
        parts = parts[start:end]
        parts = _known_end(parts, rule.names) if rule.names else parts
    elif rule.scripts and (script := _script(file, rule.short_scripts)):
        parts, stated = [script], file.stated.workload
        if rule.restated and stated and scripts.setdefault(stated, script.text) == script.text:
            parts, script.role = [], PathRole.IGNORED
    for part in parts:
        part.role = PathRole.WORKLOAD


def _script(file: StudyFile, short: bool) -> PathPart | None:
    """Returns the part that names a script: the most exact one, or else the nearest to the file."""
    parts = [part for name in reversed(file.names) for part in name.with_role(PathRole.VARIANT)]
    known = sorted((part for part in parts if part.form is PartForm.SCRIPT), key=lambda part: -len(part.text))
    likely = [
        part
        for part in parts
        if short and part.form is PartForm.WORD and words.MAYBE_SCRIPT.fullmatch(part.text)
    ]
    return next(iter([*known, *likely]), None)


def _is_only_name(file: StudyFile, script: PathPart) -> bool:
    """Returns whether the script is all that could name the variant."""
    return not file.title and set(map(str.lower, _rest(file, [script]))) <= words.GENERIC


def _words_at(file: StudyFile, height: int) -> list[PathPart]:
    return [
        part for part in file.names[-1 - height].with_role(PathRole.VARIANT) if part.form is not PartForm.OWN
    ]


def _operations(parts: Iterable[PathPart]) -> set[str]:
    return {
        word
        for part in parts
        for word in re.split("[-_]", part.text.lower())
        if word in words.OPERATIONS or part.form is PartForm.SCRIPT
    }


def _known_end(parts: list[PathPart], names: Words) -> list[PathPart]:
    ends = (end for size in range(len(parts), 0, -1) for end in (parts[-size:], parts[:size]))
    return next((end for end in ends if "/".join(part.text for part in end) in names), [])


def _shared_ends(operations: Mapping[Words, set[str]], step: int) -> dict[Words, Words]:
    """Returns each name's workload, if every name is a variant and then a workload that variants share.

    With a `step` of -1 the workload comes first.
    """
    texts = [text[::step] for text in operations]
    variants = defaultdict(set)
    for text in texts:
        for at in range(1, len(text)):
            variants[text[at:]].add(text[:at])
    halves = {}
    for text in texts:
        starts = (at for at in range(1, len(text)) if len({one[-1] for one in variants[text[at:]]}) > 1)
        at = next(starts, 0)
        if not at or _operations(split("-".join(text[:at][::step])).parts):
            return {}
        halves[text[::step]] = text[:at], text[at:][::step]
    return {text: pair[1] for text, pair in halves.items()} if _is_crossed(halves.values()) else {}


def _named_workloads(files: Sequence[StudyFile], height: int) -> WorkloadRule | None:
    """Returns a rule if what varies in one name reads like workloads, or follows the runs' own scripts."""
    whole = [_words_at(file, height) for file in files]
    before, after = common_ends([[part.text for part in parts] for parts in whole])
    middles = [parts[len(before) : len(parts) - len(after)] for parts in whole]
    texts = [tuple(part.text for part in parts) for parts in middles]
    operations = dict(zip(texts, map(_operations, middles), strict=True))
    if len(operations) < 2 or not all(texts):
        return None
    shared = _shared_ends(operations, 1) or _shared_ends(operations, -1)
    elsewhere = [(text, _rest(file, parts)) for file, parts, text in zip(files, whole, texts, strict=True)]
    has_variants = len({rest for _, rest in elsewhere}) > 1
    if has_variants and not shared and not _is_crossed(elsewhere):
        return None
    # Not read-committed and repeatable-read, which share their one such word.
    looks_like_workloads = (
        2 * sum(map(bool, operations.values())) > len(operations)
        and len(set(map(frozenset, filter(None, operations.values())))) > 1
    )
    printed = {(text, file.stated.workload) for text, file in zip(texts, files, strict=True)}
    is_printed = (
        has_variants and len(printed) == len(operations) and len({one for _, one in printed} - {None}) > 1
    )
    if not (looks_like_workloads or is_printed):
        return None
    return WorkloadRule(
        height=height, before=before, after=after, names=tuple(sorted({*map("/".join, shared.values())}))
    )


def _rest(file: StudyFile, without: Sequence[PathPart]) -> tuple[str, ...]:
    return tuple(part.text for part in file.parts if part.role is PathRole.VARIANT and part not in without)


def _are_apart(files: Sequence[StudyFile], scripts: Sequence[PathPart | None], height: int) -> bool:
    """Returns whether the words beside the scripts go with several of them, as variants do."""
    pairs = [
        (tuple(part.text for part in _words_at(file, height) if part is not script), script.text)
        for file, script in zip(files, scripts, strict=True)
        if script
    ]
    return _is_crossed(pairs) or len({script for _, script in pairs}) == 1


def _is_crossed(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Returns whether most first values occur with several second ones."""
    partners = defaultdict(set)
    for first, second in pairs:
        partners[first].add(second)
    return 2 * sum(len(found) > 1 for found in partners.values()) > len(partners)
