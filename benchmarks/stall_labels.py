"""Runs with known stalls, and the score of a detector on them."""

from dataclasses import dataclass

from apps.analysis.model import RunTrace

Span = tuple[float, float]


@dataclass(frozen=True)
class LabelledRun:
    case: str
    trace: RunTrace
    interval_s: float
    stalls: tuple[Span, ...] = ()
    # Stretches where the machine slowed down by itself, so that either reading is fair.
    either: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Score:
    found: int = 0
    missed: int = 0
    false: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.found + other.found, self.missed + other.missed, self.false + other.false)

    @property
    def f1(self) -> float:
        total = 2 * self.found + self.missed + self.false
        return 2 * self.found / total if total else 1.0


def score(run: LabelledRun, reported: list[Span]) -> Score:
    """A stall is found when a report has both edges within 1.5 intervals, or a tenth of its length."""
    unmatched = list(reported)
    for stall in run.stalls:
        match = next((span for span in unmatched if _matches(span, stall, run)), None)
        if match:
            unmatched.remove(match)
    found = len(reported) - len(unmatched)
    excused = [(start_s - run.interval_s, end_s + run.interval_s) for start_s, end_s in run.either]
    false = sum(not any(a <= span[0] and span[1] <= b for a, b in excused) for span in unmatched)
    return Score(found, len(run.stalls) - found, false)


def _touch(one: Span, other: Span) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _matches(span: Span, stall: Span, run: LabelledRun) -> bool:
    slack_s = max(1.5 * run.interval_s, (stall[1] - stall[0]) / 10)
    starts_s, ends_s = zip(stall, *(zone for zone in run.either if _touch(zone, stall)), strict=True)
    begins = min(starts_s) - slack_s <= span[0] <= stall[0] + slack_s
    ends = stall[1] - slack_s <= span[1] <= max(ends_s) + slack_s
    return _touch(span, stall) and begins and ends
