"""Names stored runs by a pattern, as their upload would have, in place of what their paths gave before."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from apps.formats.files.paths import ARCHIVE_SUFFIX, name_of
from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.model import ParsedRun
from apps.formats.names.bounds import bounded
from apps.formats.names.run_naming import NamedRun, name_runs
from apps.formats.options import ReadOptions
from apps.runs.regrouping.actions import RunSource
from apps.runs.regrouping.names import Names

# The fields of an upload that a pattern can take the place of.
REPLACEABLE = ("pattern", "variant", "workload")
_WORD = re.compile(r"[^\W_]+")

Read = tuple[RunSource, Names]


@dataclass(frozen=True)
class PatternMatch:
    names: Names
    warnings: tuple[str, ...]


def with_path_labels(runs: Sequence[Read], options: ReadOptions) -> list[Read]:
    """Returns the runs of one upload with `path_labels`, worked out from its fields where they lack it."""
    known = list(runs)
    for indexes in _by_file(runs):
        source, first = runs[indexes[0]]
        if first.path_labels is not None:
            continue
        given = {"repeat": first.labels.get("repeat", "")}
        if options.pattern:
            earlier = _earlier_placing(source, options)
            given = dict(earlier.labels) if earlier else {}
        elif given["repeat"] not in name_of(source.paths[0]):
            given = {}
        # One that differs between the rows of a table is its own column.
        keys = sorted(
            key
            for key, value in given.items()
            if key not in options.labels and all(runs[at][1].labels.get(key) == value for at in indexes)
        )
        for at in indexes:
            known[at] = runs[at][0], replace(runs[at][1], path_labels=keys)
    return known


def by_pattern(
    pattern: str, runs: Sequence[Read], options: ReadOptions, kept: ReadOptions
) -> list[PatternMatch | None]:
    """Returns the new names of one upload's runs, and None for those that the pattern does not match.

    `options` are that upload's fields, and `kept` those of them that win over the pattern.
    """
    runs = with_path_labels(runs, options)
    bare = [run for indexes in _by_file(runs) for run in _bare_runs(runs, indexes, options)]
    found: list[PatternMatch | None] = [None] * len(runs)
    for item in _placed(bare, pattern, options):
        before = runs[item.run.position][1]
        found[item.run.position] = _matched(item, before, options, kept)
    return found


def with_archive(origin: str | None, stored: str | None, path: str) -> str | None:
    """Returns `origin` prefixed with the upload's archive, whose name only the `stored` origin has."""
    top = (stored or "").partition("/")[0]
    is_archive = ARCHIVE_SUFFIX.search(top) and top != path.partition("/")[0]
    return "/".join(filter(None, [top, origin])) if is_archive and origin is not None else origin


def _placed(runs: Sequence[ParsedRun], pattern: str | None, options: ReadOptions) -> list[NamedRun]:
    return name_runs(runs, ReadOptions(pattern=pattern, merge=options.merge, naming=None)).placed


def _by_file(runs: Sequence[Read]) -> list[list[int]]:
    files = defaultdict(list)
    for index, (source, _) in enumerate(runs):
        files[source.paths[0]].append(index)
    return list(files.values())


def _earlier_placing(source: RunSource, options: ReadOptions) -> ParsedRun | None:
    """Returns what the upload's own pattern took from the path."""
    run = ParsedRun(source.tool, paths=tuple(source.paths))
    placed = _placed([run], options.pattern, options)
    return placed[0].run if placed else None


def _bare_runs(runs: Sequence[Read], indexes: Sequence[int], options: ReadOptions) -> list[ParsedRun]:
    """Returns the runs of one file as its reader gave them. Their `position` is their index."""
    source, names = runs[indexes[0]][0], [runs[at][1] for at in indexes]
    variants: Sequence[str | None] = [None] * len(names)
    given = None
    if source.tool == "table":
        variants = _own_variants([one.variant for one in names], f"{source.paths[0]}/{options.variant or ''}")
        earlier = _earlier_placing(source, options) if options.pattern else None
        given = options.workload or (earlier and earlier.workload)
    return [
        ParsedRun(
            source.tool,
            paths=tuple(source.paths),
            position=at,
            variant=variant,
            # A table's own workload would win over the pattern's.
            workload=None if one.workload == given else one.workload,
            concurrency=one.concurrency,
            labels={key: value for key, value in one.labels.items() if key not in (one.path_labels or ())},
        )
        for at, one, variant in zip(indexes, names, variants, strict=True)
    ]


def _own_variants(variants: Sequence[str], given: str) -> list[str | None]:
    """Returns what a table's own column said: the variants without the start that is found in `given`."""
    words = {*_WORD.findall(given), "default"}

    def is_given(part: str) -> bool:
        return words.issuperset(_WORD.findall(part))

    distinct = set(variants)
    own = {variant: "/".join(dropwhile(is_given, variant.split("/"))) for variant in distinct}
    if len(distinct) > 1:
        own = {variant: name or variant.rpartition("/")[2] for variant, name in own.items()}
    if len(set(own.values())) < len(distinct):
        return list(variants)
    return [own[variant] or None for variant in variants]


def _matched(item: NamedRun, before: Names, options: ReadOptions, kept: ReadOptions) -> PatternMatch:
    run = bounded(item.run, DEFAULT_LIMITS)
    given = {key: value for key, value in before.labels.items() if key in options.labels}
    own = before.labels.keys() - set(before.path_labels or ())
    after = Names(
        variant=str(run.variant),
        workload=before.workload
        if kept.workload or (options.workload and not run.workload)
        else run.workload,
        concurrency=run.concurrency,
        batch=run.batch,
        labels={**run.labels, **given},
        path_labels=sorted(run.labels.keys() - own - given.keys()),
        origin=run.origin,
    )
    if kept.variant or (options.variant and "variant" not in item.fields):
        after = replace(after, variant=before.variant, origin=None)
    return PatternMatch(after, run.warnings)
