"""Words the main measure's result: “pgo is 7.5% faster than plain (5 to 10%), in 21 of 24 cells.”"""

from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from apps.analysis.verdicts.model import Verdict
from apps.comparisons.dimensions import CONCURRENCY
from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.model import Answer, CellVerdict, Headline, OverallVerdict, Subset, loss_of
from apps.comparisons.verdicts.phrases import (
    VAGUE,
    at,
    direction,
    gap,
    in_cells,
    interval,
    is_likely_gap,
    is_vague,
    points,
    signed,
    signed_interval,
    size,
    verb,
)
from apps.runs.models import concurrency_text

CALLED: tuple[Verdict, ...] = ("regression", "improvement")
# A result is mixed if this share of its cells goes the other way by more than the threshold.
MIXED_SHARE = 0.25
# A dimension is worth a sentence if its values' ratios differ by this much, and by half the overall gap.
NOTABLE_SPREAD = 0.04
UNPROVEN = "That could still be chance."


@dataclass(frozen=True)
class Claim:
    headline: Headline
    text: str  # without its full stop
    detail: str = ""  # a further sentence


@dataclass(frozen=True)
class MainResult:
    answer: Answer
    overall: OverallVerdict

    @cached_property
    def cells(self) -> list[CellVerdict]:
        return [cell for cell in self.answer.cells if self.overall.covers(cell)]

    @property
    def subject(self) -> str:
        return f"{self.answer.contender.title} {verb(self.overall)}"

    @property
    def other(self) -> str:
        return self.answer.baseline.title

    def claim(self) -> Claim:
        if crossing := self._crossing():
            return crossing
        if self.overall.verdict in CALLED:
            return self._called_overall()
        called = [cell for cell in self.cells if cell.verdict in CALLED]
        rises = self.overall.ratio > 1
        if is_likely_gap(self.overall, self.answer.threshold) and all(
            (self._ratio(cell) > 1) == rises for cell in called
        ):
            return self._likely(called)
        return self._called_cells(called) if called else self._not_called()

    def _crossing(self) -> Claim | None:
        """Describes a contender that is better up to some concurrency and worse beyond, or the reverse."""
        steps = [one for one in self._by(CONCURRENCY) if one.value.isdecimal() and self._matters(one.ratio)]
        turns = [
            turn for turn in range(1, len(steps)) if (steps[turn].ratio > 1) != (steps[turn - 1].ratio > 1)
        ]
        if len(turns) != 1:
            return None
        low, high = steps[: turns[0]], steps[turns[0] :]
        if not all(map(self._is_proven, (low, high))):
            return None
        first, then = (direction(self.overall, part[0].ratio > 1) for part in (low, high))
        sizes = [self._up_to([one.ratio for one in part]) for part in (low, high)]
        text = (
            f"{self.subject} {first} than {self.other} up to {self._load(low[-1])} ({sizes[0]}), "
            f"and {then} beyond ({sizes[1]})"
        )
        return Claim("mixed", text, f"Overall the difference is {self._overall_text()}.")

    def _is_proven(self, subsets: list[Subset]) -> bool:
        loads, rises = {int(one.value) for one in subsets}, subsets[0].ratio > 1
        cells = (
            cell for cell in self.cells if cell.concurrency in loads and (self._ratio(cell) > 1) == rises
        )
        return any(one.verdict in CALLED for one in subsets) or any(cell.verdict in CALLED for cell in cells)

    def _called_overall(self) -> Claim:
        overall, total = self.overall, len(self.cells)
        rises = overall.ratio > 1
        lead = f"{self.subject} {gap(overall, overall.ratio, self.other)}"
        if total == 1:
            return Claim(overall.verdict, f"{lead} ({interval(overall)})")
        against = [cell for cell in self.cells if self._ratio(cell) != 1 and (self._ratio(cell) > 1) != rises]
        material = [cell for cell in against if self._matters(self._ratio(cell))]
        if any(cell.verdict in CALLED for cell in against) or len(material) > MIXED_SHARE * total:
            worst = (min if rises else max)(against, key=self._ratio)
            text = (
                f"{lead} overall ({interval(overall)}), yet {direction(overall, not rises)} "
                f"{in_cells(len(against), total)}, {self._up_to([*map(self._ratio, against)])} "
                f"({self._place(worst)})"
            )
            return Claim("mixed", text)
        agreeing = overall.better if overall.verdict == "improvement" else overall.worse
        return Claim(
            overall.verdict, f"{lead} ({interval(overall)}), {in_cells(agreeing, total)}", self._spread()
        )

    def _spread(self) -> str:
        """Says where the gap is largest and smallest, along the dimension that explains it best."""
        steps = [one for one in self._by(CONCURRENCY) if one.value.isdecimal()]
        moved = [one for one in steps if self._matters(one.ratio)]
        if 1 < len(moved) < len(steps) and moved in (steps[: len(moved)], steps[-len(moved) :]):
            is_top = moved[-1] is steps[-1]
            where = f"from {self._load(moved[0])} up" if is_top else f"up to {self._load(moved[-1])}"
            mean = size(geometric_mean(one.ratio for one in moved))
            rest = f"within {points(self.answer.threshold)}% {'below' if is_top else 'beyond'}"
            return f"The gap is {mean} {where}, and {rest}."
        extremes = [
            sorted(values, key=lambda one: one.ratio, reverse=self.overall.ratio > 1)
            for values in grouped(self.answer.by, lambda one: one.dimension).values()
        ]
        # A dimension with few values has more cells behind each, so its spread is less likely chance.
        for most, *_, least in sorted(extremes, key=len):
            spread = abs(most.ratio / least.ratio - 1)
            is_clear = not (least.ci_low <= most.ratio <= least.ci_high)
            if is_clear and spread > max(NOTABLE_SPREAD, min(abs(self.overall.ratio - 1) / 2, 0.25)):
                places = [at(one.dimension, [one.value], self.cells[0].tool) for one in (most, least)]
                is_reversed = (least.ratio > 1) != (most.ratio > 1) and self._matters(least.ratio)
                way = f"but {direction(self.overall, least.ratio > 1)}" if is_reversed else "least"
                return f"Most {places[0]} ({signed(most.ratio)}), {way} {places[1]} ({signed(least.ratio)})."
        return ""

    def _called_cells(self, called: list[CellVerdict]) -> Claim:
        groups = sorted(
            grouped(called, lambda cell: cell.verdict).values(),
            key=lambda cells: CALLED.index(cells[0].verdict),
        )
        first, *rest = (
            self._of_cells(cells, "" if number else self.other) for number, cells in enumerate(groups)
        )
        text = f"{self.subject} {first}" + "".join(f", but {more}" for more in rest)
        detail = f"Overall the difference is {self._overall_text()}." if self.cells[1:] else ""
        loss = loss_of(self.overall.ratio, self.overall.lower_is_better)
        is_mixed = rest or (called[0].verdict == "improvement" and loss > self.answer.threshold)
        return Claim("mixed" if is_mixed else called[0].verdict, text, detail)

    def _of_cells(self, cells: list[CellVerdict], other: str) -> str:
        ratios = sorted(map(self._ratio, cells), key=lambda ratio: abs(ratio - 1))
        if cells[1:]:
            least = size(ratios[0]).removesuffix("%" if ratios[-1] < 2 else " times")
            span = "" if size(ratios[0]) == size(ratios[-1]) else f"{least} to "
            return f"{span}{gap(self.overall, ratios[-1], other)} {in_cells(len(cells), len(self.cells))}"
        return gap(self.overall, ratios[0], other) + (
            f" at {self._place(cells[0])}" if self.cells[1:] else ""
        )

    def _likely(self, called: list[CellVerdict]) -> Claim:
        overall, name, total = self.overall, self.answer.contender.title, len(self.cells)
        agreeing = overall.better if (overall.ratio < 1) == overall.lower_is_better else overall.worse
        seems = "seems" if verb(overall) == "is" else "seems to have"
        where = f", {in_cells(agreeing, total)}" if total > 1 else ""
        text = f"{name} {seems} {gap(overall, overall.ratio, self.other)} ({interval(overall)}){where}"
        if called:
            return Claim(called[0].verdict, text, f"It {verb(overall)} clearly {self._of_cells(called, '')}.")
        return Claim("inconclusive", text, UNPROVEN)

    def _not_called(self) -> Claim:
        overall, name = self.overall, self.answer.contender.title
        what = "" if verb(overall) == "is" else f" in {overall.title}"
        if overall.verdict == "unchanged":
            where = "" if all(cell.verdict == "unchanged" for cell in self.cells) else " overall"
            return Claim(
                "unchanged", f"{name} is within {points(self.answer.threshold)}% of {self.other}{what}{where}"
            )
        return Claim(
            "inconclusive",
            f"No clear difference between {name} and {self.other}{what}: {self._overall_text()}",
        )

    def _overall_text(self) -> str:
        overall = self.overall
        return f"{signed(overall.ratio)} ({VAGUE if is_vague(overall) else signed_interval(overall)})"

    def _place(self, cell: CellVerdict) -> str:
        if cell.measure == self.overall.measure:
            return cell.place
        return (
            f"{cell.title}, {cell.place}" if cell.workload or cell.concurrency or cell.setup else cell.title
        )

    def _by(self, dimension: str) -> list[Subset]:
        return [one for one in self.answer.by if one.dimension == dimension]

    def _load(self, subset: Subset) -> str:
        return concurrency_text(int(subset.value), self.cells[0].tool)

    def _matters(self, ratio: float) -> bool:
        return abs(ratio - 1) > self.answer.threshold

    @staticmethod
    def _ratio(cell: CellVerdict) -> float:
        return float("inf") if cell.ratio is None else cell.ratio

    @staticmethod
    def _up_to(ratios: list[float]) -> str:
        largest = size(max(ratios, key=lambda ratio: abs(ratio - 1)))
        return f"by up to {largest}" if ratios[1:] else f"by {largest}"
