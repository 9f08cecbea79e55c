"""Formats ratios, intervals and cells for sentences."""

from collections.abc import Sequence
from typing import Protocol

from apps.analysis.quantities import number
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, WORKLOAD, dimension_title
from apps.comparisons.study.measures import THROUGHPUT
from apps.runs.models import concurrency_text

# From here "2.4 times as fast" is clearer than "140% faster".
TIMES_FROM = 2
# An interval whose ends differ by this factor is too wide to be worth printing.
VAGUE_SPAN = 10
VAGUE = "very uncertain"
MINUS = "\N{MINUS SIGN}"


class Estimate(Protocol):
    @property
    def ratio(self) -> float: ...
    @property
    def ci_low(self) -> float: ...
    @property
    def ci_high(self) -> float: ...


class Measured(Protocol):
    @property
    def measure(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def lower_is_better(self) -> bool: ...


def is_likely_gap(estimate: Estimate, threshold: float) -> bool:
    """Returns whether the 95% interval excludes 1 and the gap exceeds the threshold. A verdict needs more."""
    return not estimate.ci_low <= 1 <= estimate.ci_high and abs(estimate.ratio - 1) > threshold


def is_vague(estimate: Estimate) -> bool:
    return estimate.ci_high > VAGUE_SPAN * estimate.ci_low


def points(share: float, finer_below: float = 0.0995) -> str:
    """Formats a share as a percentage, without the percent sign."""
    return f"{100 * share:,.1f}".removesuffix(".0") if share < finer_below else f"{100 * share:,.0f}"


def size(ratio: float) -> str:
    return f"{number(ratio, 2)} times" if ratio >= TIMES_FROM else f"{points(abs(ratio - 1))}%"


def signed(ratio: float, finer_below: float = 0.0995) -> str:
    if ratio >= TIMES_FROM:
        return f"{number(ratio, 2)}\N{MULTIPLICATION SIGN}"
    text = points(abs(ratio - 1), finer_below)
    return f"{'' if text == '0' else '+' if ratio > 1 else MINUS}{text}%"


def signed_interval(estimate: Estimate) -> str:
    """Returns both ends in one form: as signed percentages, or as multiples where the upper one is large."""
    ends = (estimate.ci_low, estimate.ci_high)
    if estimate.ci_high >= TIMES_FROM:
        return " to ".join(f"{number(end, 2)}\N{MULTIPLICATION SIGN}" for end in ends)
    return " to ".join(signed(end, 0.03) for end in ends)


def interval(estimate: Estimate) -> str:
    """Formats an interval to follow a size: "5 to 10%", "5.7 to 9.8 times", or signed if it holds zero."""
    ends = (estimate.ci_low, estimate.ci_high)
    if is_vague(estimate):
        return VAGUE
    if estimate.ratio >= TIMES_FROM:
        return " to ".join(dict.fromkeys(number(end, 2) for end in ends)) + " times"
    if ends[0] <= 1 <= ends[1]:
        return signed_interval(estimate)
    return " to ".join(dict.fromkeys(points(gap, 0.03) for gap in sorted(abs(end - 1) for end in ends))) + "%"


def direction(what: Measured, rises: bool) -> str:
    """Returns a phrase such as "faster" or "higher p95 latency"."""
    if what.measure == THROUGHPUT:
        return "faster" if rises else "slower"
    return f"{'higher' if rises else 'lower'} {what.title}"


def verb(what: Measured) -> str:
    return "is" if what.measure == THROUGHPUT else "has"


def gap(what: Measured, ratio: float, other: str = "") -> str:
    """Returns "12% slower than main", "7.5 times as fast as main" or "30% higher p95 latency than main"."""
    if ratio < TIMES_FROM:
        return f"{size(ratio)} {direction(what, ratio > 1)}{other and f' than {other}'}"
    if what.measure == THROUGHPUT:
        return f"{size(ratio)} as fast{other and f' as {other}'}"
    return f"{size(ratio)} the {what.title}{other and f' of {other}'}"


def at(dimension: str, values: Sequence[str], tool: str) -> str:
    """Returns a phrase such as "at 64 threads", "in oltp_insert" or "with tier 32G"."""
    *others, last = values
    if dimension == CONCURRENCY and last.isdecimal():
        last = concurrency_text(int(last), tool)
    text = " and ".join(filter(None, [", ".join(others), last]))
    return {CONCURRENCY: f"at {text}", WORKLOAD: f"in {text}", MEASURE: f"in {text}"}.get(
        dimension, f"with {dimension_title(dimension)} {text}"
    )


def in_cells(count: int, total: int) -> str:
    if count == total:
        return "in both cells" if total == 2 else f"in all {total:,} cells"
    return f"in {count:,} of {total:,} cells"
