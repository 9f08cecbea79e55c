"""Two readings become rates. Whatever is in doubt is left out."""

from dataclasses import dataclass

from apps.collectors.reading import Reading

COUNTER32_RANGE = 2**32
# Covers clocks that tick in hundredths of a second, and one that is being slewed.
CLOCK_SLACK_S = 0.05
CLOCK_SLACK_SHARE = 0.01


@dataclass(frozen=True)
class Totals:
    """What is kept of a reading until the next one. Holds only what JSON can."""

    asked_at: float
    answered_at: float
    clock_s: float
    uptime_s: float | None
    life: str
    counters: dict[str, float]
    ratios: dict[str, list[float]]
    cpu_ticks: dict[str, float]


def totals_of(reading: Reading, asked_at: float, answered_at: float) -> Totals:
    clock_s = answered_at if reading.clock_s is None else reading.clock_s
    ratios = {name: list(pair) for name, pair in reading.ratios.items()}
    return Totals(
        asked_at,
        answered_at,
        clock_s,
        reading.uptime_s,
        reading.life,
        reading.counters,
        ratios,
        reading.cpu_ticks,
    )


def span_between(before: Totals, now: Totals) -> float | None:
    """Seconds by the target's clock; None if it restarted, or if either clock was set meanwhile."""
    span_s = now.clock_s - before.clock_s
    slack_s = CLOCK_SLACK_S + CLOCK_SLACK_SHARE * abs(span_s)
    shortest_s, longest_s = now.asked_at - before.answered_at, now.answered_at - before.asked_at
    if now.life != before.life or span_s < 0 or not shortest_s - slack_s <= span_s <= longest_s + slack_s:
        return None
    # Uptime must have kept pace, not merely risen. MySQL counts it in whole seconds.
    if now.uptime_s is not None and before.uptime_s is not None:
        grown_s = now.uptime_s - before.uptime_s
        if grown_s < 0 or grown_s < shortest_s - 1 - slack_s:
            return None
    return span_s


def rates_since(before: Totals, reading: Reading, span_s: float) -> dict[str, float]:
    rates = {}
    for name in reading.counters.keys() & before.counters.keys():
        growth = reading.counters[name] - before.counters[name]
        if growth < 0 and 0 < growth + COUNTER32_RANGE <= reading.wrapping.get(name, 0) * span_s:
            growth += COUNTER32_RANGE
        if growth >= 0:
            rates[name] = growth / span_s
    for name, parts in reading.sums.items():
        if parts and all(part in rates for part in parts):
            rates[name] = sum(rates[part] for part in parts)
    for name in reading.ratios.keys() & before.ratios.keys():
        above, below = (new - old for new, old in zip(reading.ratios[name], before.ratios[name], strict=True))
        if above >= 0 and below > 0:
            rates[name] = above / below
    return rates | _cpu_shares(before.cpu_ticks, reading, span_s)


def _cpu_shares(before: dict[str, float], reading: Reading, span_s: float) -> dict[str, float]:
    if before.keys() != reading.cpu_ticks.keys():
        return {}
    growth = {mode: ticks - before[mode] for mode, ticks in reading.cpu_ticks.items()}
    for mode, ticks in growth.items():
        if ticks < 0 and ticks + COUNTER32_RANGE <= reading.wrapping.get("cpu", 0) * span_s:
            growth[mode] += COUNTER32_RANGE
    # The kernel may move ticks between iowait and idle after the fact, so that one of them falls.
    for fallen, other in (("iowait", "idle"), ("idle", "iowait")):
        if growth.get(fallen, 0) < 0 and other in growth:
            growth[other] += growth[fallen]
            growth[fallen] = 0
    total = sum(growth.values())
    if total <= 0 or min(growth.values()) < 0:
        return {}
    growth["busy"] = total - sum(growth.get(mode, 0) for mode in ("idle", "iowait", "steal"))
    return {f"cpu.{mode}_pct": 100 * ticks / total for mode, ticks in growth.items()}
