"""The layouts of sysbench's interval reports."""

import re
from dataclasses import dataclass
from typing import TypeVar

from apps.formats.model import Column
from apps.formats.scanning.intervals import Row
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.tool import LiveInterval, ProgressState

Value = TypeVar("Value", float, Column)

UNNAMED_PERCENTILE = "latency_percentile_ms"

_STAMP = r"\[ ?(?P<t_s><N>)s ?\] "
_END = r"(?![^ ,])"
_LATENCY = r"\(ms, ?(?P<percentile><N>)%\): (?P<latency><N?>)"
_OLD_LATENCY = r",? response time: (?P<latency><N?>)(?P<latency_unit>ms|us) \((?P<percentile><N>)%\)"
_HOOK_COLUMNS = (
    "throughput", "qps", "reads_per_s", "writes_per_s", "other_per_s", "latency", "errors_per_s",
    "reconnects_per_s",
)  # fmt: skip
_JSON_KEYS = {"time": "t_s", "threads": "threads"} | dict(
    zip(
        ("tps", "total", "reads", "writes", "other", "latency", "errors", "reconnects"),
        _HOOK_COLUMNS,
        strict=True,
    )
)


@dataclass(frozen=True)
class ReportLayout:
    unit: str
    pattern: re.Pattern[str]
    last_field: str | None = None  # a line without it is damaged, though its throughput is sound
    is_hook: bool = False


def _csv(separator: str, number: str) -> ReportLayout:
    """Returns a layout of the CSV hook. Spreadsheets may add quotes, spaces and a last separator."""
    cells = [r"(?P<t_s>\d{1,9})", r"(?P<threads>\d{1,9})"]
    cells += [f"(?P<{name}>{number}|-?nan)" for name in _HOOK_COLUMNS]
    row = f"{separator} ?".join(f'"?{cell}"?' for cell in cells)
    return ReportLayout("tps", pattern(f"^{row}{separator}?$"), is_hook=True)


STAMPED = (
    ReportLayout(  # 1.0 and later; the Lua hooks leave out the colon after err/s
        "tps",
        pattern(
            rf"{_STAMP}thds: (?P<threads>\d+) tps: (?P<throughput><N>) qps:(?: (?P<qps><N>)(?= )"
            r"(?: \(r/w/o: (?P<reads_per_s><N>)/(?P<writes_per_s><N>)/(?P<other_per_s><N>)\))?"
            rf"(?: lat {_LATENCY} err/s:? (?P<errors_per_s><N>) "
            rf"reconn/s:? (?P<reconnects_per_s><N?>){_END})?)?"
        ),
        "reconnects_per_s",
    ),
    ReportLayout(  # 0.5 in its five forms, and 0.4.12.x
        "tps",
        pattern(
            rf"{_STAMP}(?:threads: |Intermediate results: )(?P<threads>\d+)(?: threads)?, "
            rf"tps: (?P<throughput>\d+[.,]\d\d++){_END}"
            rf"(?:, reads(?:/s)?: (?P<reads_per_s><N>), writes(?:/s)?: (?P<writes_per_s><N?>){_END})?"
            rf"(?:{_OLD_LATENCY})?"
            rf"(?:, errors(?:/s)?: (?P<errors_per_s><N>), "
            rf"reconnects(?:/s)?: (?P<reconnects_per_s><N?>){_END})?"
            r"(?:,? min: (?P<latency_min_ms><N>)ms,? max: (?P<latency_max_ms><N>)ms)?"
        ),
    ),
    ReportLayout(
        "eps",
        pattern(rf"{_STAMP}thds: (?P<threads>\d+) eps: (?P<throughput><N>) lat(?: {_LATENCY}{_END})?"),
        "latency",
    ),
    *(
        ReportLayout(  # fileio; the MB of old versions is 1024 * 1024 bytes too
            "MiB/s",
            pattern(
                rf"{_STAMP}reads: (?P<read_mib_per_s><N>) Mi?B/s writes: (?P<written_mib_per_s><N>) Mi?B/s "
                rf"fsyncs: (?P<fsyncs_per_s><N>)/s{latency}"
            ),
        )
        for latency in (rf" latency {_LATENCY}{_END}", f"(?:{_OLD_LATENCY})?")
    ),
    ReportLayout("MiB/s", pattern(rf"{_STAMP}(?P<throughput><N>) Mi?B/sec")),
)
_CSV = (_csv(",", r"\d{1,24}(?:\.\d{1,24})?"), _csv(",", r"\d{1,24},\d\d"), _csv(";", "<N>"))

QUEUE = pattern(rf"{_STAMP}queue length: (?P<queue_length>\d{{1,12}}),? concurrency")
LOOKS_STAMPED = pattern(
    r"\[ ?-?[\d.,]+s ?\] ?(?:th|Interm|reads|queue|$)|\bthds: |\btps: .{0,80} (?:qps|reads)\b"
)
LOOKS_LIKE_CSV = pattern(r"^\d+[,;](?:[\d.,;-]*(?:nan)?$|\d+[,;]-?\d+\.\d|(?:[^,;]*[,;]){8})")
_JSON_PAIR = pattern(r'"(\w+)": ?(-?\d[\d.]*|-?nan)')


@dataclass(slots=True)
class SysbenchReport:
    """One line that reports an interval."""

    layout: ReportLayout
    match: re.Match[str]

    @property
    def damaged(self) -> bool:
        rest = self.match.string[self.match.end() :]
        if self.layout.last_field:
            return self.match[self.layout.last_field] is None or "thds:" in rest
        return any(character.isdigit() for character in rest)

    def texts(self) -> dict[str, str]:
        return {
            name: text for name, text in self.match.groupdict().items() if text and name != "latency_unit"
        }

    def row(self) -> Row:
        return self.named({name: to_float(text) for name, text in self.texts().items()})

    def named(self, values: dict[str, Value]) -> dict[str, Value]:
        """Turns the numbers of this line, or of many like it, into series columns."""
        if "latency" in values:
            latency = values.pop("latency")
            if "latency_unit" in self.match.re.groupindex and self.match["latency_unit"] == "us":
                latency = latency / 1000
            stated = values.pop("percentile", None) is not None
            values[percentile_column(to_float(self.match["percentile"]) if stated else None)] = latency
        if "throughput" not in values:
            values["throughput"] = values["read_mib_per_s"] + values["written_mib_per_s"]
        return values


def percentile_column(percentile: float | None) -> str:
    return UNNAMED_PERCENTILE if percentile is None else f"latency_p{percentile:g}_ms"


def find_report(text: str) -> SysbenchReport | None:
    for layout in STAMPED if "]" in text else _CSV if text[:2].lstrip('"')[:1].isdigit() else ():
        if match := layout.pattern.search(text):
            return SysbenchReport(layout, match)
    return None


def json_values(text: str) -> Row:
    """Returns the fields of the JSON hook on this line. Its output as a whole is seldom valid JSON."""
    pairs = _JSON_PAIR.findall(text)
    values = {_JSON_KEYS[key]: _json_number(number) for key, number in pairs if key in _JSON_KEYS}
    if "latency" in values:
        values[UNNAMED_PERCENTILE] = values.pop("latency")
    return values


def is_whole_json_report(row: Row) -> bool:
    return len(row) == len(_JSON_KEYS)


def _json_number(text: str) -> float:
    return to_float(text) if text.count(".") < 2 else float("nan")


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    """Returns the rate on a line of a run that is still going."""
    if report := find_report(line.text):
        row = report.row()
        return LiveInterval(row["t_s"], row["throughput"], report.layout.unit)
    if '":' in line.text and (values := json_values(line.text)):
        if values.get("t_s", -1) >= 0:
            memory["json_time_s"] = values["t_s"]
        if "throughput" in values and "json_time_s" in memory:
            return LiveInterval(memory["json_time_s"], values["throughput"], "tps")
    return None
