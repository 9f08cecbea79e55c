"""A verdict for each cell of each measure, and overall, within one budget of false alarms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

from apps.analysis.verdicts.contrast import CellContrast, contrast
from apps.analysis.verdicts.counts import judge_stalls
from apps.analysis.verdicts.critical import student
from apps.analysis.verdicts.decision import MAX_HALF_WIDTH, decide, rounding_error
from apps.analysis.verdicts.model import CellSample, Judgement, Overall, RunTally
from apps.analysis.verdicts.noise import SIDE_NOISE, Noise, logs
from apps.analysis.verdicts.operation_noise import moderated, prior_deviation
from apps.analysis.verdicts.overall import CellEvidence, overall
from apps.analysis.verdicts.run_noise import NoiseHints, run_noises
from apps.analysis.verdicts.scatter import across_variants
from apps.analysis.verdicts.uncertainty import uncertainty

# The chance of a false `regression` in a whole comparison, as it is shared out. Together under 1%.
MAIN_CHANCE = 0.007
OVERALL_CHANCE = 0.002
TAIL_CHANCE = 0.0004
STALL_CHANCE = 0.0002
# Where runs have operations, their measures take this much of the main share.
OPERATIONS_CHANCE = 0.002
# That of a false `regression` in any of the subsets that are looked at. They fail no gate.
SUBSET_CHANCE = 0.01
DETECTION = NormalDist().inv_cdf(0.8)
USUAL_REPEATS = 3
PRACTICAL_REPEATS = 12

Tallies = tuple[Sequence[RunTally], Sequence[RunTally]]


@dataclass(frozen=True)
class Judgements:
    main: list[list[Judgement]]
    tail: list[list[Judgement]]
    stalls: list[Judgement]
    operations: list[list[Judgement]]
    _cells: list[list[CellEvidence]] = field(repr=False)
    _threshold: float = field(repr=False)

    def overall(self, measure: int = 0, cells: Sequence[int] | None = None, among: int = 1) -> Overall:
        """Judges one main measure over all its cells, or over `cells`, which is one of `among` subsets."""
        known, judged = self._cells[measure], self.main[measure]
        chosen = range(len(known)) if cells is None else cells
        chance = OVERALL_CHANCE / len(self.main) if len(chosen) == len(known) else SUBSET_CHANCE / among
        return overall(
            [known[at] for at in chosen], [judged[at].verdict for at in chosen], chance, self._threshold
        )


def judge(
    main: Sequence[Sequence[CellSample]],
    tail: Sequence[Sequence[CellSample]] = (),
    stalls: Sequence[Tallies] = (),
    threshold: float = 0.02,
    aimed_loss: float | None = None,
    noise: float | None = None,
    elsewhere: Sequence[Sequence[float]] = (),
    variants: Sequence[Sequence[float]] = (),
    operations: Sequence[Sequence[CellSample]] = (),
) -> Judgements:
    """Judges every cell of every measure.

    `main`, `tail` and `operations` hold the cells of each main measure, of tail latency, and of the measures
    of single operations. The other arguments give noise to main cells with no repeats. `noise` is the user's
    deviation of one run, as a share. For the first measure, `elsewhere` holds repeats in other cells, and
    `variants` one result a cell for each variant that ran in all of them, the two sides included.
    """

    def share_out(measures: Sequence[Sequence[CellEvidence]], chance: float) -> list[list[Judgement]]:
        each = chance / max(sum(map(len, measures)), 1)
        return [[_judged(cell, threshold, aimed_loss, each) for cell in one] for one in measures]

    repeats = [Noise.within([logs(group)]) for group in elsewhere]
    main_chance = MAIN_CHANCE - OPERATIONS_CHANCE * bool(operations)
    first = NoiseHints(noise, repeats, across_variants([*map(logs, variants)]))
    main_cells = _cells(main, main_chance, [first, *[NoiseHints(noise)] * len(main)])
    return Judgements(
        share_out(main_cells, main_chance),
        share_out(_cells(tail, TAIL_CHANCE, [NoiseHints()] * len(tail)), TAIL_CHANCE),
        judge_stalls(stalls, STALL_CHANCE if main else main_chance, threshold),
        share_out(_operation_cells(operations, noise), OPERATIONS_CHANCE),
        main_cells,
        threshold,
    )


def _operation_cells(
    measures: Sequence[Sequence[CellSample]], noise: float | None
) -> list[list[CellEvidence]]:
    # Half of a cell's share, as in `uncertainty`.
    each = OPERATIONS_CHANCE / max(sum(map(len, measures)), 1) / 2
    ceilings = (prior_deviation(samples[0].is_far_tail, math.inf, each) for samples in measures)
    hints = [NoiseHints(plausible=max(ceiling, noise or 0.0)) for ceiling in ceilings]
    return [moderated(cells, each, noise) for cells in _cells(measures, OPERATIONS_CHANCE, hints)]


def _cells(
    measures: Sequence[Sequence[CellSample]], chance: float, hints: Sequence[NoiseHints]
) -> list[list[CellEvidence]]:
    found: list[list[CellEvidence]] = []
    for samples, own in zip(measures, hints, strict=False):
        contrasts, share = list(map(contrast, samples)), chance * len(samples) / sum(map(len, measures))
        noises = run_noises(samples, contrasts, own)
        found.append(
            [
                CellEvidence(sample, cell, noise, uncertainty(cell, noise, len(samples), share))
                for sample, cell, noise in zip(samples, contrasts, noises, strict=True)
            ]
        )
    return found


def _judged(known: CellEvidence, threshold: float, aimed_loss: float | None, each: float) -> Judgement:
    """Returns one cell's verdict. `each` is its share of the chance of a false alarm."""
    sample, cell, bounds = known.sample, known.contrast, known.uncertainty
    steady_factor, rounding = student(math.inf, each / 2), rounding_error(sample)
    half_width = math.hypot(bounds.half_width, 1.96 * rounding)
    # A margin that allows for a noisy cell mostly has room for the side's offset too. A narrow one has not.
    offset = student(math.inf, each) * SIDE_NOISE
    margin = max(bounds.margin, math.hypot(student(math.inf, each) * bounds.error, offset))
    margin = min(max(math.hypot(margin, steady_factor * rounding), half_width), MAX_HALF_WIDTH)
    margin = min(half_width, margin) if known.follows_shift else margin
    verdict, ratio, low, high = decide(cell.difference, half_width, margin, threshold, sample.lower_is_better)

    if verdict == "unchanged" and known.is_guessed:
        verdict = "inconclusive"

    sign = 1 if sample.lower_is_better else -1
    reach = max(margin, sign * math.log1p(sign * threshold)) + DETECTION * bounds.error
    more_repeats = aim = None
    if verdict == "inconclusive":
        is_known = bounds.run_variance and known.noise.basis != "assumed" and not known.noise.is_guess
        # What one repeat a side would detect, but for the offset.
        single = known.noise.deviation * (steady_factor + DETECTION) * math.sqrt(2) if is_known else 0.0
        practical = abs(math.expm1(sign * _within_reach(cell, single, offset)))
        aim = aimed_loss or min(max(threshold, abs(ratio - 1), practical, 0.01), 0.9)
        more_repeats = _more_repeats(cell, single, offset, abs(math.log1p(sign * aim)))
    return Judgement(
        verdict=verdict,
        baseline=math.exp(cell.baseline),
        contender=math.exp(cell.contender),
        ratio=ratio,
        ci_low=low,
        ci_high=high,
        basis=bounds.basis,
        paired=cell.paired,
        detectable_loss=abs(math.expm1(sign * min(reach, MAX_HALF_WIDTH))),
        more_repeats=more_repeats,
        aimed_loss=aim,
    )


def _repeats_made(cell: CellContrast) -> int:
    return math.floor(2 / cell.run_weight + 1e-9) if cell.paired else 0


def _within_reach(cell: CellContrast, single: float, offset: float) -> float:
    """Returns the loss that a practical number of repeats would detect."""
    repeats = max(PRACTICAL_REPEATS, 2 * _repeats_made(cell))
    return min(math.hypot(single / math.sqrt(repeats), offset), MAX_HALF_WIDTH)


def _more_repeats(cell: CellContrast, single: float, offset: float, aim: float) -> int | None:
    """Returns the further repeats that would detect `aim`, or None if it is within the side's offset."""
    made = _repeats_made(cell)
    if not single:
        return max(USUAL_REPEATS - made, 1)
    if aim <= offset:
        return None
    needed = single**2 / (aim**2 - offset**2)
    # The one run more pays for estimating the noise.
    return max(math.ceil(needed - 1e-9) + 1 - made, USUAL_REPEATS - made, 1)
