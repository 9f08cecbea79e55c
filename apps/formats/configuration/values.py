"""Compares settings by meaning: `1G` equals `1073741824`, `ON` equals `1`, and `5min` equals `300s`."""

import re
from fractions import Fraction

_SWITCHES = {"on": 1, "true": 1, "yes": 1, "off": 0, "false": 0, "no": 0}
_BYTES = {"b": 1} | {
    prefix + ending: 1024**power for power, prefix in enumerate("kmgtp", 1) for ending in ("", "b", "ib")
}
_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "min": 60 * 10**6, "h": 3600 * 10**6, "d": 86_400 * 10**6}
# What a bare number counts in postgresql.conf, from the `unit` column of pg_settings.
_BARE_UNITS = {
    name: unit
    for unit, names in {
        (8, "kb"): "shared_buffers effective_cache_size wal_buffers temp_buffers",
        (1, "kb"): "work_mem maintenance_work_mem autovacuum_work_mem",
        (1, "mb"): "max_wal_size min_wal_size",
        (1, "s"): "checkpoint_timeout checkpoint_warning autovacuum_naptime",
        (1, "ms"): "bgwriter_delay wal_writer_delay deadlock_timeout statement_timeout lock_timeout",
    }.items()
    for name in names.split()
}
_QUANTITY = re.compile(r"(-?\d{1,30}(?:\.\d{1,30})?) ?([a-z]{0,3})")
_IN_BYTES = re.compile(r".*(?:size|_bytes|log_capacity)")
_MIN_SHORTENED = 2**16  # smaller sizes are often counts


def meaning(name: str, value: str) -> object:
    """Returns a normalised value, which is equal for all spellings that mean the same."""
    text = value.strip().lower()
    if text in _SWITCHES:
        return _SWITCHES[text]
    if "version" not in name.lower() and (match := _QUANTITY.fullmatch(text)):  # 8.1 is not 8.10
        count, unit = (1, match[2]) if match[2] else _BARE_UNITS.get(name, (1, "b"))
        amount = Fraction(match[1]) * count
        if unit in _BYTES:
            return amount * _BYTES[unit]
        if unit in _MICROSECONDS:
            return amount * _MICROSECONDS[unit], "us"
    return value.strip() if "/" in value else text  # a path keeps its case


def shortened(name: str, value: str) -> str:
    """Returns the value in a readable form: `32G` for `34359738368`, and `90` for `90.000000`."""
    if _IN_BYTES.fullmatch(name) and re.fullmatch("[0-9]{1,20}", value) and int(value) >= _MIN_SHORTENED:
        for prefix in "tgmk":
            if int(value) % _BYTES[prefix] == 0:
                return f"{int(value) // _BYTES[prefix]}{prefix.upper()}"
    is_padded = "version" not in name.lower() and re.fullmatch(r"-?\d+\.\d{6}", value)
    return value.rstrip("0").removesuffix(".") if is_padded else value
