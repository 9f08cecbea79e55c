"""The time and the rate on each line of output as it comes, for drawing a run before it can be read whole."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from apps.formats import script_output
from apps.formats.iibench import columns as iibench
from apps.formats.model import Column
from apps.formats.pgbench import progress as pgbench
from apps.formats.scanning.intervals import LARGEST_VALUE, Row
from apps.formats.scanning.lines import Cleaner, Line
from apps.formats.sysbench import reports as sysbench
from apps.formats.tables.headers import describe
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.units import SECONDS_IN

# sysbench rounds its times to whole seconds, so a late report can seem up to half a second early.
PROMPT_WITHIN_S = 0.55


class Report(NamedTuple):
    stamp_s: float  # when the line appeared
    printed_s: float
    rate: float


@dataclass
class ProgressReader:
    """Its fields are all that it remembers, so that it can be stored between two lines."""

    tool: str | None = None
    unit: str | None = None
    header: str = ""  # the last line that named columns
    json_time_s: float | None = None

    def read(self, stamp_s: float, text: str) -> Report | None:
        line = Cleaner().clean(text.encode(errors="replace"), 0)
        found = self._known_tool(line) or self._script(" ".join(filter(None, [line.prefix, line.text])))
        if found is None:
            return None
        tool, unit, row = found
        printed_s, rate = row.get("t_s", math.nan), row.get("throughput", math.nan)
        if not (0 <= printed_s < LARGEST_VALUE and 0 <= rate < LARGEST_VALUE):
            return None
        self.tool, self.unit = tool, unit
        return Report(stamp_s, printed_s, rate)

    def _known_tool(self, line: Line) -> tuple[str, str, Row] | None:
        text = line.text
        if report := sysbench.find_report(text):
            return "sysbench", report.layout.unit, report.row()
        if match := pgbench.LINE.search(text):
            return "pgbench", "tps", pgbench.row(match)
        if '":' in text and (values := sysbench.json_values(text)):
            self.json_time_s = values.get("t_s", self.json_time_s)
            if "throughput" in values and self.json_time_s is not None:
                return "sysbench", "tps", {"t_s": self.json_time_s, **values}
        if iibench.header(line):
            self.header = line.raw
            return None
        columns = iibench.header(Cleaner().clean(self.header.encode(), 0))
        row = iibench.console_row(text) if " inserts : " in text else columns and columns.row(line)
        return ("iibench", "rows/s", row) if row else None

    def _script(self, text: str) -> tuple[str, str, Row] | None:
        text = " ".join(text.split())
        if self.tool is None and script_output.header_of(text):
            self.header = text
        if self.tool not in (None, "script") or not script_output.ROW.fullmatch(text):
            return None
        cells = [cell.strip() for cell in text.split(",")]
        names = script_output.header_of(self.header) or []
        if len(names) != len(cells):
            names = ["time", "tps"]
        at = script_output.rate_column(names)
        rate = describe(names[at])
        printed_s = _seconds(cells[0], describe(names[0]).unit)
        return (
            "script",
            rate.unit or "tps",
            {"t_s": printed_s, "throughput": float(cells[at] or "nan") * rate.scale},
        )


def _seconds(cell: str, unit: str | None) -> float:
    if moment := parse_moment(cell):
        return moment.timestamp()
    if ":" not in cell:
        return float(cell) * SECONDS_IN.get(unit or "s", 1.0)
    if "-" in cell:
        return math.nan
    hours, minutes, seconds = re.split("[:Z+]", cell)[:3]
    return pgbench.EPOCH_FROM_S + int(hours) * 3600 + int(minutes) * 60 + float(seconds)  # on some day


def timeline(reports: Column, began_s: float) -> tuple[float, Column, Column]:
    """The moment of the tool's second 0, then each interval's end in seconds since, and its rate.

    `reports` has a Report in each row, and one at least. `began_s` is when the command was started.
    """
    restarts = np.flatnonzero(np.diff(reports[:, 1]) < 0) + 1
    zero_s, times = None, []
    for first, last in pairwise([0, *restarts, len(reports)]):
        stamps_s, printed_s = reports[first:last, 0], reports[first:last, 1]
        elapsed_s, step_s = _elapsed_s(printed_s)
        # A line can only come late, so those that came soonest tell the most.
        implied_s = stamps_s - elapsed_s
        own_zero_s = float(np.median(implied_s[implied_s <= implied_s.min() + PROMPT_WITHIN_S]))
        # No interval began before the command did, though a script may count from an earlier moment.
        own_zero_s = max(own_zero_s, began_s - (elapsed_s[0] - step_s if elapsed_s[0] > 2 * step_s else 0))
        zero_s = own_zero_s if zero_s is None else zero_s
        times.append(elapsed_s + own_zero_s - zero_s)
    t_s = np.concatenate(times).round(3)
    rising = t_s > np.maximum.accumulate(np.concatenate([[0], t_s[:-1]]))
    return zero_s or began_s, t_s[rising], reports[rising, 2]


def _elapsed_s(printed_s: Column) -> tuple[Column, float]:
    """The intervals' ends, and their usual length. As in the readers, a clock's times and starts give way."""
    step_s = float(np.median(np.diff(printed_s))) if len(printed_s) > 1 else 1.0
    counts_itself = 0 < printed_s[0] < pgbench.EPOCH_FROM_S
    return printed_s if counts_itself else printed_s - printed_s[0] + step_s, step_s
