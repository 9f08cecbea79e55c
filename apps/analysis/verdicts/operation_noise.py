"""The prior on the noise of an operation's measures, and the moderated t test that it gives them.

Three runs a side leave four degrees of freedom, at which Student's t asks for ten standard errors.
A lone pair has none, and is judged by the prior alone. Repeats are added to it, so each one helps.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from apps.analysis.verdicts.critical import student
from apps.analysis.verdicts.noise import SIDE_NOISE, Noise, mean
from apps.analysis.verdicts.overall import CellEvidence

# With one run a side, a measure must change this many times over: tails vary widely.
GROSS_CHANGE, GROSS_FAR_TAIL = 2.7, 6.0
# The prior weighs as much as this many degrees of freedom. With fewer, two runs would catch less than one.
PRIOR_DF = 8


def prior_deviation(is_far_tail: bool, df: float, chance: float) -> float:
    """Returns the noise of one run at which a lone pair needs the gross change, in a t test at `chance`."""
    return math.log(GROSS_FAR_TAIL if is_far_tail else GROSS_CHANGE) / math.sqrt(2) / student(df, chance)


def moderated(cells: Sequence[CellEvidence], chance: float, given: float | None) -> list[CellEvidence]:
    """Returns the cells, each with the margin of the moderated t test where that is narrower than its own.

    `chance` is one cell's share of the false alarms, and `given` the user's value for the noise of a run.
    """
    deviation = prior_deviation(cells[0].sample.is_far_tail, PRIOR_DF, chance)
    # No operation varies less than the whole run.
    prior = Noise(PRIOR_DF * max(deviation, given or 0.0) ** 2, PRIOR_DF)
    by_measure: dict[Hashable, list[CellEvidence]] = defaultdict(list)
    for cell in cells:
        if _has_repeats(cell):
            by_measure[cell.sample.workload].append(cell)
    everywhere = _repeats(cells)
    noises = {measure: _noisiest(prior, _repeats(own), everywhere) for measure, own in by_measure.items()}
    shifts = {measure: _shared_shift(own, noises[measure], chance) for measure, own in by_measure.items()}

    def narrowed(cell: CellEvidence) -> CellEvidence:
        measure, bounds = cell.sample.workload, cell.uncertainty
        noise = max(noises[measure], prior + cell.contrast.runs, key=lambda noise: noise.variance)
        error = math.sqrt(noise.variance * cell.contrast.run_weight + _batch_variance(cell))
        margin = min(bounds.margin, student(noise.df, chance) * error)
        bounds = replace(bounds, margin=margin, half_width=min(bounds.half_width, margin))
        return replace(cell, uncertainty=bounds, follows_shift=shifts[measure] * cell.contrast.difference > 0)

    return [narrowed(cell) if _has_repeats(cell) else cell for cell in cells]


def _shared_shift(cells: Sequence[CellEvidence], noise: Noise, chance: float) -> float:
    """Returns a measure's mean difference over its cells if that is beyond chance, and otherwise 0."""
    if len(cells) < 2:
        return 0.0
    shift = mean([cell.contrast.difference for cell in cells])
    independent = max(len(cells) / max(cell.sample.shared_by for cell in cells), 1)
    variance = noise.variance * mean([cell.contrast.run_weight for cell in cells]) / independent
    # The batch effect and the side's offset do not average out.
    variance += mean([*map(_batch_variance, cells)]) + SIDE_NOISE**2
    return shift if abs(shift) > student(noise.df, chance) * math.sqrt(variance) else 0.0


def _has_repeats(cell: CellEvidence) -> bool:
    """Whether the cell's noise comes from repeats. History tells it better than the prior would."""
    return bool(cell.contrast.runs.df) and cell.uncertainty.basis != "history"


def _repeats(cells: Sequence[CellEvidence]) -> Noise:
    return sum((cell.contrast.runs for cell in cells), Noise())


def _noisiest(prior: Noise, *groups: Noise) -> Noise:
    """Returns the prior plus the noisiest group, so that calm operations cannot hide a noisy one."""
    return max((prior + group for group in groups), key=lambda noise: noise.variance)


def _batch_variance(cell: CellEvidence) -> float:
    return max(cell.uncertainty.error**2 - cell.uncertainty.run_variance, 0.0)
