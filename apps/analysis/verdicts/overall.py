"""The mean of several cells' differences: whether a side is slower as a whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, mode

from apps.analysis.verdicts.contrast import CellContrast
from apps.analysis.verdicts.critical import TAIL, student
from apps.analysis.verdicts.decision import decide, rounding_error
from apps.analysis.verdicts.model import CellSample, Overall, Verdict
from apps.analysis.verdicts.noise import PLAUSIBLE_BATCH_NOISE, SIDE_NOISE, Noise, mean
from apps.analysis.verdicts.run_noise import MIN_SCATTER_DF, RunNoise
from apps.analysis.verdicts.uncertainty import Uncertainty

# A difference smaller than this is left by the arithmetic, and is neither better nor worse.
TIE = 1e-12
# A variance and its degrees of freedom.
Term = tuple[float, float]


@dataclass(frozen=True)
class CellEvidence:
    """All that is known of one measure in one cell."""

    sample: CellSample
    contrast: CellContrast
    noise: RunNoise
    uncertainty: Uncertainty
    # Whether it leans the way that its cells together prove. It then needs only its own 95% interval.
    follows_shift: bool = False

    @property
    def is_guessed(self) -> bool:
        """Whether the noise is a guess, so that the interval proves neither a change nor its absence."""
        return self.noise.is_guess and self.uncertainty.basis != "history"


def overall(
    cells: Sequence[CellEvidence], verdicts: Sequence[Verdict], chance: float, threshold: float
) -> Overall:
    """Judges the mean of the cells.

    `verdicts` are the cells' own, and `chance` is that of a false `regression`.
    """
    difference = mean([cell.contrast.difference for cell in cells])
    half_width, margin = _bounds(cells, chance)
    if verdicts[0] != "inconclusive" and len(set(verdicts)) == 1:
        # What every cell is on its own evidence, their mean is too.
        margin = half_width
    lower_is_better = cells[0].sample.lower_is_better
    verdict, ratio, low, high = decide(difference, half_width, margin, threshold, lower_is_better)
    if verdict == "unchanged" and any(cell.is_guessed for cell in cells):
        verdict = "inconclusive"
    gains = [cell.contrast.difference * (-1 if cell.sample.lower_is_better else 1) for cell in cells]
    deviations = [cell.noise.deviation for cell in cells if cell.uncertainty.run_variance]
    return Overall(
        verdict="unchanged" if set(verdicts) == {"unchanged"} else verdict,
        ratio=ratio,
        ci_low=low,
        ci_high=high,
        cells=len(cells),
        better=sum(gain > TIE for gain in gains),
        worse=sum(gain < -TIE for gain in gains),
        basis=mode(cell.uncertainty.basis for cell in cells),
        run_noise=median(deviations) if deviations else None,
    )


def _bounds(cells: Sequence[CellEvidence], chance: float) -> tuple[float, float]:
    """Returns half the 95% interval of the mean, and the smallest mean that is beyond chance."""
    count = len(cells)
    # Errors of runs average out between cells. The batch effect and the side's offset do not.
    shared = min(max(cell.sample.shared_by for cell in cells), count)
    terms = [(shared * variance / count**2, df / shared) for variance, df in _run_terms(cells)]
    batch = mean([max(cell.uncertainty.error**2 - cell.uncertainty.run_variance, 0.0) for cell in cells])
    fixed = SIDE_NOISE**2 + sum(rounding_error(cell.sample) ** 2 for cell in cells) / count**2
    variance = sum(part for part, _ in terms) + batch + fixed
    df_denominator = sum(part**2 / df for part, df in terms)
    df = variance**2 / df_denominator if df_denominator else math.inf
    # All cells have seen the same few batches, so together they know the batch effect no better.
    unpaired = [cell.contrast for cell in cells if not cell.contrast.paired]
    if known := [one.batches.df for one in unpaired if one.batches.df]:
        df = min(df, median(known))
    plausible_batch = PLAUSIBLE_BATCH_NOISE**2 * sum(one.batch_weight for one in unpaired) / count
    ceiling = shared * sum(cell.noise.ceiling**2 * cell.contrast.run_weight for cell in cells) / count**2
    ceiling += max(plausible_batch, 9 * batch) + fixed
    normal = student(math.inf, chance)
    margin = min(student(df, chance) * math.sqrt(variance), normal * math.sqrt(ceiling))
    half_width = min(student(df, TAIL) * math.sqrt(variance), margin)
    if any(cell.is_guessed for cell in cells):
        margin = normal * math.sqrt(ceiling)
    if len(known) < len(unpaired):
        margin = max(margin, normal * math.sqrt(variance - batch + max(batch, plausible_batch)))
    return half_width, margin


def _run_terms(cells: Sequence[CellEvidence]) -> list[Term]:
    """Returns the variance that the runs give the sum of the differences, in independent parts."""
    terms: list[Term] = []
    borrowing = []
    for cell in cells:
        if cell.contrast.repeated and cell.noise.basis == "repeats":
            terms.append((cell.contrast.runs.variance * cell.contrast.run_weight, cell.contrast.runs.df))
        else:
            borrowing.append(cell)
    return [*terms, _borrowed(borrowing)] if borrowing else terms


def _borrowed(cells: Sequence[CellEvidence]) -> Term:
    """Returns the one estimate that the cells with no repeats share.

    That estimate leaves out the outliers, and noise that lasts from one cell to the next. Both move the
    mean, so the plain scatter counts where it is larger, unless the noise is known from other runs.
    """
    variance, df = sum(cell.uncertainty.run_variance for cell in cells), min(cell.noise.df for cell in cells)
    guessed = [cell for cell in cells if cell.uncertainty.basis not in ("given", "history")]
    scatter = Noise.within([[cell.contrast.difference for cell in guessed]])
    if scatter.df <= MIN_SCATTER_DF:
        return variance, df
    ceiling = sum(cell.noise.ceiling**2 * cell.contrast.run_weight for cell in guessed)
    return max(variance, min(scatter.variance * len(guessed), ceiling)), df
