"""The spellings of units, and conversions between them."""

import re

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
SIZE_UNITS = ("B", "kB", "KiB", "MB", "MiB", "GB", "GiB", "TB", "TiB")
RATE_WORDS = {
    word.lower(): word for word in ("tps", "qps", "eps", "iops", "tpm", "tpmC", "NOPM", "qpm", "QphH")
}
RATE_WORDS |= {"ops": "ops/s", "rps": "requests/s", "ips": "rows/s"}
_PERIODS = dict.fromkeys(("tpm", "tpmC", "NOPM", "qpm"), "min") | {"QphH": "h"}

_SPELLINGS = {
    "ns": "ns nsec nanos nanosecond nanoseconds",
    "us": "us usec usecs micros microsecond microseconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hour hours",
    "%": "% pct percent",
    "B": "bytes",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_UNITS |= {unit.lower(): unit for unit in SIZE_UNITS} | RATE_WORDS
_NAMED_RATES = (
    (r"transactions?|txns?|trx|tx|trans", "tps"),
    (r"quer(?:y|ies)", "qps"),
    (r"events?", "eps"),
    (r"req(?:uest)?s?", "requests/s"),
    (r"op(?:eration)?s?", "ops/s"),
)
_PER = re.compile(r"(?:([a-z]+|1) ?)?(?:/|per )\s?([a-z]+)")


def unit_named(text: str) -> str | None:
    """Returns the usual spelling of a unit, or None when the text is not one."""
    word = text.strip().lower().replace("µ", "u").replace("μ", "u").removeprefix("in ").rstrip(".")
    if word in _UNITS:
        return _UNITS[word]
    match = _PER.fullmatch(word)
    if not match or (period := _UNITS.get(match[2])) not in ("s", "min", "h"):
        return None
    counted = match[1] or "ops"
    if period == "s":
        for spelling, unit in _NAMED_RATES:
            if re.fullmatch(spelling, counted):
                return unit
    size = _UNITS.get(counted)
    return f"{size if size in SIZE_UNITS else counted}/{period}"


def is_rate(unit: str) -> bool:
    return unit.lower() in RATE_WORDS or unit.endswith(("/s", "/min", "/h"))


def period_s(rate_unit: str | None) -> float:
    """Returns the time in which a rate counts its work: 60 s for tpm."""
    unit = rate_unit or ""
    return SECONDS_IN.get(_PERIODS.get(unit) or unit.partition("/")[2], 1.0)


def converted(value: float, unit: str, target: str) -> float | None:
    """Returns the value in the target unit, or None if the units cannot be converted."""
    if unit == target:
        return value
    if unit in SECONDS_IN and target in SECONDS_IN:
        return float(f"{value * SECONDS_IN[unit] / SECONDS_IN[target]:.15g}")
    return None
