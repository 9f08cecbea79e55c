"""iiBench's columns. Interval and cumulative rates change places, so only the names can tell."""

import re
from dataclasses import dataclass

from apps.formats.scanning.intervals import Row
from apps.formats.scanning.lines import Cleaner, LogLine, pattern
from apps.formats.scanning.tool import LiveInterval, ProgressState

# A column's meaning here, and the factor that brings it to that unit.
_MEANINGS = {
    **dict.fromkeys(("i_ips", "last_ips", "int_ips"), ("throughput", 1.0)),
    **dict.fromkeys(("t_ips", "cum_ips"), ("cumulative_rate", 1.0)),
    **dict.fromkeys(("t_ins", "#rows", "tot_inserts"), ("rows", 1.0)),
    **dict.fromkeys(("t_sec", "#total_seconds", "elap_secs"), ("t_s", 1.0)),
    **dict.fromkeys(("i_sec", "#seconds"), ("length_s", 1.0)),
    **dict.fromkeys(("i_qps", "last_qps", "int_qps"), ("qps", 1.0)),
    **dict.fromkeys(("t_qps", "cum_qps"), ("cumulative_qps", 1.0)),
    "int_qpm": ("qps", 1 / 60),
    "cum_qpm": ("cumulative_qps", 1 / 60),
    "i_dps": ("deletes_per_s", 1.0),
    "t_dps": ("cumulative_deletes_per_s", 1.0),
    "max_i": ("latency_max_ms", 0.001),
    "max_d": ("delete_latency_max_ms", 0.001),
    "max_q": ("query_latency_max_ms", 0.001),
    "int_qry_avg": ("query_latency_avg_ms", 1.0),
    "cum_qry_avg": ("cumulative_query_ms", 1.0),
    "exceptions": ("cumulative_errors", 1.0),
}
_HEADER = pattern(r'^"?(?P<name>#?\w+)"?(?P<separator>[ ,;])')
# No column has three decimals, so a mark before three digits groups thousands in any locale.
_NUMBER = pattern(r"(\d{1,3}(?:[.,' ]\d{3}){1,7}|\d{1,24})(?:[.,](\d{1,2}))?")
_CONSOLE_NUMBER = r"\d[\d.,' ]{0,40}"
_CONSOLE = pattern(
    rf"(?<![\d.,'])(?P<rows>{_CONSOLE_NUMBER}) inserts : (?P<t>{_CONSOLE_NUMBER}) seconds : (?P<rest>.*)"
)
_CONSOLE_NAMES = {
    "cum ips": "cum_ips",
    "int ips": "int_ips",
    "cum avg qry": "cum_qry_avg",
    "int avg qry": "int_qry_avg",
    "cum avg qpm": "cum_qpm",
    "int avg qpm": "int_qpm",
    "cum avg qps": "cum_qps",
    "int avg qps": "int_qps",
    "exceptions": "exceptions",
}


@dataclass(frozen=True)
class IibenchHeader:
    names: tuple[str, ...]
    separator: str

    def row(self, line: LogLine) -> Row | None:
        cells = _split(line, self.separator)
        # The Java port leaves `exceptions` out of its last row.
        if len(cells) not in (len(self.names), len(self.names) - (self.names[-1] == "exceptions")):
            return None
        row = _row(dict(zip(self.names, cells, strict=False)))
        if row and "t_s" not in row and "table_size" not in self.names:
            row["t_s"] = row.pop("length_s")  # in the very first layout, `#seconds` is the total
        return row


def header(line: LogLine) -> IibenchHeader | None:
    start = _HEADER.match(line.text.lower())
    if start is None or start["name"] not in _MEANINGS:
        return None
    names = tuple(name.lower() for name in _split(line, start["separator"]))
    meanings = {_MEANINGS[name][0] for name in names if name in _MEANINGS}
    is_series = "throughput" in meanings and not meanings.isdisjoint(("t_s", "length_s"))
    return IibenchHeader(names, start["separator"]) if is_series else None


def console_row(text: str) -> Row | None:
    line = _CONSOLE.search(text)
    if line is None:
        return None
    pairs = (pair.partition("=") for pair in line["rest"].split(" : "))
    cells = {_CONSOLE_NAMES[name]: value for name, _, value in pairs if name in _CONSOLE_NAMES}
    row = _row({"tot_inserts": line["rows"], "elap_secs": line["t"], **cells})
    return row if row and "throughput" in row else None


def number(text: str) -> float | None:
    if len(text) < 25 and text.isascii() and text.isdigit():
        return float(text)
    if text.lower() in ("nan", "\ufffd", "∞", "infinity"):  # Java's division by an empty interval
        return float("nan")
    match = _NUMBER.fullmatch(text)
    return float(f"{re.sub(r'[^0-9]', '', match[1])}.{match[2] or 0}") if match else None


def _row(cells: dict[str, str]) -> Row | None:
    row = {}
    for name in filter(_MEANINGS.__contains__, cells):
        value = number(cells[name])
        if value is None:
            return None
        meaning, factor = _MEANINGS[name]
        row[meaning] = value if factor == 1 else round(value * factor, 4)
    return row


def _split(line: LogLine, separator: str) -> list[str]:
    has_tabs = separator == " " and "\t" in line.raw[len(line.prefix) :].strip()
    cells = [cell.strip('" ') for cell in (line.tab_cells() if has_tabs else line.text.split(separator))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    """Returns the rate on a line of a run that is still going."""
    if header(line):
        memory["header"] = line.raw
        return None
    known = header(Cleaner().clean(memory.get("header", "").encode(), 0))
    row = console_row(line.text) if " inserts : " in line.text else known and known.row(line)
    return LiveInterval(row["t_s"], row["throughput"], "rows/s") if row and "t_s" in row else None
