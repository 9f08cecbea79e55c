"""How much one run varies in each cell, from the best evidence that there is."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import scipy

from apps.analysis.verdicts import scatter
from apps.analysis.verdicts.contrast import DISAGREEMENT, CellContrast
from apps.analysis.verdicts.critical import NOISIER, TAIL, student
from apps.analysis.verdicts.model import Basis, CellSample
from apps.analysis.verdicts.noise import FEW_DF, MIN_NOISE, PLAUSIBLE_RUN_NOISE, Noise, mean

# With this many degrees of freedom a cell needs no help.
AMPLE_DF = 20
# In a cell's interval, the other cells weigh as much as this many degrees of freedom of its own.
POOL_WEIGHT = 4
# Real repeats differ by 1 to 2%, however well the cells of one pair of runs agree.
MIN_SCATTER = 0.015
MIN_SCATTER_DF = 2
AMPLE_STEPS_DF = 8
# A run shows only part of what makes it differ from the next.
WOBBLE_FACTOR = 2.0
# A run that is this long has met the machine's usual disturbances. Calm ones still differ by this much.
LONG_RUN_S = 60.0
MIN_WITHIN = 0.024


class NoisePool(NamedTuple):
    """The repeats of the other cells, and how many of those cells were left out as a few times noisier."""

    noise: Noise
    outliers: int


@dataclass(frozen=True)
class RunNoise:
    """The deviation of one run's logarithm within a batch."""

    deviation: float
    # Infinite for a deviation that is not estimated.
    df: float
    basis: Basis
    # The most that it is taken to be, however few the degrees of freedom.
    ceiling: float
    # Where the other cells weigh in.
    pool: NoisePool | None = None
    # Calm runs can differ by far more on a shared machine. So this sets the interval, and `ceiling` the call.
    is_guess: bool = False


class NoiseHints(NamedTuple):
    """The other evidence on the noise of cells that have no repeats."""

    given: float | None = None  # the user's own value
    elsewhere: Sequence[Noise] = ()  # the repeats in cells that are not compared
    variants: Noise = Noise()  # the scatter of all the experiment's variants over these cells
    plausible: float = PLAUSIBLE_RUN_NOISE


def run_noises(
    samples: Sequence[CellSample], contrasts: Sequence[CellContrast], hints: NoiseHints
) -> list[RunNoise]:
    given, elsewhere = hints.given, hints.elsewhere
    noises, workloads = [cell.runs for cell in contrasts], [sample.workload for sample in samples]
    pools = _pools(noises, workloads)
    if all(cell.repeated for cell in contrasts):
        return list(map(_from_repeats, contrasts, pools))
    wider = _pools([*noises, *elsewhere], [*workloads, *[object()] * len(elsewhere)]) if elsewhere else pools
    return [
        _from_repeats(cell, pool) if cell.repeated else _unrepeated(cell, sample, wide, scattered, given)
        for cell, sample, pool, wide, scattered in zip(
            contrasts, samples, pools, wider, _from_scatter(samples, contrasts, hints), strict=False
        )
    ]


def _unrepeated(
    cell: CellContrast, sample: CellSample, pool: NoisePool, scattered: RunNoise, given: float | None
) -> RunNoise:
    repeats = cell.runs + pool.noise
    wobble = math.sqrt(mean([one**2 for one in sample.wobble] or [0.0]))
    if given is not None and not (_contradicts(cell.runs, given) or _contradicts(repeats, given)):
        return _at_least(_fixed(max(given, MIN_NOISE), "given"), wobble, "within")
    if repeats.df >= FEW_DF:
        found = replace(_from_repeats(cell, pool), basis="elsewhere")
    elif cell.paired and cell.batches.df >= FEW_DF:
        found = _from_history(cell)
    elif repeats.df and scattered.basis != "scatter":
        found = replace(_from_repeats(cell, pool), basis="elsewhere")
    else:
        found = _at_least(scattered, math.sqrt(repeats.variance), "elsewhere")
    return _at_least(found, max(wobble, min(WOBBLE_FACTOR * wobble, PLAUSIBLE_RUN_NOISE)), "within")


def _contradicts(repeats: Noise, given: float) -> bool:
    """Whether the repeats are plainly noisier than the user says, by the chi-squared test."""
    return bool(
        repeats.df
        and scipy.special.chdtrc(repeats.df, repeats.squares / max(given, MIN_NOISE) ** 2) < DISAGREEMENT
    )


def _at_least(found: RunNoise, least: float, basis: Basis) -> RunNoise:
    if least <= found.deviation:
        return found
    return replace(found, deviation=least, basis=basis, ceiling=max(found.ceiling, least))


def _fixed(deviation: float, basis: Basis) -> RunNoise:
    return RunNoise(deviation, math.inf, basis, deviation)


def _estimated(variance: float, df: float, basis: Basis, pool: NoisePool | None = None) -> RunNoise:
    deviation = math.sqrt(variance)
    return RunNoise(deviation, df, basis, max(PLAUSIBLE_RUN_NOISE, 3 * deviation), pool)


def _from_scatter(
    samples: Sequence[CellSample], contrasts: Sequence[CellContrast], hints: NoiseHints
) -> list[RunNoise]:
    """Returns each cell's tightest upper bound: a kind of scatter, or the most that is plausible."""
    differences, variants = [cell.difference for cell in contrasts], hints.variants
    swing = scatter.swing(differences)
    found = []
    for sample, cell, *scatters in zip(
        samples,
        contrasts,
        scatter.around_the_mean(differences),
        scatter.between_neighbours(differences, samples),
        strict=True,
    ):
        # Ratios that jump from each concurrency to the next are noise, however implausible.
        jumps = math.sqrt(scatters[1].variance) if scatters[1].df >= AMPLE_STEPS_DF else 0.0
        ceiling = max(hints.plausible, max(swing, jumps) / math.sqrt(cell.run_weight))
        bounds = [
            RunNoise(max(math.sqrt(one.variance / cell.run_weight), MIN_SCATTER), one.df, "scatter", ceiling)
            for one in scatters
            if one.df >= MIN_SCATTER_DF
        ]
        if not bounds and variants.df >= FEW_DF:
            bounds = [
                RunNoise(max(math.sqrt(variants.variance), MIN_SCATTER), variants.df, "scatter", ceiling)
            ]
        if not bounds and sample.steady_s >= LONG_RUN_S:
            least = max(MIN_WITHIN, math.sqrt(Noise.within([differences]).variance / cell.run_weight))
            bounds = [RunNoise(min(least, ceiling), math.inf, "within", ceiling, is_guess=True)]
        is_measured = ceiling == jumps / math.sqrt(cell.run_weight)
        bounds.append(_fixed(ceiling, "scatter" if is_measured else "assumed"))
        found.append(min(bounds, key=lambda bound: bound.deviation * student(bound.df, TAIL)))
    return found


def _from_history(cell: CellContrast) -> RunNoise:
    """Takes the noise from earlier batches, which differ at least as much as the runs within one."""
    return _estimated(cell.batches.variance, cell.batches.df, "history")


def _from_repeats(cell: CellContrast, pool: NoisePool) -> RunNoise:
    if cell.paired and cell.runs.df + pool.noise.df < FEW_DF <= cell.batches.df:
        return _from_history(cell)
    borrows = pool.noise.df >= FEW_DF and cell.runs.df < AMPLE_DF
    return _estimated(*_moderated(cell.runs, pool.noise), "repeats", pool if borrows else None)


def _pools(noises: Sequence[Noise], workloads: Sequence[Hashable]) -> list[NoisePool]:
    """Returns for each cell the noise of the others, without those far noisier than the rest."""
    known = [noise for noise in noises if noise.df]
    total = sum(known, Noise())
    # The median is not raised by the noisy cells, so that two of them cannot hide each other.
    typical = median(
        [noise.variance * noise.df / scipy.special.chdtri(noise.df, 0.5) for noise in known] or [0.0]
    )
    kept, suspect = [], []
    for noise in noises:
        rest = total - noise
        rest = Noise(min(rest.squares, 1.5 * typical * rest.df), rest.df)
        is_out = noise.exceeds(rest)
        kept.append(Noise() if is_out else noise)
        # A cell that is far noisier still would never go unseen, so it says nothing of those that do.
        suspect.append(is_out and not noise.exceeds(Noise(NOISIER**2 * rest.squares, rest.df), 0.05))
    everyone = sum(kept, Noise())
    by_workload: dict[Hashable, Noise] = defaultdict(Noise)
    for workload, noise in zip(workloads, kept, strict=True):
        by_workload[workload] += noise
    outliers, pools = sum(suspect), []
    for workload, noise, is_suspect in zip(workloads, kept, suspect, strict=True):
        pool, near = everyone - noise, by_workload[workload] - noise
        is_noisier = near.df >= FEW_DF and near.exceeds(pool - near, 0.05)
        pools.append(NoisePool(near if is_noisier else pool, outliers - is_suspect))
    return pools


def _moderated(own: Noise, pool: Noise) -> tuple[float, float]:
    """Returns the cell's variance, drawn towards the pool's, and its Satterthwaite degrees of freedom."""
    if not pool.df or own.df >= AMPLE_DF or own.exceeds(pool):
        return own.variance, own.df
    if not own.df:
        return pool.variance, pool.df
    share = own.df / (own.df + min(pool.df, POOL_WEIGHT))
    df = 1 / (share**2 / own.df + (1 - share) ** 2 / pool.df)
    return share * own.variance + (1 - share) * pool.variance, df
