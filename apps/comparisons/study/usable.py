"""Decides which runs count in a comparison, and why the others do not."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import cell_of, settings_of, setup_of
from apps.comparisons.study.results import StudyRun
from apps.formats.tools import facts_of

INCOMPLETE = "incomplete"
NO_WORK = "did no work"
COPY = "a copy"


@dataclass(frozen=True)
class LeftOut:
    run_id: int
    reason: str


def unusable(runs: Sequence[StudyRun], strict: bool = False) -> dict[int, str]:
    """Returns why each unusable run is left out, by run id.

    A run that is cut off or did no work still counts where its variant has no better run in that cell, unless
    `strict`. Even then it does if its tool may print no end.
    """
    reasons = {run.pk: reason for run in runs if (reason := _fault(run))}
    flawed = [
        run
        for run in runs
        if reasons.get(run.pk) in (INCOMPLETE, NO_WORK)
        and (run.throughput is not None or run.measures)
        and (not strict or (facts_of(run.tool).may_print_no_end and reasons[run.pk] == INCOMPLETE))
    ]
    variants = {run.variant for run in flawed}
    sound = [run for run in runs if run.pk not in reasons and run.variant in variants]
    covered = {(_key(run), setup) for run in sound for setup in (None, *setup_of(run).items())}
    for run in flawed:
        # A log that is cut off may state less of its set-up.
        if not covered.issuperset((_key(run), setup) for setup in (None, *setup_of(run).items())):
            del reasons[run.pk]
    return reasons


def copies_among(
    runs: Iterable[StudyRun], side_of: Callable[[StudyRun], Hashable] = lambda _: None
) -> dict[int, str]:
    """Returns the reason for each run that copies an earlier one of its side, by id. A copy is no repeat."""
    firsts: dict[Hashable, int] = {}
    return {run.pk: COPY for run in runs if firsts.setdefault((side_of(run), run.identity), run.pk) != run.pk}


def copied_variants(runs: Sequence[StudyRun]) -> dict[str, str]:
    """Maps each variant that has only copies of a larger variant's runs to that variant."""
    held = {
        name: {run.identity for run in own} for name, own in grouped(runs, lambda run: run.variant).items()
    }
    largest = {
        identity: name for name in sorted(held, key=lambda name: len(held[name])) for identity in held[name]
    }
    originals = {name: largest[next(iter(own))] for name, own in held.items()}
    return {name: original for name, original in originals.items() if held[name] < held[original]}


def _fault(run: StudyRun) -> str | None:
    if run.excluded is not None:
        return f"excluded: {run.excluded}"
    if run.error:
        return "failed"
    if run.throughput == 0 or run.steady_throughput == 0:
        return NO_WORK
    return None if run.complete else INCOMPLETE


def _key(run: StudyRun) -> Hashable:
    return run.variant, cell_of(run), frozenset(settings_of(run).items())
