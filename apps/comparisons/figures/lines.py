"""Which runs go over time, and which of them make one line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apps.comparisons.dimensions import CONCURRENCY, NONE, TOOL, VARIANT, WORKLOAD, dimension_values, named
from apps.comparisons.figures.layout import Dimensions
from apps.comparisons.figures.marks import PALETTE_SIZE
from apps.comparisons.figures.model import Figure, LegendEntry, NothingToDrawError
from apps.comparisons.figures.samples import RunSample
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.overlay import MAX_RUNS, default_run_ids
from apps.comparisons.study.cells import differing_options, setup_of
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut, copies_among
from apps.formats.model import Measure

# Bounds the memory and time of one request.
MAX_INTERVALS = 20_000_000
READABLE_LINES = 6
DEFAULT_CHARTS = 6
EXPERIMENT = "option. experiment"  # with a space, which no option's name has
UNIT = "option. unit"


@dataclass(frozen=True)
class OverlayLine:
    facet: str
    name: str
    runs: Sequence[StudyRun]


def chosen_runs(study: Study, view: View, figure: Figure) -> list[StudyRun]:
    """Returns the runs that the view names.

    By default they are those of one workload and concurrency, or with a facet all that pass the filters.
    """
    ids = view.runs
    if ids is None:
        timed = [run for run in study.current if run.intervals]
        if not timed:
            raise NothingToDrawError("No run has interval reports. Each run's page says why.")
        ids = default_run_ids(timed, spanning=view.facet)
        if len(ids) < len(timed):
            figure.caption.append(f"{len(ids):,} of the {len(timed):,} runs with intervals are drawn.")
    figure.view["runs"] = [str(run_id) for run_id in ids]
    if not ids:
        raise NothingToDrawError("Choose a concurrency, or runs to draw in the table.")
    if len(ids) > MAX_RUNS:
        raise NothingToDrawError(
            f"{len(ids):,} runs are more than the {MAX_RUNS} that can be overlaid. Filter them."
        )
    found = {run.pk: run for run in study.find(ids)}
    runs, copies = (
        [],
        copies_among(
            (run for run in found.values() if not run.excluded), lambda run: (run.experiment_id, run.side)
        ),
    )
    for run_id in ids:
        if run_id not in found:
            figure.left_out.append(LeftOut(run_id, "not found"))
        elif found[run_id].excluded:
            figure.left_out.append(LeftOut(run_id, f"excluded: {found[run_id].excluded}"))
        elif run_id in copies:
            figure.left_out.append(LeftOut(run_id, copies[run_id]))
        else:
            runs.append(found[run_id])
    if sum(run.intervals for run in runs) > MAX_INTERVALS:
        raise NothingToDrawError(f"These runs have over {MAX_INTERVALS:,} intervals together. Choose fewer.")
    return runs


def lines_of(runs: Sequence[StudyRun], view: View, figure: Figure) -> list[OverlayLine]:
    """Groups the runs into lines.

    Only true repeats share a line, and its name says what sets it apart from the others.
    """
    unlike = differing_options(runs)
    dimensions = Dimensions([RunSample(run, _dimensions_of(run, unlike), "", Measure(0, "")) for run in runs])
    facets = [
        key for key in dict.fromkeys(view.facet or _default_facets(dimensions)) if key in dimensions.keys
    ]
    figure.view["facet"] = facets or [NONE]
    keys = [VARIANT]
    for key in (
        EXPERIMENT,
        WORKLOAD,
        CONCURRENCY,
        *dimensions.labels,
        *(f"option.{name}" for name in unlike),
        TOOL,
        UNIT,
    ):
        # The experiment is named even where the variants' names already differ.
        if dimensions.splits(key, [] if key == EXPERIMENT else [*facets, *keys]):
            keys.append(key)
    if len(dimensions.values(CONCURRENCY)) > 1 and CONCURRENCY not in (*facets, *keys):
        keys.append(CONCURRENCY)
    if keys[1:] and EXPERIMENT not in keys and len(dimensions.values(VARIANT)) == 1:
        keys.remove(VARIANT)

    ranks = {key: {value: at for at, value in enumerate(dimensions.values(key))} for key in (*facets, *keys)}
    samples = sorted(
        dimensions.samples, key=lambda one: [ranks[key][one.at(key)] for key in (*facets, *keys)]
    )
    cells = grouped(
        samples,
        lambda one: (
            " · ".join(_word(one, key) for key in facets),
            ", ".join(_word(one, key) for key in keys),
        ),
    )
    repeated = any(members[1:] for members in cells.values())
    # Repeats with nothing beside them were chosen to be compared with each other.
    banded = (view.repeats or ("band" if len(cells) > 1 else "each")) == "band"
    if repeated:
        figure.view["repeats"] = ["band" if banded else "each"]
    lines = []
    for (facet, name), members in cells.items():
        # A run that broke off would bend the band of those that did not.
        sound = [one.run for one in members if banded and not one.run.error]
        whole = [run for run in sound if run.complete] or sound
        lines += [OverlayLine(facet, name, whole)] if whole else []
        for run in (one.run for one in members if one.run not in whole):
            lines.append(
                OverlayLine(facet, f"{name} ({_run_name(run, runs)})" if members[1:] else name, [run])
            )
    figure.legend = _legend(lines)
    return lines


def _default_facets(dimensions: Dimensions) -> list[str]:
    """Returns the swept labels to split by, if there are too many lines for one chart."""
    facets: list[str] = []
    if len(dimensions.combinations([VARIANT, *dimensions.labels])) > READABLE_LINES:
        for key in reversed(dimensions.labels):
            is_few = len(dimensions.combinations([*facets, key])) <= DEFAULT_CHARTS
            if is_few and dimensions.splits(key, [VARIANT, *facets]):
                facets.append(key)
    return facets


def _dimensions_of(run: StudyRun, unlike: Sequence[str]) -> dict[str, str]:
    setup = {f"option.{name}": value for name, value in setup_of(run).items() if name in unlike}
    return (
        dimension_values(run) | setup | {EXPERIMENT: run.experiment, UNIT: run.throughput_unit or "no unit"}
    )


def _word(sample: RunSample, key: str) -> str:
    if key == CONCURRENCY and sample.run.concurrency:
        return sample.run.concurrency_text
    return sample.at(key) if key in (EXPERIMENT, UNIT) else named(key, sample.at(key))


def _run_name(run: StudyRun, runs: Sequence[StudyRun]) -> str:
    is_own = run.name and sum(other.name == run.name for other in runs) == 1
    return run.name if is_own else f"run {run.pk}"


def _legend(lines: Sequence[OverlayLine]) -> list[LegendEntry]:
    """Returns the legend.

    A variant keeps its colour, unless it is the only one or another experiment's has taken it.
    """
    firsts = {name: members[0].runs[0] for name, members in grouped(lines, lambda line: line.name).items()}
    variants = dict.fromkeys((run.experiment_id, run.side) for run in firsts.values())
    if len(variants) == 1:
        start = lines[0].runs[0].colour
        return [LegendEntry(name, start + at, at // PALETTE_SIZE) for at, name in enumerate(firsts)]
    colours: dict[tuple[int, str], int] = {}
    used: Counter[int] = Counter()
    keys = []
    for name, run in sorted(firsts.items(), key=lambda pair: pair[1].experiment_id):
        if (run.experiment_id, run.side) not in colours:
            free = (place for place in (run.colour, *range(len(variants))) if place not in colours.values())
            colours[run.experiment_id, run.side] = next(free)
        colour = colours[run.experiment_id, run.side]
        keys.append(LegendEntry(name, colour, used[colour % PALETTE_SIZE]))
        used[colour % PALETTE_SIZE] += 1
    return keys
