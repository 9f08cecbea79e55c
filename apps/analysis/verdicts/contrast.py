"""A cell's difference between the sides, and what the cell itself knows of that difference's noise."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from apps.analysis.verdicts.model import CellSample
from apps.analysis.verdicts.noise import Noise, logs, mean

Logs = Mapping[Hashable, Sequence[float]]
# The chance below which two estimates of noise are not taken for estimates of the same thing.
DISAGREEMENT = 0.01


@dataclass(frozen=True)
class CellContrast:
    """The two sides of one cell and the noise of their difference, in logarithms."""

    baseline: float
    contender: float
    paired: bool
    # Whether the sides themselves have repeats. `runs` also holds those of other runs in the cell.
    repeated: bool
    # The noise of one run within a batch, and the share of its variance that reaches the difference.
    runs: Noise
    run_weight: float
    # The same for a batch's mean. The weight is 0 where the batch effect cancels.
    batches: Noise
    batch_weight: float = 0.0
    # The share of a run's variance that `batches` already holds.
    held_weight: float = 0.0

    @property
    def difference(self) -> float:
        return self.contender - self.baseline


def contrast(sample: CellSample) -> CellContrast:
    baseline = {batch: logs(values) for batch, values in sample.baseline.items()}
    contender = {batch: logs(values) for batch, values in sample.contender.items()}
    own = Noise.within([*baseline.values(), *contender.values()])
    runs = _with_history(own, Noise.within(map(logs, sample.repeats)))
    batches = Noise.within([mean(logs(batch)) for batch in stretch] for stretch in sample.history)
    if shared := [batch for batch in contender if batch in baseline]:
        pairs = [(baseline[batch], contender[batch]) for batch in shared]
        return _paired(pairs, own.df > 0 or len(pairs) > 1, runs, batches)
    sizes = [len(batch) for stretch in sample.history for batch in stretch]
    batch_weight = 1 / len(baseline) + 1 / len(contender)
    return CellContrast(
        baseline=_level(baseline),
        contender=_level(contender),
        paired=False,
        repeated=own.df > 0,
        runs=runs,
        run_weight=_run_weight(baseline) + _run_weight(contender),
        batches=batches,
        batch_weight=batch_weight,
        held_weight=batch_weight * mean([1 / size for size in sizes]) if batches.df else 0.0,
    )


def _with_history(own: Noise, earlier: Noise) -> Noise:
    """Adds the noise of earlier runs to the cell's own, unless the two plainly differ."""
    return own if own.exceeds(earlier, DISAGREEMENT) or earlier.exceeds(own) else own + earlier


def _level(side: Logs) -> float:
    return mean([mean(values) for values in side.values()])


def _run_weight(side: Logs) -> float:
    return sum(1 / len(values) for values in side.values()) / len(side) ** 2


def _paired(
    pairs: Sequence[tuple[Sequence[float], Sequence[float]]], repeated: bool, runs: Noise, batches: Noise
) -> CellContrast:
    weights = [1 / (1 / len(one) + 1 / len(other)) for one, other in pairs]
    gaps = [(weight, mean(other) - mean(one)) for weight, (one, other) in zip(weights, pairs, strict=True)]
    middle = sum(weight * gap for weight, gap in gaps) / sum(weights)
    scatter = Noise(sum(weight * (gap - middle) ** 2 for weight, gap in gaps), len(pairs) - 1)
    # Where the batches disagree on the difference, more runs within them would not settle it.
    runs = scatter if scatter.exceeds(runs, DISAGREEMENT) else runs + scatter
    # Each batch counts once, as in the means that charts draw.
    baseline, contender = (mean([mean(batch) for batch in side]) for side in zip(*pairs, strict=True))
    run_weight = sum(1 / weight for weight in weights) / len(pairs) ** 2
    return CellContrast(baseline, contender, True, repeated, runs, run_weight, batches)
