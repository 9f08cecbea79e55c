"""A verdict for each cell of each measure, within one budget of false alarms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import ndtri

from apps.analysis.verdicts.contrast import Contrast, contrast
from apps.analysis.verdicts.counts import judge_stalls
from apps.analysis.verdicts.model import Judgement, Sample, Tally, Verdict
from apps.analysis.verdicts.uncertainty import Uncertainty, uncertainties

# The chance of a false `regression` in a whole comparison, as it is shared out. Together under 1%.
MAIN_CHANCE = 0.0092
TAIL_CHANCE = 0.0004
STALL_CHANCE = 0.0002
DETECTION = float(ndtri(0.8))
USUAL_REPEATS = 3
BEARABLE_REPEATS = 12
# Keeps an interval finite: a factor of a million.
WIDEST = math.log(1e6)

Tallies = tuple[Sequence[Tally], Sequence[Tally]]


@dataclass(frozen=True)
class Judgements:
    main: list[list[Judgement]]
    tail: list[list[Judgement]]
    stalls: list[Judgement]


def judge(
    main: Sequence[Sequence[Sample]],
    tail: Sequence[Sequence[Sample]] = (),
    stalls: Sequence[Tallies] = (),
    threshold: float = 0.02,
    aimed_loss: float | None = None,
) -> Judgements:
    """`main` and `tail` hold the cells of each measure: those that the runs are about, and tail latency."""

    def share_out(measures: Sequence[Sequence[Sample]], chance: float) -> list[list[Judgement]]:
        cells = sum(map(len, measures))
        return [_measure(one, chance * len(one) / cells, threshold, aimed_loss) for one in measures]

    return Judgements(
        share_out(main, MAIN_CHANCE),
        share_out(tail, TAIL_CHANCE),
        judge_stalls(stalls, STALL_CHANCE if main else MAIN_CHANCE, threshold),
    )


def _measure(
    samples: Sequence[Sample], chance: float, threshold: float, aimed_loss: float | None
) -> list[Judgement]:
    contrasts = [contrast(sample) for sample in samples]
    found = uncertainties(contrasts, [sample.workload for sample in samples], chance)
    steady_factor = -float(ndtri(chance / len(samples) / 2))
    return [
        _cell(*cell, threshold, aimed_loss, steady_factor)
        for cell in zip(samples, contrasts, found, strict=True)
    ]


def _cell(
    sample: Sample,
    cell: Contrast,
    unsure: Uncertainty,
    threshold: float,
    aimed_loss: float | None,
    steady_factor: float,
) -> Judgement:
    # Repeats do not average rounding away: both sides may be up to half a step out.
    rounding = sample.resolution / math.sqrt(6)
    half_width = min(math.hypot(unsure.half_width, 1.96 * rounding), WIDEST)
    margin = min(max(math.hypot(unsure.margin, steady_factor * rounding), half_width), WIDEST)
    ratio, low, high = (math.exp(cell.difference + side * half_width) for side in (0, -1, 1))
    sign = 1 if sample.lower_is_better else -1
    verdict: Verdict = "inconclusive"
    if abs(cell.difference) > margin and abs(ratio - 1) > threshold:
        verdict = "regression" if sign * cell.difference > 0 else "improvement"
    elif low >= 1 - threshold and high <= 1 + threshold:
        verdict = "unchanged"

    reach = max(margin, sign * math.log1p(sign * threshold)) + DETECTION * unsure.error
    more_repeats = aim = None
    if verdict == "inconclusive":
        practical = abs(math.expm1(sign * _within_reach(cell, unsure, steady_factor)))
        aim = aimed_loss or min(max(threshold, abs(ratio - 1), practical, 0.01), 0.9)
        more_repeats = _more_repeats(cell, unsure, abs(math.log1p(sign * aim)), steady_factor)
    return Judgement(
        verdict=verdict,
        baseline=math.exp(cell.baseline),
        contender=math.exp(cell.contender),
        ratio=ratio,
        ci_low=low,
        ci_high=high,
        basis=unsure.basis,
        paired=cell.paired,
        detectable_loss=abs(math.expm1(sign * min(reach, WIDEST))),
        more_repeats=more_repeats,
        aimed_loss=aim,
    )


def _repeats_made(cell: Contrast) -> int:
    return math.floor(2 / cell.run_weight + 1e-9) if cell.paired else 0


def _within_reach(cell: Contrast, unsure: Uncertainty, steady_factor: float) -> float:
    """The loss that a bearable number of repeats would detect. Advice to make hundreds helps nobody."""
    repeats = max(BEARABLE_REPEATS, 2 * _repeats_made(cell))
    return min((unsure.run_noise or 0.0) * (steady_factor + DETECTION) * math.sqrt(2 / repeats), WIDEST)


def _more_repeats(cell: Contrast, unsure: Uncertainty, aim: float, steady_factor: float) -> int:
    made = _repeats_made(cell)
    if unsure.run_noise is None:
        return max(USUAL_REPEATS - made, 1)
    needed = 2 * (unsure.run_noise * (steady_factor + DETECTION) / aim) ** 2
    # The one run more pays for estimating the noise.
    return max(math.ceil(needed - 1e-9) + 1 - made, USUAL_REPEATS - made, 1)
