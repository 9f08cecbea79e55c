"""Computes rates from two readings, leaving out any that a restart, reset or clock change makes unsafe."""

from dataclasses import dataclass, field, replace

from apps.collectors.reading import RawReading

COUNTER32_RANGE = 2**32
# Clocks and CPU times tick in hundredths of a second, which is too coarse for anything shorter.
MIN_SPAN_S = 0.2
# Covers those ticks, and a clock that is being slewed.
CLOCK_SLACK_S = 0.05
CLOCK_SLACK_SHARE = 0.01
# Each process rounds its own ticks. Beyond this, one was missed while it ended, and has now been counted.
MAX_SERVER_SHARE = 1.25


@dataclass(frozen=True)
class CounterSnapshot:
    """What is kept of a reading until the next one. Holds only what JSON can."""

    asked_at: float
    answered_at: float
    clock_s: float
    uptime_s: float | None
    life: str
    counters: dict[str, float]
    counted_at_s: float  # by the target's clock
    ratios: dict[str, list[float]]
    cpu_ticks: dict[str, float]
    server_ticks: dict[str, float] = field(default_factory=dict)


def rates_since(
    before: CounterSnapshot | None, reading: RawReading, asked_at: float, answered_at: float
) -> tuple[dict[str, float], CounterSnapshot]:
    """Returns the rates since `before`, and what to compare the next reading with."""
    clock_s = answered_at if reading.clock_s is None else reading.clock_s
    now = CounterSnapshot(
        asked_at=asked_at,
        answered_at=answered_at,
        clock_s=clock_s,
        uptime_s=reading.uptime_s,
        life=reading.life,
        counters=reading.counters,
        counted_at_s=clock_s,
        ratios={name: list(pair) for name, pair in reading.ratios.items()},
        cpu_ticks=reading.cpu_ticks,
        server_ticks=reading.server_ticks,
    )
    if before is None or not _is_continuous(before, now):
        return {}, now
    if clock_s - before.clock_s < MIN_SPAN_S:
        return {}, before
    rates = _ratios(before, now) | _cpu_shares(before, reading, clock_s - before.clock_s)
    span_s = clock_s - before.counted_at_s
    if span_s < reading.min_counter_span_s:
        return rates, replace(now, counters=before.counters, counted_at_s=before.counted_at_s)
    return rates | _counter_rates(before, reading, span_s), now


def _is_continuous(before: CounterSnapshot, now: CounterSnapshot) -> bool:
    """Returns False if the target restarted between the two, or if its clock or ours was set."""
    span_s = now.clock_s - before.clock_s
    slack_s = CLOCK_SLACK_S + CLOCK_SLACK_SHARE * abs(span_s)
    shortest_s, longest_s = now.asked_at - before.answered_at, now.answered_at - before.asked_at
    if now.life != before.life or not max(0, shortest_s - slack_s) <= span_s <= longest_s + slack_s:
        return False
    if now.uptime_s is None or before.uptime_s is None:
        return True
    # Uptime must have kept pace, not merely risen. MySQL counts it in whole seconds.
    return now.uptime_s - before.uptime_s >= max(0, shortest_s - 1 - slack_s)


def _growth(old: float, new: float, most_if_wrapped: float) -> float:
    """Returns a counter's growth, allowing for a 32-bit wrap. It is negative after a reset."""
    wrapped = new - old + COUNTER32_RANGE
    return wrapped if new < old and 0 < wrapped <= min(most_if_wrapped, COUNTER32_RANGE / 2) else new - old


def _counter_rates(before: CounterSnapshot, reading: RawReading, span_s: float) -> dict[str, float]:
    rates = {}
    for name in reading.counters.keys() & before.counters.keys():
        growth = _growth(
            before.counters[name], reading.counters[name], reading.wrapping.get(name, 0) * span_s
        )
        if growth >= 0:
            rates[name] = growth / span_s
    for name, parts in reading.sums.items():
        if all(part in rates for part in parts):
            rates[name] = sum(rates[part] for part in parts)
    return rates


def _ratios(before: CounterSnapshot, now: CounterSnapshot) -> dict[str, float]:
    ratios = {}
    for name in now.ratios.keys() & before.ratios.keys():
        above, below = (new - old for new, old in zip(now.ratios[name], before.ratios[name], strict=True))
        if above >= 0 and below > 0:
            ratios[name] = above / below
    return ratios


def _cpu_shares(before: CounterSnapshot, reading: RawReading, span_s: float) -> dict[str, float]:
    if before.cpu_ticks.keys() != reading.cpu_ticks.keys():
        return {}
    most = reading.wrapping.get("cpu", 0) * span_s
    growth = {mode: _growth(before.cpu_ticks[mode], ticks, most) for mode, ticks in reading.cpu_ticks.items()}
    # The kernel may move ticks between iowait and idle after the fact, so that one of them falls.
    for fallen, other in (("iowait", "idle"), ("idle", "iowait")):
        if growth.get(fallen, 0) < 0 and other in growth:
            growth[other] += growth[fallen]
            growth[fallen] = 0
    total = sum(growth.values())
    if total <= 0 or min(growth.values()) < 0:
        return {}
    growth["busy"] = sum(ticks for mode, ticks in growth.items() if mode not in ("idle", "iowait", "steal"))
    shares = {f"cpu.{mode}_pct": 100 * ticks / total for mode, ticks in growth.items()}
    for servers in reading.server_ticks.keys() & before.server_ticks.keys():
        share = (reading.server_ticks[servers] - before.server_ticks[servers]) / total
        if 0 <= share <= MAX_SERVER_SHARE:
            shares[servers.split()[0]] = 100 * min(share, 1)
    return shares
