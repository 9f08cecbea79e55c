"""Reports the failed runs and missing cells that leave the contender unjudged."""

from collections.abc import Iterable, Mapping, Sequence

from apps.comparisons.comparability import listed
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import HARDWARE, Cell, Traits, cell_of, settings_of, setup_of, traits_of
from apps.comparisons.study.pairing import Pairing
from apps.comparisons.study.results import StudyRun, grouped_by_conditions
from apps.comparisons.study.sides import Sides
from apps.comparisons.study.steps import step_of
from apps.comparisons.study.usable import COPY, INCOMPLETE
from apps.comparisons.verdicts.model import UnjudgedPart

ENOUGH_REPEATS = 3
# A cell that the baseline has not run for this many steps has been retired.
EXPECTED_STEPS = 2
ERROR_CHARS = 120


def crashes(
    contender: Sequence[StudyRun], reasons: Mapping[int, str], cells: Mapping[Cell, int]
) -> list[UnjudgedPart]:
    """Returns a problem for each failed or incomplete run of the contender that still matters.

    A failure matters until a later batch has run the cell. Repeats can make up for a cut-off log. `cells` has
    the number of complete runs that each cell should have.
    """
    if not any(run.pk in reasons for run in contender):
        return []
    # Only labels tell a broken run's cell, since it may not have come to state its options.
    labels = {name for run in contender for name in settings_of(run)}
    axes = sorted({name for cell in cells for name, _ in cell.traits} & labels)
    expected = {
        cell._replace(traits=tuple(trait for trait in cell.traits if trait[0] in axes)): count
        for cell, count in cells.items()
    }
    problems = []
    for cell, runs in grouped(
        contender, lambda run: cell_of(run)._replace(traits=traits_of(run, axes))
    ).items():
        complete = sum(run.pk not in reasons for run in runs)
        for at, run in enumerate(runs):
            if reasons.get(run.pk, COPY) == COPY or run.excluded is not None:
                continue
            # A run that fails at its start may not have said which cell it was.
            later = runs[at:] if run.duration_s else contender[contender.index(run) :]
            if any(other.pk not in reasons and other.batch not in (None, run.batch) for other in later):
                continue
            if _is_leftover(run, (other for other in contender if other.pk not in reasons)):
                continue
            if reasons[run.pk] == INCOMPLETE and complete >= min(
                expected.get(cell, ENOUGH_REPEATS), ENOUGH_REPEATS
            ):
                continue
            how = f"failed: {run.error[:ERROR_CHARS].rstrip('.')}" if run.error else reasons[run.pk]
            where = f" ({cell})" if cell.workload or cell.concurrency else ""
            problems.append(
                UnjudgedPart(f"'s run {run.pk}{where} {'is ' if how == INCOMPLETE else ''}{how}.")
            )
    return problems


def _is_leftover(run: StudyRun, usable: Iterable[StudyRun]) -> bool:
    """Returns whether the run is a bare header, uploaded as it started, whose cell has been run since."""
    if run.error or run.complete or run.intervals or run.throughput:
        return False
    return any(
        other.upload_id > run.upload_id
        and run.concurrency in (None, other.concurrency)
        and run.workload in (None, other.workload)
        # Within a batch, other labels make it another repeat, which did hang.
        and (run.batch is None or other.labels == run.labels)
        for other in usable
    )


def missing_cells(sides: Sides, pairings: Sequence[Pairing]) -> list[UnjudgedPart]:
    """Returns sentences on the cells that the contender lacks, if the baseline ran them with it or lately."""
    batches = {run.batch for run in sides.contender} - {None}
    current = [run for run in sides.candidates if run.batch in batches]
    if not current:
        steps = list(grouped(sides.candidates, step_of).values())
        current = [run for runs in steps[-EXPECTED_STEPS:] for run in runs]
    ids = {run.pk for run in current}
    # The baseline's runs on other machines are no cell that the contender lacks.
    ran = {_without_hardware(pairing.cell) for pairing in pairings if pairing.contender}
    by_load = {(cell.workload, cell.concurrency, cell.traits): cell for cell in ran}
    tried = grouped_by_conditions(sides.contender, cell_of)
    unusable, unlike, never_run = [], [], []
    for pairing in pairings:
        cell = pairing.cell
        if _without_hardware(cell) in ran or not any(run.pk in ids for run in pairing.candidates):
            continue
        if instead := by_load.get((cell.workload, cell.concurrency, cell.traits)):
            unlike.append(_not_comparable(cell, instead))
        elif any(_fits(cell.traits, run) for run in tried.get(cell._replace(traits=()), ())):
            unusable.append(UnjudgedPart(f" has no usable run at {cell}."))
        else:
            never_run.append(str(cell))
    return [*unusable, *unlike, *([_never_run(never_run, pairings)] if never_run else [])]


def _fits(traits: Traits, run: StudyRun) -> bool:
    stated = settings_of(run) | setup_of(run)
    return all(stated.get(name, value) == value for name, value in traits)


def _never_run(cells: Sequence[str], pairings: Sequence[Pairing]) -> UnjudgedPart:
    of_baseline = [pairing for pairing in pairings if pairing.candidates]
    lacking = sum(not pairing.contender for pairing in of_baseline)
    if len(cells) == 1:
        more = f", or in {lacking - 1:,} more of the baseline's cells" if lacking > 1 else ""
        return UnjudgedPart(f" has no run at {cells[0]}{more}.")
    share = f"{lacking:,} of the baseline's {len(of_baseline):,} cells"
    which = f": {listed(cells, '; ')}" if lacking == len(cells) else f", such as {cells[0]}"
    return UnjudgedPart(f" has no run in {share}{which}.")


def _not_comparable(cell: Cell, instead: Cell) -> UnjudgedPart:
    ours, theirs = (
        one.unit or "no rate" if instead.tool == cell.tool else one.tool for one in (instead, cell)
    )
    return UnjudgedPart(
        f"'s runs at {cell} have {ours}, and the baseline's {theirs}, which cannot be compared."
    )


def _without_hardware(cell: Cell) -> Cell:
    return cell._replace(traits=tuple(trait for trait in cell.traits if trait[0] != HARDWARE))
