"""Gives every part of every path its role, and every variant its name."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from apps.formats.design import words
from apps.formats.design.concurrency import find_concurrency
from apps.formats.design.files import NAMING, FileFacts, StudyFile, files_of
from apps.formats.design.labels import find_labels, label_under_test
from apps.formats.design.memory import NamingMemory
from apps.formats.design.parts import PathRole
from apps.formats.design.phases import mark_phases
from apps.formats.design.stamps import label_unbatched_stamps, unmark_stray_numbers
from apps.formats.design.trimming import PathLayout, layout_of, leading_names, root_of, trim
from apps.formats.design.workloads import WorkloadRule, mark_workload, names_workload, workload_rule

DEFAULT_VARIANT = "default"


@dataclass(frozen=True)
class Inferred:
    files: list[StudyFile]  # in the order given
    variants: dict[str, str]  # by full name
    memory: NamingMemory  # with what these files have added

    def fields(self, file: StudyFile) -> dict[str, str]:
        """Returns the file's fields, as a pattern's placeholders would match them."""
        fields = {part.label: part.value for part in file.parts if part.label}
        for name, role in (("repeat", PathRole.REPEAT), ("batch", PathRole.BATCH)):
            fields[name] = "/".join(part.value for part in file.parts if part.role is role)
        fields["concurrency"] = next(
            (part.value for part in file.parts if part.role is PathRole.CONCURRENCY), ""
        )
        fields |= {"workload": file.text(PathRole.WORKLOAD), "variant": self.variants.get(_key(file), "")}
        return {name: value for name, value in fields.items() if value}


def infer(
    stated: Sequence[FileFacts], memory: NamingMemory, experiment: str | None, has_variant: bool
) -> Inferred:
    """Works out the role of each part of the paths, and the variants' names.

    With `has_variant` the user names the variant, and the paths give only the rest.
    """
    inferred = _infer(files_of(stated, experiment), memory.copy(), has_variant)
    wrappers = defaultdict(set)
    for file in inferred.files:
        wrappers[_key(file)].add(file.wrapper)
    # a.zip and b.zip may be all that tells their runs apart.
    if telling := {wrapper for found in wrappers.values() if len(found) > 1 for wrapper in found}:
        return _infer(files_of(stated, experiment, telling), memory.copy(), has_variant)
    return inferred


def learn_from_pattern(
    stated: Sequence[FileFacts],
    matched: Mapping[str, Mapping[str, str]],
    memory: NamingMemory,
    experiment: str | None,
) -> NamingMemory | None:
    """Returns a memory with which inference gives these files the `matched` fields, or None if none does.

    That suits later files better than the pattern does, which knows no `run2` unless it has one.
    """
    wanted = [matched[one.path] for one in stated]
    first = infer(stated, memory, experiment, has_variant=False)
    found = [first.fields(file) for file in first.files]
    names = {tuple(fields.get(name) for fields in wanted): name for name in wanted[0]}
    renamed = memory.copy()
    for place, label in first.memory.labels.items():
        renamed.labels[place] = label and names.get(tuple(fields.get(label) for fields in found), label)
    second = infer(stated, renamed, experiment, has_variant=False)
    return second.memory if [second.fields(file) for file in second.files] == wanted else None


def _key(file: StudyFile) -> str:
    return file.full_name or file.title or file.wrapper.rpartition("/")[2] or DEFAULT_VARIANT


def _infer(files: list[StudyFile], memory: NamingMemory, has_variant: bool) -> Inferred:
    unmark_stray_numbers(files)
    find_concurrency(files, memory.concurrency)
    mark_phases(files)
    find_labels(files, memory.labels)
    groups: dict[tuple[PathLayout, WorkloadRule] | None, list[StudyFile]] = defaultdict(list)
    for file in files:
        if not (has_variant or file.title or file.text(PathRole.VARIANT, PathRole.LABEL)):
            for part in (part for part in file.parts if part.role is PathRole.REPEAT):
                part.role = PathRole.VARIANT  # `run1` is all that names this variant
        fitting = (
            known for known in memory.layouts[::-1] if known[0].fits(file) or _has_workload(file, *known)
        )
        groups[next(fitting, None)].append(file)
    roots = {layout.root for layout, _ in memory.layouts} - {()}
    depths: dict[StudyFile, int] = {}
    for known, group in groups.items():
        rule = known[1] if known else workload_rule(group)
        for file in group:
            mark_workload(file, rule, memory.scripts)
        if not (known or has_variant or memory.variants) and (label := label_under_test(group)):
            memory.under_test.add(label)
        for part in (part for file in group for part in file.parts if part.label in memory.under_test):
            part.role = PathRole.VARIANT
        layout = known[0] if known else layout_of(group)
        own = root_of(group) if known else layout.root
        if roots and not known and own not in roots:
            layout = replace(layout, root=())
        for file in group:
            depths[file] = _root_depth(file, layout, roots, len(own))
            trim(file, layout, depths[file])
        is_informative = layout.labels or layout.constants or rule != WorkloadRule()
        if is_informative and not known and (layout, rule) not in memory.layouts:
            memory.layouts.append((layout, rule))
    label_unbatched_stamps(files)
    return Inferred(files, {} if has_variant else _variants(depths, memory), memory)


def _has_workload(file: StudyFile, layout: PathLayout, rule: WorkloadRule) -> bool:
    """Returns whether the file fits a remembered study that only its workloads identify."""
    is_as_deep = len(file.names) in (len(layout.trims), len(layout.trims) + len(layout.root))
    return is_as_deep and not layout.labels and names_workload(file, rule)


def _root_depth(file: StudyFile, layout: PathLayout, roots: set[tuple[str, ...]], shared: int) -> int:
    """Returns how many leading folders stay out of the variant.

    Once an experiment has had a root folder, any other one is part of the variant.
    """
    room = len(file.names) - len(layout.trims)
    if roots:
        leading = tuple(leading_names(file))
        return min(room, max((len(root) for root in roots if leading[: len(root)] == root), default=0))
    return min(room, shared)


def _variants(root_depths: dict[StudyFile, int], memory: NamingMemory) -> dict[str, str]:
    """Returns the shortest names that tell the variants from each other and from the stored ones."""
    files = {_key(file): file for file in reversed(root_depths)}
    # The longest full name behind each name that is in use.
    owners = {name: key for key, name in sorted(memory.names.items(), key=lambda pair: len(pair[0]))}
    names: dict[str, str] = {}
    used: set[str] = set()
    for key in sorted(files, key=len, reverse=True):
        is_stored = key in memory.variants and not _missing_words(key, owners.get(key, key))
        if (name := memory.names.get(key, key if is_stored else None)) and name not in used:
            names[key] = name
            used.add(name)
    fresh = {key: file for key, file in files.items() if key not in names}
    taken = {*memory.variants, *owners, *used}
    short = {key: file.text(PathRole.VARIANT) or file.title or key for key, file in fresh.items()}
    rooted = {
        key: "/".join(filter(None, [file.text(*NAMING, end=root_depths[file]), short[key]]))
        for key, file in fresh.items()
    }
    whole = {
        key: f"{key} without {_missing_words(key, owners.get(key, '')) or 'a folder'}"
        if key in taken
        else key
        for key in fresh
    }
    chosen = next((one for one in (short, rooted) if len({*one.values()} - taken) == len(fresh)), whole)
    memory.names |= {
        key: name for key, name in chosen.items() if name != key or not fresh[key].stated.variant
    }
    # The same files may come again from inside their folder.
    for key, file in fresh.items() if chosen is short else ():
        if inner := root_depths[file] and file.text(*NAMING, start=root_depths[file]):
            memory.names.setdefault(inner, chosen[key])
    return names | chosen


def _missing_words(key: str, other: str) -> str:
    """Returns the words of another full name that this one does not have."""
    own, theirs = (re.split(r"[-_., /]+", one) for one in (key, other))
    return " ".join(word for word in theirs if word not in own and word.lower() not in words.GENERIC)
