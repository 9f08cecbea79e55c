"""Builds the preview of a regrouping."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from apps.analysis.quantities import counted
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.formats.model import ParsedRun
from apps.formats.names.coverage import Coverage, coverage
from apps.formats.ordering import natural_key
from apps.runs.regrouping.planning import RegroupingPlan
from apps.runs.regrouping.references import Caution, Renaming
from apps.web.consequences import named, quoted

LISTED_RUNS = 20
LISTED_MERGES = 3


@dataclass(frozen=True)
class Unmatched:
    id: int
    path: str


@dataclass(frozen=True)
class Preview:
    run_count: int  # that change
    before: Coverage
    after: Coverage
    labels: dict[str, list[str]]  # afterwards, each with its first values
    unmatched_count: int
    unmatched: Sequence[Unmatched]  # the first LISTED_RUNS
    follows: Sequence[str]
    warnings: Sequence[Caution]


def preview_of(plan: RegroupingPlan) -> Preview:
    renaming, (edits, cautions) = plan.renaming, plan.references
    return Preview(
        run_count=plan.run_count,
        before=_coverage(plan, renaming, 0),
        after=_coverage(plan, renaming, 1),
        labels=_labels(renaming),
        unmatched_count=len(plan.unmatched),
        unmatched=[Unmatched(run.pk, run.source.paths[0]) for run in plan.unmatched[:LISTED_RUNS]],
        follows=list(dict.fromkeys(edit.title for edit in edits if edit.title)),
        warnings=[*_merges(renaming), *cautions, *_disclosed(plan), *_kept(plan)],
    )


def _coverage(plan: RegroupingPlan, renaming: Renaming, side: int) -> Coverage:
    return coverage(
        ParsedRun(
            run.source.tool,
            variant=(names := renaming.runs[run.pk][side]).variant,
            workload=names.workload,
            concurrency=names.concurrency,
            labels=names.labels,
            path_labels=tuple(names.labels),  # so that the grid has a row for each value of any swept one
            complete=run.complete,
        )
        for run in plan.runs
        if run.is_seen
    )


def _labels(renaming: Renaming) -> dict[str, list[str]]:
    values = defaultdict(set)
    for _, after in renaming.runs.values():
        for key, value in after.labels.items():
            values[key].add(value)
    return {key: sorted(values[key], key=natural_key)[:LISTED_RUNS] for key in sorted(values)}


def _merges(renaming: Renaming) -> Iterator[Caution]:
    """Yields a warning for each existing variant that other runs would join."""
    staying = {after.variant for before, after in renaming.runs.values() if before.variant == after.variant}
    joining = defaultdict(set)
    for before, after in renaming.runs.values():
        if before.variant != after.variant and after.variant in staying:
            joining[after.variant].add(before.variant)
    for variant in sorted(joining, key=natural_key)[:LISTED_MERGES]:
        others = named(map(quoted, sorted(joining[variant], key=natural_key)))
        yield Caution(
            "merged", f"The variant {quoted(variant)} exists already. The runs of {others} join it."
        )


def _disclosed(plan: RegroupingPlan) -> Iterator[Caution]:
    """Yields a warning if a swap would show a hidden label's values as variants."""
    if not plan.swapped:
        return
    screen, label = Screen(Audience.LINK), plan.swapped[0]
    for run in plan.runs:
        own = {label: run.shown.labels.get(label, "")}
        if screen.labels(own, from_table=run.source.tool == "table") != own:
            yield Caution(
                "disclosed",
                f"Values of {quoted(label)} are hidden from some readers. As variants, everyone sees them.",
            )
            return


def _kept(plan: RegroupingPlan) -> Iterator[Caution]:
    if plan.edited:
        runs = named(str(run.pk) for run in plan.edited)
        yield Caution(
            "edited", f"Names that were edited by hand stay, in {counted(len(plan.edited), 'run')}: {runs}."
        )
    for warning in list(dict.fromkeys(plan.warnings))[:LISTED_MERGES]:
        yield Caution("conflict", warning)
