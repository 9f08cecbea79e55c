"""Which runs cannot be used, and when that leaves the contender unjudged."""

from collections.abc import Iterable, Mapping, Sequence

from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.pairing import Pairing
from apps.comparisons.verdicts.places import HARDWARE, Place, picked, place_of
from apps.comparisons.verdicts.results import Result
from apps.comparisons.verdicts.sides import Sides
from apps.comparisons.verdicts.steps import step_of

ENOUGH_REPEATS = 3
# A cell that the baseline has not run for this many steps has been retired.
EXPECTED_STEPS = 2
ERROR_CHARS = 120
INCOMPLETE = "incomplete"


def unusable(runs: Sequence[Result]) -> dict[int, str]:
    """The reasons, by run id."""
    # The Java iiBench's TSV has no end marker, so none of its runs is ever complete.
    with_ends = {run.tool for run in runs if run.complete or run.tool != "iibench"}
    reasons = {}
    for run in runs:
        if run.excluded is not None:
            reasons[run.pk] = f"excluded: {run.excluded}"
        elif run.error:
            reasons[run.pk] = "failed"
        elif not run.complete and run.tool in with_ends:
            reasons[run.pk] = INCOMPLETE
        elif run.throughput == 0 or run.steady_throughput == 0:
            reasons[run.pk] = "did no work"
    return reasons


def crashes(contender: Sequence[Result], reasons: Mapping[int, str], cells: Mapping[Place, int]) -> list[str]:
    """A failure stands until a later batch has run the cell. Repeats can make up for a cut-off log.

    `cells` has the number of complete runs that each cell should have.
    """
    # Only labels tell a broken run's cell, since it may not have come to state its options.
    labels = {name for run in contender for name in run.labels} - {HARDWARE}
    axes = {cell._replace(traits=()): [name for name, _ in cell.traits if name in labels] for cell in cells}

    def cell_of(place: Place, values: Mapping[str, str]) -> Place:
        return place._replace(traits=picked(values, axes.get(place._replace(traits=()), ())))

    expected = {cell_of(cell, dict(cell.traits)): count for cell, count in cells.items()}
    problems = []
    for place, runs in grouped(contender, lambda run: cell_of(place_of(run), run.labels)).items():
        complete = sum(run.pk not in reasons for run in runs)
        for at, run in enumerate(runs):
            if run.pk not in reasons or run.excluded is not None:
                continue
            # A run that fails at its start may not have said which cell it was.
            later = runs[at:] if run.duration_s else contender[contender.index(run) :]
            if any(other.pk not in reasons and other.batch not in (None, run.batch) for other in later):
                continue
            if _is_leftover(run, (other for other in contender if other.pk not in reasons)):
                continue
            if reasons[run.pk] == INCOMPLETE and complete >= min(
                expected.get(place, ENOUGH_REPEATS), ENOUGH_REPEATS
            ):
                continue
            how = f"failed: {run.error[:ERROR_CHARS].rstrip('.')}" if run.error else reasons[run.pk]
            where = f" ({place})" if place.workload or place.concurrency else ""
            problems.append(f"The contender's run {run.pk}{where} {'is ' if how == INCOMPLETE else ''}{how}.")
    return problems


def _is_leftover(run: Result, usable: Iterable[Result]) -> bool:
    """Whether it is a bare header, as of a run that was just starting, and its cell has come since."""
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


def missing_cells(sides: Sides, pairings: Sequence[Pairing]) -> list[str]:
    """Those that the baseline ran beside the contender, or else lately."""
    batches = {run.batch for run in sides.contender} - {None}
    current = [run for run in sides.candidates if run.batch in batches]
    if not current:
        steps = list(grouped(sides.candidates, step_of).values())
        current = [run for runs in steps[-EXPECTED_STEPS:] for run in runs]
    ids = {run.pk for run in current}
    # The baseline's runs on other machines are no cell that the contender lacks.
    ran = {_without_hardware(pairing.place) for pairing in pairings if pairing.contender}
    return [
        f"The contender has no usable run at {pairing.place}."
        for pairing in pairings
        if _without_hardware(pairing.place) not in ran and any(run.pk in ids for run in pairing.candidates)
    ]


def _without_hardware(place: Place) -> Place:
    return place._replace(traits=tuple(trait for trait in place.traits if trait[0] != HARDWARE))
