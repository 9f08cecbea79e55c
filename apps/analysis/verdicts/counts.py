"""Judges stalls and failed transactions, which are counted because they are rare and come in clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import scipy

from apps.analysis.verdicts.model import Judgement, RunTally, Verdict

TAIL = 0.025
FAILURE_CHANCE = 0.0001
# "Clearly more" failures are also half as many again, and one more in every 10,000 transactions.
FAILURE_RATIO = 1.5
FAILURE_RISE = 0.0001


@dataclass(frozen=True)
class ClusterSplit:
    """How the clusters fall between the sides. Between equal sides, each is the toss of a coin."""

    baseline: float
    contender: float
    # The contender's share of the exposure.
    expected: float

    @classmethod
    def of(cls, baseline: Sequence[RunTally], contender: Sequence[RunTally]) -> Self:
        runs = [*baseline, *contender]
        total = sum(run.amount for run in runs)
        if not total:
            return cls(0.0, 0.0, 0.5)
        cluster_size = sum(run.cluster_size * run.amount for run in runs) / total
        cluster_size = max(cluster_size, _scatter(baseline), _scatter(contender))
        before, after = (sum(run.amount for run in side) / cluster_size for side in (baseline, contender))
        return cls(before, after, sum(run.exposure for run in contender) / sum(run.exposure for run in runs))

    @classmethod
    def joined(cls, splits: Sequence["ClusterSplit"]) -> Self:
        expected = sum(split.expected * split.total for split in splits) / sum(
            split.total for split in splits
        )
        return cls(
            sum(split.baseline for split in splits), sum(split.contender for split in splits), expected
        )

    @property
    def total(self) -> float:
        return self.baseline + self.contender

    def chance(self, worse: bool) -> float:
        """Returns the chance of a split at least as uneven, by the binomial test."""
        if worse:
            return (
                float(scipy.special.betainc(self.contender, self.baseline + 1, self.expected))
                if self.contender
                else 1.0
            )
        return ClusterSplit(self.contender, self.baseline, 1 - self.expected).chance(True)

    def ratios(self) -> tuple[float, float, float]:
        """Returns the ratio of the rates and its Jeffreys interval. Half a cluster stands in for none."""
        if not self.total:
            return 1.0, 1.0, 1.0
        odds = self.expected / (1 - self.expected)
        # Where a side has none, the truth can lie beyond one end only, so that end takes both tails.
        tails = [TAIL if self.baseline else 2 * TAIL, 1 - (TAIL if self.contender else 2 * TAIL)]
        shares = scipy.special.betaincinv(self.contender + 0.5, self.baseline + 0.5, tails).tolist()
        low, high = (share / max(1 - share, 1e-12) / odds for share in shares)
        half = 0.0 if self.baseline and self.contender else 0.5
        ratio = (self.contender + half) / (self.baseline + half) / odds
        return ratio, min(low, ratio), max(high, ratio)


def _rate(runs: Sequence[RunTally]) -> float:
    return sum(run.amount for run in runs) / sum(run.exposure for run in runs)


def _scatter(runs: Sequence[RunTally]) -> float:
    """Returns the cluster size that would make the runs differ as they do: Pearson's dispersion."""
    if len(runs) < 2 or not (rate := _rate(runs)):
        return 0.0
    return sum((run.amount - rate * run.exposure) ** 2 / (rate * run.exposure) for run in runs) / (
        len(runs) - 1
    )


def _judgement(
    verdict: Verdict, sides: tuple[Sequence[RunTally], Sequence[RunTally]], split: ClusterSplit
) -> Judgement:
    return Judgement(verdict, _rate(sides[0]), _rate(sides[1]), *split.ratios(), basis="counts")


def judge_stalls(
    cells: Sequence[tuple[Sequence[RunTally], Sequence[RunTally]]], chance: float, threshold: float
) -> list[Judgement]:
    """Judges each cell's stall time.

    A cell is called on its own evidence, or if it leans the way that all the cells together prove.
    """
    splits = [ClusterSplit.of(*sides) for sides in cells]
    stalled = [split for split in splits if split.total]
    each = chance / (2 * len(stalled)) if len(stalled) > 1 else chance
    judgements = []
    together = ClusterSplit.joined(stalled) if stalled else None
    for sides, split in zip(cells, splits, strict=True):
        ratio, low, high = split.ratios()
        verdict: Verdict = "unchanged" if low >= 1 - threshold and high <= 1 + threshold else "inconclusive"
        if together and abs(ratio - 1) > threshold:
            worse = ratio > 1
            leans = low > 1 if worse else high < 1
            if split.chance(worse) < each or (leans and together.chance(worse) < chance / 2):
                verdict = "regression" if worse else "improvement"
        judgements.append(_judgement(verdict, sides, split))
    return judgements


def judge_failures(cells: Sequence[tuple[Sequence[RunTally], Sequence[RunTally]]]) -> list[Judgement]:
    """Judges each cell's failures: `regression` where the contender clearly fails more often."""
    judgements = []
    for sides in cells:
        split, before, after = ClusterSplit.of(*sides), _rate(sides[0]), _rate(sides[1])
        large = after >= max(before * FAILURE_RATIO, before + FAILURE_RISE)
        clear = large and split.chance(True) < FAILURE_CHANCE / len(cells)
        judgements.append(_judgement("regression" if clear else "inconclusive", sides, split))
    return judgements
