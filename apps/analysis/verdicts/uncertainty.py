"""How far each cell's difference may lie from the truth, given all the cells of one measure."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from scipy.special import chdtri, ndtri

from apps.analysis.verdicts.contrast import Contrast
from apps.analysis.verdicts.critical import borrowed_margin, student
from apps.analysis.verdicts.model import Basis
from apps.analysis.verdicts.noise import Noise

TAIL = 0.025
# Where the runs cannot tell: the most that one run is taken to vary, the usual offset between
# batches, and the most for that offset.
PLAUSIBLE_RUN_NOISE = 0.10
USUAL_BATCH_NOISE = 0.03
PLAUSIBLE_BATCH_NOISE = 0.05
# With fewer degrees of freedom Student's t would let any loss pass; with more, a cell needs no help.
FEW_DF = 4
AMPLE_DF = 20
# In a cell's interval, the other cells weigh as much as this many degrees of freedom of its own.
POOL_WEIGHT = 4


@dataclass(frozen=True)
class Uncertainty:
    """In logarithms."""

    error: float
    # Half the 95% interval, and the difference that is beyond chance, allowing for the number of cells.
    half_width: float
    margin: float
    basis: Basis
    # Of one run within a batch. None if nothing tells.
    run_noise: float | None = None


def uncertainties(
    contrasts: Sequence[Contrast], workloads: Sequence[Hashable], chance: float
) -> list[Uncertainty]:
    """`chance` is that of a false alarm in any of the cells."""
    noises = [contrast.runs for contrast in contrasts]
    swing = _swing([contrast.difference for contrast in contrasts])
    return [
        _uncertainty(contrast, pool, swing, len(contrasts), chance)
        for contrast, pool in zip(contrasts, _pools(noises, workloads), strict=True)
    ]


def _swing(differences: Sequence[float]) -> float:
    """The error that would explain cells that move far in both directions. Only repeats can rule it out."""
    both_ways = max(min(max(differences), -min(differences)), 0.0)
    return both_ways / max(float(ndtri(1 - 1 / (len(differences) + 1))), 1.0)


def _pools(noises: Sequence[Noise], workloads: Sequence[Hashable]) -> list[Noise]:
    """For each cell, the noise of the others, without those that are far noisier than the rest."""
    known = [noise for noise in noises if noise.df]
    total = sum(known, Noise())
    # The median is not raised by the noisy cells, so that two of them cannot hide each other.
    typical = median([noise.variance * noise.df / chdtri(noise.df, 0.5) for noise in known] or [0.0])
    kept = []
    for noise in noises:
        rest = total - noise
        rest = Noise(min(rest.squares, 1.5 * typical * rest.df), rest.df)
        kept.append(Noise() if noise.exceeds(rest) else noise)
    everyone = sum(kept, Noise())
    by_workload: dict[Hashable, Noise] = defaultdict(Noise)
    for workload, noise in zip(workloads, kept, strict=True):
        by_workload[workload] += noise
    pools = []
    for workload, noise in zip(workloads, kept, strict=True):
        pool, near = everyone - noise, by_workload[workload] - noise
        pools.append(near if near.df >= FEW_DF and near.exceeds(pool - near, 0.05) else pool)
    return pools


def _uncertainty(contrast: Contrast, pool: Noise, swing: float, cells: int, chance: float) -> Uncertainty:
    runs = contrast.runs
    # An exact test spends only half of its share, since real noise has longer tails than normal noise.
    each = chance / cells / 2
    variance, df = _moderated(runs, pool)
    run_noise = math.sqrt(variance) if df else None
    if not contrast.paired:
        return replace(_across_batches(contrast, variance if df else None, df, each), run_noise=run_noise)
    scale = math.sqrt(contrast.run_weight)
    if runs.df + pool.df < FEW_DF <= contrast.batches.df:
        # Batches differ at least as much as the runs within one.
        return _alone(math.sqrt(contrast.batches.variance) * scale, contrast.batches.df, each, "history")
    plausible = PLAUSIBLE_RUN_NOISE * scale
    if not df:
        return _assumed(max(plausible, swing), each)
    if pool.df < FEW_DF or runs.df >= AMPLE_DF:
        alone = _alone(math.sqrt(variance) * scale, df, each, "repeats", plausible)
        return replace(alone, run_noise=run_noise)
    own = math.sqrt(runs.variance) if runs.df else 0.0
    margin = borrowed_margin(own, runs.df, math.sqrt(pool.variance), pool.df, cells, chance) * scale
    error = math.sqrt(variance) * scale
    return Uncertainty(error, student(df, TAIL) * error, margin, "repeats", run_noise)


def _moderated(own: Noise, pool: Noise) -> tuple[float, float]:
    """The cell's variance, drawn towards the pool's, and its degrees of freedom by Satterthwaite."""
    if not pool.df or own.df >= AMPLE_DF or own.exceeds(pool):
        return own.variance, own.df
    if not own.df:
        return pool.variance, pool.df
    share = own.df / (own.df + min(pool.df, POOL_WEIGHT))
    df = 1 / (share**2 / own.df + (1 - share) ** 2 / pool.df)
    return share * own.variance + (1 - share) * pool.variance, df


def _across_batches(
    contrast: Contrast, run_variance: float | None, run_df: float, each: float
) -> Uncertainty:
    batches, weight = contrast.batches, contrast.batch_weight
    unknown = PLAUSIBLE_RUN_NOISE**2 if run_variance is None else run_variance
    if not batches.df:
        within = unknown * contrast.run_weight
        variance = USUAL_BATCH_NOISE**2 * weight + within
        if run_variance is None:
            return _assumed(math.sqrt(variance), each)
        plausible = math.sqrt(variance - within + PLAUSIBLE_RUN_NOISE**2 * contrast.run_weight)
        return _alone(math.sqrt(variance), run_df * (variance / within) ** 2, each, "assumed", plausible)
    # A side with fewer repeats than the batches of history is noisier than they are.
    further = (run_variance or 0.0) * max(contrast.run_weight - contrast.held_weight, 0.0)
    error = math.sqrt(max(batches.variance * weight + further, (run_variance or 0.0) * contrast.run_weight))
    plausible = math.sqrt(PLAUSIBLE_BATCH_NOISE**2 * weight + unknown * contrast.run_weight)
    return _alone(error, batches.df, each, "history", plausible)


def _assumed(error: float, each: float) -> Uncertainty:
    return Uncertainty(error, -ndtri(TAIL) * error, -ndtri(each) * error, "assumed")


def _alone(error: float, df: float, each: float, basis: Basis, plausible: float = math.inf) -> Uncertainty:
    half_width, margin = student(df, TAIL) * error, student(df, each) * error
    if df < FEW_DF:
        bound = _assumed(max(plausible, 3 * error), each)
        half_width, margin = min(half_width, bound.margin), min(margin, bound.margin)
    return Uncertainty(error, half_width, margin, basis)
