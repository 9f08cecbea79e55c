"""Formats numbers, times and shares for sentences."""


def number(value: float, digits: int = 3) -> str:
    """Formats a number: whole from 100 up, and otherwise to a few significant digits."""
    rounded = f"{value:.{digits}g}"
    return f"{value:,.0f}" if abs(float(rounded)) >= 100 else rounded


def rate(value: float, unit: str | None) -> str:
    return f"{number(value)} {unit or 'per second'}"


def measure_words(name: str, unit: str) -> tuple[str, str]:
    """Returns a tool's measure in words, and what follows its number, so that the unit is said once."""
    title = name.removesuffix("_" + unit.lower().replace("/", "_per_"))
    ending = "" if unit in ("count", "") else f" {unit}"
    if title.endswith("_per_s") and unit in ("1/s", "ops/s", "IOPS", ""):
        title, ending = title.removesuffix("_per_s"), "/s"
    elif unit.endswith("/s"):
        title = title.removesuffix("_per_s")
    return title.replace("_", " "), ending


def latency_rise(usual_ms: float, raised_ms: float) -> str:
    return f"from {number(usual_ms)} to {number(raised_ms)} ms"


def moment(time_s: float) -> str:
    """Formats a point in the run, always in seconds, as on the chart's axis."""
    return f"{number(time_s)} s"


def duration(length_s: float) -> str:
    if length_s >= 7200:
        return f"{number(length_s / 3600, 2)} h"
    if length_s >= 300:
        return f"{number(length_s / 60, 2)} min"
    return f"{number(length_s, 2)} s"


def rows(count: float) -> str:
    count = float(f"{count:.2g}")
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if count >= size:
            return f"{number(count / size)} {word} rows"
    return f"{count:,.0f} rows"


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
