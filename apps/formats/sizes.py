"""Formats a number of bytes for people to read."""

UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")


def size_text(size_bytes: float, digits: int = 3) -> str:
    """Returns the size in the largest unit that fits: to that many significant digits, or whole from 100."""
    power = next(
        (power for power in range(len(UNITS)) if abs(size_bytes) < 1024 ** (power + 1)), len(UNITS) - 1
    )
    value = size_bytes / 1024**power
    rounded = f"{value:.{digits}g}"
    return f"{value:,.0f} {UNITS[power]}" if abs(float(rounded)) >= 100 else f"{rounded} {UNITS[power]}"
