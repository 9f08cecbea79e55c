"""How far a cell's difference may lie from the truth, given the noise of its runs and batches."""

import math
from dataclasses import dataclass

from apps.analysis.verdicts.contrast import CellContrast
from apps.analysis.verdicts.critical import TAIL, borrowed_margin, student
from apps.analysis.verdicts.model import Basis
from apps.analysis.verdicts.noise import FEW_DF, PLAUSIBLE_BATCH_NOISE, USUAL_BATCH_NOISE
from apps.analysis.verdicts.run_noise import RunNoise

# Real runs have the odd cell that differs by a tenth, and one run a side cannot tell it from a loss.
# So a cell with no repeats to go by is called only if it would be with this many times the noise.
ODD_CELL_FACTOR = 1.7

# A standard error, its degrees of freedom, the most that it is taken to be, and where it is from.
Error = tuple[float, float, float, Basis]


@dataclass(frozen=True)
class Uncertainty:
    """A cell's standard error, interval and margin, in logarithms."""

    error: float
    # Half the 95% interval, and the difference that is beyond chance, allowing for the number of cells.
    half_width: float
    margin: float
    basis: Basis
    # The part of the variance that comes from the cell's own runs. The rest is the batch effect.
    run_variance: float


def uncertainty(cell: CellContrast, noise: RunNoise, cells: int, chance: float) -> Uncertainty:
    """Returns a cell's interval and margin. `chance` is that of a false alarm in any of the `cells`."""
    # An exact test spends only half of its share, since real noise has longer tails than normal noise.
    each = chance / cells / 2
    if cell.paired:
        error, df, ceiling, basis = _within_batches(cell, noise)
    elif cell.batches.df:
        error, df, ceiling, basis = _with_history(cell, noise)
    else:
        error, df, ceiling, basis = _without_history(cell, noise)
    normal, is_bound = student(math.inf, each), basis in ("scatter", "within")
    margin = student(df, each) * error
    if df < FEW_DF or is_bound:
        margin = min(margin, normal * ceiling)
    half_width = min(student(df, TAIL) * error, margin)
    if is_bound:
        odd = error**2 + (ODD_CELL_FACTOR**2 - 1) * noise.deviation**2 * cell.run_weight
        margin = max(margin, normal * min(math.sqrt(odd), ceiling))
    if noise.is_guess and basis != "history":
        margin = normal * ceiling
    if cell.paired and noise.pool:
        own, (pool, outliers) = math.sqrt(cell.runs.variance) if cell.runs.df else 0.0, noise.pool
        borrowed = borrowed_margin(
            own, cell.runs.df, math.sqrt(pool.variance), pool.df, cells, outliers, chance
        )
        margin = max(borrowed * math.sqrt(cell.run_weight), margin if basis == "within" else 0.0)
    is_known = basis != "history" or cell.paired or _is_measured(noise)
    return Uncertainty(error, half_width, margin, basis, is_known * noise.deviation**2 * cell.run_weight)


def _within_batches(cell: CellContrast, noise: RunNoise) -> Error:
    scale = math.sqrt(cell.run_weight)
    return noise.deviation * scale, noise.df, noise.ceiling * scale, noise.basis


def _without_history(cell: CellContrast, noise: RunNoise) -> Error:
    between, within = USUAL_BATCH_NOISE**2 * cell.batch_weight, noise.deviation**2 * cell.run_weight
    df = noise.df * ((between + within) / within) ** 2
    ceiling = math.sqrt(between + noise.ceiling**2 * cell.run_weight)
    return math.sqrt(between + within), df, ceiling, "assumed" if cell.repeated else noise.basis


def _with_history(cell: CellContrast, noise: RunNoise) -> Error:
    variance = noise.deviation**2 if _is_measured(noise) else 0.0
    # A side with fewer repeats than the batches of history is noisier than they are.
    further = variance * max(cell.run_weight - cell.held_weight, 0.0)
    error = math.sqrt(max(cell.batches.variance * cell.batch_weight + further, variance * cell.run_weight))
    plausible = (
        PLAUSIBLE_BATCH_NOISE**2 * cell.batch_weight + (variance or noise.ceiling**2) * cell.run_weight
    )
    return error, cell.batches.df, max(math.sqrt(plausible), 3 * error), "history"


def _is_measured(noise: RunNoise) -> bool:
    """Whether the noise is measured or given, and not a bound. History tells it better than a bound."""
    return noise.basis in ("repeats", "elsewhere", "given")
