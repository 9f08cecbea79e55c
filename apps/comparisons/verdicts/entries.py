"""One measure in one cell: what the statistics take of it, and their judgement as a reply."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apps.analysis.model import Steady
from apps.analysis.verdicts.model import CellSample, Judgement
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import THROUGHPUT, title_of
from apps.comparisons.study.operations import ERRORS, is_far_tail
from apps.comparisons.study.pairing import Pairing
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.model import CellVerdict
from apps.comparisons.verdicts.tallies import FAILED
from apps.formats.series.operations import split_operation_measure

# Zero has no logarithm, so the test counts it as this share of the cell's largest value.
FOR_ZERO = 0.01


@dataclass(eq=False)
class CellMeasure:
    """One measure in one cell, with the runs of each side that have that measure."""

    pairing: Pairing
    gauge: Gauge
    main: bool
    baseline: list[StudyRun]
    contender: list[StudyRun]
    # The measure with whose other cells it is judged: its own, or its family.
    kind: str

    @cached_property
    def means(self) -> list[float]:
        sides = (self.baseline, self.contender)
        return [self.gauge.mean(self.pairing.in_occasions(runs)) or 0.0 for runs in sides]

    def sample(self) -> CellSample:
        pairing, gauge, runs = self.pairing, self.gauge, (*self.baseline, *self.contender)
        values = {run.pk: gauge.read(run) or 0.0 for run in runs}
        largest = max(values.values())
        for_zero = min(filter(None, [*values.values(), largest * FOR_ZERO]))

        def batches(side: Sequence[StudyRun]) -> dict[Any, list[float]]:
            by_batch = grouped(side, pairing.batch_of)
            return {
                batch: [values[run.pk] or for_zero for run in members] for batch, members in by_batch.items()
            }

        def results(groups: Iterable[Sequence[StudyRun]]) -> list[list[float]]:
            return [found for members in groups if (found := list(filter(None, map(gauge.read, members))))]

        wobbles = [
            (run.stability or {}).get("wobble") if gauge.measure == THROUGHPUT else None for run in runs
        ]
        lengths_s = (Steady(**run.steady).counted_s for run in runs)
        return CellSample(
            baseline=batches(self.baseline),
            contender=batches(self.contender),
            lower_is_better=gauge.lower_is_better,
            repeats=results(pairing.repeats),
            history=[results(stretch) for stretch in pairing.history],
            resolution=gauge.resolution(pairing.cell.tool, largest, values.values()),
            workload=(pairing.cell.row, gauge.measure),
            shared_by=pairing.shared_by,
            is_far_tail=is_far_tail(gauge.measure, self.baseline[0]),
            concurrency=pairing.cell.concurrency,
            wobble=[wobble for wobble in wobbles if wobble is not None],
            steady_s=0.0 if None in wobbles else min(lengths_s),
        )

    def reply(self, judgement: Judgement) -> CellVerdict:
        cell, gauge = self.pairing.cell, self.gauge
        operation, statistic = split_operation_measure(gauge.measure)
        is_counted = judgement.basis == "counts"
        before, after = (
            (100 * judgement.baseline, 100 * judgement.contender)
            if statistic in (FAILED, ERRORS) and is_counted
            else self.means
        )
        ratio = after / before if before else None if after else 1.0
        has_interval = ratio is not None and bool(after or not before)
        overrides: dict[str, Any] = {
            "baseline": before,
            "contender": after,
            "ratio": ratio,
            "ci_low": min(judgement.ci_low, ratio or 1) if has_interval else None,
            "ci_high": max(judgement.ci_high, ratio or 1) if has_interval else None,
            "paired": self.pairing.is_paired,
            "detectable_loss": loss if (loss := judgement.detectable_loss) and loss <= 1 else None,
        }
        return CellVerdict(
            **vars(judgement) | overrides,
            measure=gauge.measure,
            unit=gauge.unit,
            lower_is_better=gauge.lower_is_better,
            workload=cell.workload,
            concurrency=cell.concurrency,
            tool=cell.tool,
            setup=cell.setup,
            place=str(cell),
            title=title_of(gauge.measure),
            operation=operation,
            main=self.main,
            baseline_run_ids=tuple(run.pk for run in self.baseline),
            contender_run_ids=tuple(run.pk for run in self.contender),
        )
