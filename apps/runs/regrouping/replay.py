"""Applies an experiment's regroupings to the runs of a later upload, and notes that for Undo."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from apps.formats.design.files import bare_folder
from apps.formats.model import ParsedRun
from apps.formats.options import ReadOptions
from apps.runs.importing.known import ends_alike, parts_of
from apps.runs.models import Experiment, RegroupedRun, Regrouping, Run
from apps.runs.regrouping.actions import Action, RunSource, renamed
from apps.runs.regrouping.names import Names, difference
from apps.runs.regrouping.patterns import Read, by_pattern, with_archive
from apps.runs.regrouping.writing import finish


@dataclass(frozen=True, eq=False)
class RegroupedParsedRun(ParsedRun):
    # The id of each regrouping that changed it, in order, and its names before that.
    earlier_names: tuple[tuple[int, Names], ...] = ()


def as_regrouped(
    experiment: Experiment | None, runs: Sequence[ParsedRun], options: ReadOptions
) -> list[ParsedRun]:
    """Returns freshly named runs with the names that the experiment's active regroupings give them."""
    if experiment is None:
        return list(runs)
    finish(experiment.regroupings.all())  # or these runs would be matched with half-renamed ones
    if not (active := experiment.regroupings.filter(undone_at=None).order_by("id")):
        return list(runs)
    names = [_names_of(run) for run in runs]
    sources = [RunSource(run.tool, run.paths) for run in runs]
    earlier: list[list[tuple[int, Names]]] = [[] for _ in runs]
    for regrouping in active:
        if regrouping.action in (Action.RENAME_VARIANT, Action.SWAP):
            known = _earlier_variant_names(regrouping, runs, [one.variant for one in names])
            names = [
                replace(one, variant=known[one.variant]) if one.variant in known else one for one in names
            ]
        for index, after in enumerate(_replay(regrouping, list(zip(sources, names, strict=True)), options)):
            if after != names[index]:
                earlier[index].append((regrouping.pk, names[index]))
                names[index] = after
    return [
        _named(run, after, steps) if steps else run
        for run, after, steps in zip(runs, names, earlier, strict=True)
    ]


def _replay(regrouping: Regrouping, runs: Sequence[Read], options: ReadOptions) -> list[Names]:
    if regrouping.action != Action.PATTERN:
        return [renamed(regrouping, names) for _, names in runs]

    def winning(name: str) -> str | None:
        """Returns the upload's field, or None if it has a value that the pattern was applied to correct."""
        value: str | None = getattr(options, name)
        return None if value in regrouping.replaced_fields.get(name, ()) else value

    if winning("pattern") not in (None, regrouping.pattern):
        return [names for _, names in runs]
    kept = ReadOptions(variant=winning("variant"), workload=winning("workload"))
    found = by_pattern(regrouping.pattern, runs, options, kept)
    if not (options.pattern or kept.variant):
        # The pattern leaves out the folders above it, and so would pool a new folder with the stored ones.
        origins = regrouping.experiment.runs.exclude(origin=None).values_list("origin", flat=True).distinct()
        known = {"", *(bare_folder(str(origin)) for origin in origins)}
        found = [one if one and bare_folder(one.names.origin or "") in known else None for one in found]
    return [matched.names if matched else names for matched, (_, names) in zip(found, runs, strict=True)]


def _names_of(run: ParsedRun) -> Names:
    from_path = sorted(run.path_labels)
    return Names(
        str(run.variant), run.workload, run.concurrency, run.batch, run.labels, from_path, run.origin
    )


def _named(run: ParsedRun, names: Names, earlier: Sequence[tuple[int, Names]]) -> RegroupedParsedRun:
    return replace(
        RegroupedParsedRun(**vars(run), earlier_names=tuple(earlier)),
        variant=names.variant,
        workload=names.workload,
        concurrency=names.concurrency,
        batch=names.batch,
        labels=names.labels,
        path_labels=tuple(names.path_labels or ()),
        origin=names.origin,
    )


def note_regrouped(stored: Sequence[Run], read: Iterable[ParsedRun]) -> None:
    """Notes what regroupings did to the names of runs that have just been stored."""
    rows = []
    for run, parsed in zip(stored, read, strict=True):
        if not isinstance(parsed, RegroupedParsedRun):
            continue
        ids, earlier = zip(*parsed.earlier_names, strict=True)
        # It may have gone on to take the variant of its stored neighbours, and its upload's batch.
        steps = [*earlier, replace(_names_of(parsed), variant=run.as_read["variant"])]
        if run.batch != parsed.batch:
            steps = [replace(names, batch=run.batch) for names in steps]
        steps = [replace(one, origin=with_archive(one.origin, run.origin, run.paths[0])) for one in steps]
        for pk, (before, after) in zip(ids, pairwise(steps), strict=True):
            shown, as_read = difference(before.editable(), after.editable()), difference(before, after)
            rows.append(RegroupedRun(regrouping_id=pk, run=run, shown=shown, as_read=as_read))
    RegroupedRun.objects.bulk_create(rows)


def _earlier_variant_names(
    regrouping: Regrouping, runs: Sequence[ParsedRun], variants: Sequence[str]
) -> dict[str, str]:
    """Returns the name that the regrouping knew each of the runs' variants by, where that was another.

    `mysql` may come back as `ssd/mysql`. The evidence is a run that has come again with it.
    """
    absent = regrouping.colours.keys() - set(variants)
    endings = {name.rpartition("/")[2] for name in absent}
    candidates = defaultdict(list)
    for run, variant in zip(runs, variants, strict=True):
        if variant not in regrouping.colours and variant.rpartition("/")[2] in endings:
            candidates[parts_of(run.paths[0])[-1], run.throughput].append((run.paths[0], variant))
    if not candidates:
        return {}
    pairs = {
        (variant, old)
        for change, paths, throughput in regrouping.changes.values_list(
            "as_read", "run__paths", "run__throughput"
        )
        if (old := change.get("variant", [None])[0]) in absent
        for path, variant in candidates.get((parts_of(paths[0])[-1], throughput), ())
        if ends_alike(path, paths[0]) and ends_alike(variant, old)
    }
    uses = Counter(name for pair in pairs for name in pair)
    return {variant: old for variant, old in pairs if uses[variant] == uses[old] == 1}
