"""Comparisons whose truth is known: log-normal noise around chosen levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from apps.analysis.verdicts.judge import Tallies
from apps.analysis.verdicts.model import Batches, CellSample, RunTally
from apps.analysis.verdicts.recent import baseline_start, cuts_in
from apps.formats.model import Column

CONCURRENCIES = 6
RUN_S = 600.0


@dataclass(frozen=True)
class Scenario:
    noise: float = 0.02
    cells: int = CONCURRENCIES
    repeats: int = 3
    # The first `noisy_cells` are this many times noisier.
    noisier: float = 1.0
    noisy_cells: int = 1
    # Each cell's noise is the scenario's times a log-normal factor of this deviation.
    unevenness: float = 0.0
    # Student's t with these degrees of freedom in place of normal noise.
    tails_df: int | None = None
    # In the last cell, or in all of them.
    loss: float = 0.0
    broad: bool = False
    # The deviation of an offset that one side has in every cell, though nothing differs.
    side_offset: float = 0.0
    # What each run shows of its own noise, as a share of that noise or as a value of its own.
    shown: float = 0.0
    wobble: float = 0.0
    # Further variants that ran once in each cell, and that differ from the baseline by chance alone.
    other_variants: int = 0
    # Whether the sides ran in different batches, though there is no history.
    apart: bool = False
    all_measures: bool = False
    # With nights of history the baseline is chosen from them, and the contender has a batch of its own.
    nights: int = 0
    # The deviation of the batch effect, which all the cells of a batch share.
    offset: float = 0.0

    @property
    def ratios(self) -> Column:
        ratios = np.ones(self.cells)
        ratios[0 if self.broad else -1 :] = 1 - self.loss
        return ratios


@dataclass(frozen=True)
class Comparison:
    throughput: list[CellSample]
    latency: list[CellSample]
    stalls: list[Tallies]
    variants: Sequence[list[float]] = ()


def simulate(scenario: Scenario, random: np.random.Generator) -> Comparison:
    noises = scenario.noise * np.exp(random.normal(0, scenario.unevenness, scenario.cells))
    noises[: scenario.noisy_cells] *= scenario.noisier
    effects = random.normal(0, scenario.offset, max(scenario.nights, 1) + 1)
    if not (scenario.nights or scenario.apart):
        effects[1] = effects[0]
    if scenario.side_offset:
        effects[-1] += random.normal(0, scenario.side_offset)
    results = _results(scenario, noises, effects, scenario.ratios, random)
    throughput = _samples(scenario, results)
    if scenario.wobble or scenario.shown:
        # As uncertain as an estimate from ten blocks.
        sampling_error = np.sqrt(random.chisquare(9, (scenario.cells, 2)) / 9)
        wobbles = ((scenario.wobble + scenario.shown * noises)[:, None] * sampling_error).tolist()
        throughput = [
            replace(one, wobble=wobble, steady_s=RUN_S)
            for one, wobble in zip(throughput, wobbles, strict=True)
        ]
    if scenario.other_variants:
        others = 1000 * np.exp(random.normal(0, noises, (scenario.other_variants, scenario.cells)))
        return Comparison(throughput, [], [], [*results[:, :, 0].T.tolist(), *others.tolist()])
    if not scenario.all_measures:
        return Comparison(throughput, [], [])
    # Independent of throughput and untouched by the loss: the hardest case for both kinds of error.
    latency = _samples(scenario, _results(scenario, 2 * noises, -effects, np.ones(scenario.cells), random))
    stalls = [_stalls(scenario.repeats, random) for _ in range(scenario.cells)]
    return Comparison(throughput, [replace(sample, lower_is_better=True) for sample in latency], stalls)


def _results(
    scenario: Scenario, noises: Column, effects: Column, ratios: Column, random: np.random.Generator
) -> Column:
    """Returns simulated results by cell, batch and repeat. The last batch is the contender's."""
    shape = (scenario.cells, len(effects), scenario.repeats)
    chance = random.standard_t(scenario.tails_df, shape) if scenario.tails_df else random.normal(size=shape)
    results: Column = 1000 * np.exp(chance * noises[:, None, None] + effects[None, :, None])
    results[:, -1] *= ratios[:, None]
    return results


def _samples(scenario: Scenario, results: Column) -> list[CellSample]:
    samples = []
    for cell, (*nights, contender) in enumerate(results.tolist()):
        workload, step = divmod(cell, CONCURRENCIES)
        if not scenario.nights:
            before: Batches = {"earlier" if scenario.apart else "job": nights[0]}
            samples.append(CellSample(before, {"job": contender}, workload=workload, concurrency=2**step))
            continue
        cuts = cuts_in(np.exp(np.log(nights).mean(axis=1)).tolist())
        start = baseline_start(len(nights), cuts)
        history = [nights[first:end] for first, end in pairwise([0, *cuts, len(nights)])]
        baseline = dict(enumerate(nights[start:]))
        samples.append(
            CellSample(
                dict(baseline.items()),
                {"job": contender},
                repeats=nights[:start],
                history=history,
                workload=workload,
            )
        )
    return samples


def _stalls(repeats: int, random: np.random.Generator) -> Tallies:
    """Simulates both sides' stalls: from hardly any to several a run, at a rate that varies by run."""
    rate = random.choice([0.1, 1.0, 5.0])
    runs = []
    for count in random.poisson(rate * random.gamma(4, 1 / 4, 2 * repeats)):
        lengths_s = np.ceil(random.exponential(3.0, count)).tolist()
        runs.append(RunTally(sum(lengths_s), RUN_S, max(lengths_s, default=0.0)))
    return runs[:repeats], runs[repeats:]
