"""The fields of a conclusion. Ratios are against its baseline, in its one measure."""

from dataclasses import dataclass, field

from apps.analysis.verdicts.model import Verdict
from apps.comparisons.verdicts.scaling import Peak


@dataclass(frozen=True)
class Ranked:
    """A variant in the ranking, with the `overall` of its verdict; null without a cell in common."""

    variant: str
    ratio: float | None
    ci_low: float | None
    ci_high: float | None
    verdict: Verdict
    cells: int
    better: int
    worse: int
    # The cells in which no variant is better.
    wins: int
    peaks: list[Peak]
    # The ratio in each cell that it shares with the baseline.
    ratios: list[float] = field(default_factory=list)
    # Variants that tie have the same rank.
    rank: int | None = None
    # In percent: the mean over its cells. Null without intervals.
    stall_time: float | None = None
    # The variant whose files it merely repeats.
    copy_of: str | None = None


@dataclass(frozen=True)
class Leader:
    """The best variant for one value of one dimension."""

    dimension: str
    value: str
    variant: str
    ratio: float
    # Whether it is clearly better there than the variant that ranks first.
    beats_first: bool


@dataclass(frozen=True)
class Winner:
    """The best variant in one cell, whether or not that is beyond chance."""

    workload: str | None
    setup: str
    concurrency: int | None
    variant: str
    value: float
    runner_up: str
    # Against the runner-up.
    ratio: float | None


@dataclass(frozen=True)
class Conclusion:
    sentence: str
    baseline: str | None
    measure: str | None
    title: str
    lower_is_better: bool
    # The number of variants. Of very many, `ranking` has only the baseline and the best.
    variants: int
    ranking: list[Ranked]
    leaders: list[Leader]
    winners: list[Winner]
