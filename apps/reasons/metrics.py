"""Every metric that differs between two sides by more than its noise and their throughputs explain."""

import math
import re
from dataclasses import dataclass

from apps.collectors.catalogue import describe_metric
from apps.reasons.usage import BEYOND_NOISE, MetricPair, SideUsage
from apps.reasons.wording import MAX_RATIO, unit_of

MIN_RATIO = 1.1
# Below these, a quantity is too small on both sides to be of interest.
FLOORS = {"%": 1, "bytes": 2**20, "bytes/s": 2**16, "1/s": 1, "s/s": 0.02, "": 0.2, "ms": 0.01}
# They tell the time, or mirror another metric.
IDLE = re.compile(
    r".*(uptime_s|file_number|position_bytes|idle_pct)|load\..*|mem\.(?!Dirty|Writeback|used|swap_used).*"
)
# A share of the CPUs' time is a rate too.
CPU_TIME = re.compile(r"cpu\.(busy|user|nice|system|irq|softirq)_pct|\w+\.cpu_pct")


@dataclass(frozen=True)
class DifferingMetric:
    metric: str
    title: str
    unit: str
    per_transaction: bool
    slower: float
    faster: float
    # Null where the faster side has none.
    ratio: float | None


def differing_metrics(slow: SideUsage, fast: SideUsage) -> list[DifferingMetric]:
    """Returns the metrics that differ, the largest difference first."""
    scored = []
    for metric in slow.means:
        level, each = (
            MetricPair.of(metric, slow, fast),
            MetricPair.of(metric, slow, fast, per_transaction=True),
        )
        described, is_rate = describe_metric(metric), metric.partition(":")[0].endswith("_per_s")
        if not (level and each) or IDLE.fullmatch(metric) or _repeats_total(level, slow):
            continue
        if max(abs(level.slow), abs(level.fast)) < FLOORS.get(described.unit, 0):
            continue
        # A rate that lies between the same a second and the same a transaction only follows the throughput.
        scores = [_score(level), *([_score(each)] if is_rate or CPU_TIME.fullmatch(metric) else ())]
        if min(scores) * max(scores) > 0:
            shown = each if is_rate else level
            ratio = shown.ratio if shown.fast > 0 else None
            unit = unit_of(metric, is_rate)
            found = DifferingMetric(metric, described.title, unit, is_rate, shown.slow, shown.fast, ratio)
            scored.append((min(map(abs, scores)), found))
    return [found for _, found in sorted(scored, key=lambda one: -one[0])]


def _score(pair: MetricPair) -> float:
    """Returns the signed logarithm of the least ratio that the noise allows, or 0 within the noise."""
    low, high = sorted((abs(pair.slow), abs(pair.fast)))
    sure = high - BEYOND_NOISE * pair.error
    if sure <= low or high < MIN_RATIO * low:
        return 0.0
    return (
        math.copysign(math.log(sure / max(low, high / MAX_RATIO)), pair.added)
        if sure > high / MAX_RATIO
        else 0.0
    )


def _repeats_total(level: MetricPair, slow: SideUsage) -> bool:
    """Whether the metric is that of one disk or interface which makes up nearly the whole total."""
    quantity, _, subject = level.metric.partition(":")
    total = slow.value(quantity) if subject else None
    return total is not None and math.isclose(total, level.slow, rel_tol=0.15)
