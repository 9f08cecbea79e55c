"""Gives each run its variant, workload, concurrency and labels, from the upload's fields and its path."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from apps.formats.design.description import Design, describe
from apps.formats.design.files import runs_by_file
from apps.formats.design.inference import infer, learn_from_pattern
from apps.formats.design.memory import NamingMemory
from apps.formats.files.documents import FileProblem, Unreadable
from apps.formats.files.paths import ARCHIVE_SUFFIX
from apps.formats.model import ParsedRun
from apps.formats.names.path_names import folder_names, is_sheet, split_path, variant_in_stem
from apps.formats.names.patterns import FIELDS, match_path
from apps.formats.options import ReadOptions
from apps.formats.series.operations import with_phase


@dataclass(frozen=True)
class NamedRun:
    run: ParsedRun
    # What the pattern's placeholders matched, and the folder that the pattern does not account for.
    fields: dict[str, str]
    folder: str
    # The last part of the variant, and whether the user chose it. Folders go before it.
    name: str = ""
    is_named: bool = False


@dataclass(frozen=True)
class NamingResult:
    placed: list[NamedRun]  # in the order of the runs
    problems: list[FileProblem]
    naming: Mapping[str, Any] | None = None  # for the experiment to remember
    design: Design | None = None


def name_runs(runs: Sequence[ParsedRun], options: ReadOptions) -> NamingResult:
    """Names the runs that are not left out: by a pattern, given or remembered, or else by their design."""
    by_file: dict[str, list[ParsedRun]] = defaultdict(list)
    for run in runs:
        by_file[run.paths[0]].append(run)
    for path in options.leave_out:
        by_file.pop(path, None)
    files = list(by_file.values())
    if options.naming is None or options.merge or options.recording:
        return NamingResult(*_name_files(files, options), options.naming)
    memory = NamingMemory.load(options.naming, options.variants)
    if options.pattern:
        placed, problems = _name_files(files, options)
        if placed and not options.variant:
            memory = _with_pattern(memory, options, runs, placed)
        return NamingResult(placed, problems, memory.dump())
    by_pattern: dict[str | None, list[list[ParsedRun]]] = defaultdict(list)
    for file in files:
        by_pattern[memory.pattern_for(file[0].paths[0])].append(file)
    placed, design = [], None
    others = [run for file in by_pattern.pop(None, ()) for run in file]
    for pattern, matching in by_pattern.items():
        placed += _name_files(matching, replace(options, pattern=pattern))[0]
    if others:
        memory.variants = {*memory.variants, *(str(item.run.variant) for item in placed)}
        inferred, memory, design = _name_by_inference(others, options, memory)
        placed += inferred
    order = {path: at for at, path in enumerate(by_file)}
    placed.sort(key=lambda item: order[item.run.paths[0]])
    return NamingResult(placed, [], memory.dump(), design)


def _with_pattern(
    memory: NamingMemory, options: ReadOptions, runs: Sequence[ParsedRun], placed: list[NamedRun]
) -> NamingMemory:
    matched = {item.run.paths[0]: {**item.fields, "variant": str(item.run.variant)} for item in placed}
    stated = list(runs_by_file([run for run in runs if run.paths[0] in matched]))
    if not memory.patterns and (learnt := learn_from_pattern(stated, matched, memory, options.experiment)):
        return learnt
    memory.remember(str(options.pattern), (item.folder for item in placed))
    return memory


def _name_by_inference(
    runs: Sequence[ParsedRun], options: ReadOptions, memory: NamingMemory
) -> tuple[list[NamedRun], NamingMemory, Design | None]:
    groups = runs_by_file(runs)
    inferred = infer(list(groups), memory, options.experiment, has_variant=bool(options.variant))
    variants_in = Counter(stated.path for stated in groups)
    placed = {}
    for file, group in zip(inferred.files, groups.values(), strict=True):
        fields, (top, *_) = inferred.fields(file), split_path(file.stated.path)[0].split("/")
        variant, origin = fields.get("variant"), top if ARCHIVE_SUFFIX.search(top) else ""
        if options.variant:
            own = file.stated.variant if variants_in[file.stated.path] > 1 else None
            variant = "/".join(filter(None, [options.variant, own]))
        for run in group:
            named = _with_fields(run, _unstated(fields, run), options)
            named = replace(named, variant=variant, origin=None if options.variant else origin)
            placed[id(run)] = NamedRun(named, fields, "")
    return [placed[id(run)] for run in runs], inferred.memory, describe(inferred)


def _unstated(fields: dict[str, str], run: ParsedRun) -> dict[str, str]:
    """Returns the inferred fields, except those that a table's own columns state."""
    own = {*run.labels, *(["workload"] if run.workload else [])} if run.tool == "table" else ()
    return {name: value for name, value in fields.items() if name not in own}


def _name_files(
    files: Iterable[list[ParsedRun]], options: ReadOptions
) -> tuple[list[NamedRun], list[FileProblem]]:
    """Names the runs by a pattern, or else by their whole paths."""
    placed: list[NamedRun] = []
    problems = []
    for runs in files:
        try:
            placed += _name_file(runs, options)
        except Unreadable as error:
            problems.append(error.problem(runs[0].paths[0]))
    return _with_variants(placed, options), problems


def _match(run: ParsedRun, pattern: str | None) -> tuple[dict[str, str], str]:
    if not pattern:
        return {}, split_path(run.paths[0])[0]
    for path in run.paths:
        if found := match_path(pattern, path):
            return found
    raise Unreadable(f"does not match the pattern {pattern}", "pattern")


def _name_file(runs: list[ParsedRun], options: ReadOptions) -> list[NamedRun]:
    fields, folder = _match(runs[0], options.pattern)
    runs = [_with_fields(run, fields, options) for run in runs]
    # In a file that sweeps 8, 16 and 32 threads, a 16 in the name means something else.
    levels = {run.concurrency for run in runs} - {None}
    stem, repeat = variant_in_stem(
        split_path(runs[0].paths[0])[1], levels.pop() if len(levels) == 1 else None, folder
    )
    if options.pattern:
        stem = ""  # the pattern has accounted for the file's name
    elif repeat:
        runs = [
            replace(run, labels={"repeat": repeat, **run.labels}, path_labels=("repeat",)) for run in runs
        ]
    given = options.variant or fields.get("variant")
    if not given:
        return [NamedRun(run, fields, folder, run.variant or stem) for run in runs]
    if len({run.variant for run in runs}) == 1:
        return [NamedRun(run, fields, folder, given, is_named=True) for run in runs]
    # One name for a table of several variants would pool them.
    names = [f"{given}/{run.variant}" if run.variant else given for run in runs]
    return [NamedRun(run, fields, folder, name, is_named=True) for run, name in zip(runs, names, strict=True)]


def _with_fields(run: ParsedRun, fields: dict[str, str], options: ReadOptions) -> ParsedRun:
    warnings = list(run.warnings)
    concurrency, source = options.concurrency, "upload"
    if concurrency is None and "concurrency" in fields:
        concurrency, source = int(fields["concurrency"]), "path"
    if options.merge:
        concurrency = None  # it describes the merged run, not each client
    if run.concurrency is not None and concurrency not in (None, run.concurrency):
        warnings.append(concurrency_conflict(source, concurrency, run.concurrency))
    workload = with_phase(options.workload or fields.get("workload"), run.options)
    labels = {key: value for key, value in fields.items() if key not in FIELDS} | dict(options.labels)
    if "client" in fields and not options.merge:
        labels.setdefault("client", fields["client"])
    if run.tool == "table":
        # A table's own columns tell its rows apart; one value for them all would pool the rows.
        kept = [f"label {key}" for key in labels if run.labels.get(key, labels[key]) != labels[key]]
        kept += ["workload"] if workload and run.workload not in (None, workload) else []
        warnings += [f"The table has its own {name}, which is used." for name in kept]
        labels, workload = labels | dict(run.labels), run.workload or workload
    return replace(
        run,
        workload=workload or run.workload,
        concurrency=concurrency if run.concurrency is None else run.concurrency,
        labels={**run.labels, **labels},
        path_labels=tuple(
            key for key in labels if labels[key] == fields.get(key) and key not in options.labels
        ),
        batch=fields.get("batch"),
        warnings=tuple(warnings),
    )


def with_start(runs: Sequence[ParsedRun], started_at: datetime) -> list[ParsedRun]:
    """Returns the runs with `started_at` as the start of each file's first run.

    Later runs keep their distance from it, if that is known.
    """
    firsts: dict[str, ParsedRun] = {}
    result = []
    for run in runs:
        first = firsts.setdefault(run.paths[0], run)
        start: datetime | None = run.started_at
        if run is first or (run.tool == "table" and start is None):
            start = started_at
        elif start and first.started_at:
            start = started_at + (start - first.started_at)
        result.append(replace(run, started_at=start))
    return result


def concurrency_conflict(source: str, stated: int | None, printed: int) -> str:
    return f"The {source} gives a concurrency of {stated}, but the file says {printed}, which is used."


def _variant(item: NamedRun, *, in_full: bool) -> str:
    if item.is_named and not in_full:
        return item.name
    parts = folder_names(item.folder, in_full=in_full)
    path = item.run.paths[0]
    if in_full and is_sheet(path) and item.run.variant:
        parts.append(split_path(path)[1])
    if item.name:
        parts.append(item.name)
    return "/".join(parts or folder_names(item.folder, in_full=True)) or "default"


def _origin(item: NamedRun) -> str:
    archive = [top] if ARCHIVE_SUFFIX.search(top := item.folder.partition("/")[0]) else []
    return "/".join(archive + (folder_names(item.folder, in_full=False) if item.is_named else []))


def _with_variants(placed: list[NamedRun], options: ReadOptions) -> list[NamedRun]:
    """Gives each run its short variant, or the full one where the short one would pool different folders."""
    short = [_variant(item, in_full=False) for item in placed]
    origins: dict[str, set[str]] = defaultdict(set)
    for item, variant in zip(placed, short, strict=True):
        path = item.run.paths[0]
        origins[variant].add(path if is_sheet(path) and item.run.variant else item.folder)
    result = []
    for item, variant in zip(placed, short, strict=True):
        if len(origins[variant]) > 1 and not options.variant:
            variant = _variant(item, in_full=True)
        origin = None if options.variant else _origin(item)
        result.append(replace(item, run=replace(item.run, variant=variant, origin=origin)))
    return result
