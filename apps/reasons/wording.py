"""Formats two sides' values for the sentences about a gap."""

import math

from apps.analysis.quantities import number, percent
from apps.collectors.catalogue import describe_metric
from apps.reasons.usage import MetricPair
from apps.recordings.wording import amount

# Beyond this the faster side has next to none, and a ratio says nothing.
MAX_RATIO = 100
TIMES_FROM = 1.95


def unit_of(metric: str, per_transaction: bool) -> str:
    unit = describe_metric(metric).unit
    return {"bytes/s": "bytes", "1/s": "", "s/s": "s"}.get(unit, unit) if per_transaction else unit


def value_text(value: float, unit: str) -> str:
    if unit == "bytes":
        return amount(round(value), unit)
    return f"under {amount(0.001, unit)}" if 0 < abs(value) < 0.001 else amount(value, unit)


def against(pair: MetricPair, unit: str = "") -> str:
    return f"{value_text(pair.slow, unit)} against {value_text(pair.fast, unit)}"


def more(ratio: float, countable: bool = False) -> str:
    """Words a ratio as "13% more", "2.4 times as much" or "far more"."""
    if ratio > MAX_RATIO or math.isinf(ratio):
        return "far more"
    if ratio < TIMES_FROM:
        return f"{percent(ratio - 1)} more"
    return f"{_times(ratio)} as {'many' if countable else 'much'}"


def longer(ratio: float) -> str:
    if math.isinf(ratio):
        return "far longer"
    return f"{percent(ratio - 1)} longer" if ratio < TIMES_FROM else f"{_times(ratio)} as long"


def _times(ratio: float) -> str:
    return "twice" if (factor := number(ratio, 2)) == "2" else f"{factor} times"


def each_transaction(pair: MetricPair) -> str:
    return (
        f"{describe_metric(pair.metric).title}, per transaction: {against(pair, unit_of(pair.metric, True))}."
    )


def as_measured(pair: MetricPair) -> str:
    metric = describe_metric(pair.metric)
    return f"{metric.title}: {against(pair, metric.unit)}."
