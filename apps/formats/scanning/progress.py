"""Reads the time and the rate from each line of live output, to draw a run before it can be read whole."""

import math
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from apps.formats.logs import TOOLS
from apps.formats.model import Column
from apps.formats.scanning import script_output
from apps.formats.scanning.intervals import MAX_VALUE
from apps.formats.scanning.lines import Cleaner, LogLine
from apps.formats.scanning.tool import LiveInterval, ProgressState
from apps.formats.tables.headers import describe
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.units import SECONDS_IN

# Tools round their times to whole seconds, so a late report can seem up to half a second early.
PROMPT_WITHIN_S = 0.55
# Above this, a time is a clock's and does not count from the start of the run.
EPOCH_FROM_S = 500_000_000
SCRIPT = "script"


class LiveReport(NamedTuple):
    stamp_s: float  # when the line appeared
    printed_s: float
    rate: float


@dataclass
class ProgressReader:
    """Reads a live run line by line. Its fields are its whole state, so it can be stored between lines."""

    tool: str | None = None
    unit: str | None = None
    memories: dict[str, ProgressState] = field(default_factory=dict)  # by tool

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored.get("tool"), stored.get("unit"), deepcopy(stored.get("memories", {})))

    def read(self, stamp_s: float, text: str) -> LiveReport | None:
        line = Cleaner().clean(text.encode(errors="replace"), 0)
        for tool, found in self._offered(line, stamp_s):
            if found:
                if not (0 <= found.t_s < MAX_VALUE and 0 <= found.rate < MAX_VALUE):
                    return None
                self.tool, self.unit = tool, found.unit
                return LiveReport(stamp_s, found.t_s, found.rate)
        return None

    def _offered(self, line: LogLine, stamp_s: float) -> Iterator[tuple[str, LiveInterval | None]]:
        for tool in TOOLS:
            yield tool.name, tool.progress(line, self.memories.setdefault(tool.name, {}), stamp_s)
        text = " ".join(f"{line.prefix} {line.text}".split())
        yield SCRIPT, self._script(text, self.memories.setdefault(SCRIPT, {}))

    def _script(self, text: str, memory: ProgressState) -> LiveInterval | None:
        if self.tool is None and (header := script_output.header_of(text)):
            memory["names"] = header
        if self.tool not in (None, SCRIPT) or not script_output.ROW.fullmatch(text):
            return None
        cells = [cell.strip() for cell in text.split(",")]
        names = memory.get("names", [])
        if len(names) != len(cells):
            names = ["time", "tps"]
        at = script_output.rate_column(names)
        rate = describe(names[at])
        printed_s = _seconds(cells[0], describe(names[0]).unit)
        return LiveInterval(printed_s, float(cells[at] or "nan") * rate.scale, rate.unit or "tps")


def _seconds(cell: str, unit: str | None) -> float:
    if moment := parse_moment(cell):
        return moment.timestamp()
    if ":" not in cell:
        return float(cell) * SECONDS_IN.get(unit or "s", 1.0)
    if "-" in cell:
        return math.nan
    hours, minutes, seconds = re.split("[:Z+]", cell)[:3]
    return EPOCH_FROM_S + int(hours) * 3600 + int(minutes) * 60 + float(seconds)  # on some day


def timeline(reports: Column, began_s: float) -> tuple[float, Column, Column]:
    """Returns the moment of the tool's second 0, each interval's end in seconds since then, and its rate.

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
    """Returns the intervals' ends in seconds into the run, and their usual length.

    As in the readers, clock times and intervals' starts are shifted so that the first ends at one step.
    """
    step_s = float(np.median(np.diff(printed_s))) if len(printed_s) > 1 else 1.0
    counts_itself = 0 < printed_s[0] < EPOCH_FROM_S
    return printed_s if counts_itself else printed_s - printed_s[0] + step_s, step_s
