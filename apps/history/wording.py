"""Changes in a history, in words."""

import math
from collections.abc import Sequence

from apps.analysis import quantities
from apps.comparisons.study.measures import THROUGHPUT
from apps.comparisons.study.steps import line_title, shortened
from apps.history.series import LevelChange, Series


def size_of(change: LevelChange) -> float:
    return abs(math.log(change.ratio))


def summary(changes: Sequence[LevelChange]) -> str:
    lead = max(changes, key=lambda change: (change.worse, change.measure == THROUGHPUT, size_of(change)))
    how = f"{'rose' if lead.ratio > 1 else 'fell'} by {quantities.percent(abs(lead.ratio - 1))}"
    where = f" at {lead.place}" if lead.workload or lead.concurrency else ""
    levels = f"from {quantities.number(lead.before)} to {quantities.number(lead.after)} {lead.unit}".strip()
    others = len({change.place for change in changes}) - 1
    more = f" {quantities.counted(others, 'other cell')} changed too." if others else ""
    return f"{lead.title[:1].upper()}{lead.title[1:]} {how}{where}, {levels}.{more}"


def unconfirmed_sentence(line: str, series: Sequence[Series]) -> str:
    """Describe the drop in the line's last result, or return an empty string if there is none."""
    drops = [one.unconfirmed for one in series if one.unconfirmed and one.unconfirmed.worse]
    if not drops:
        return ""
    return f"{line_title(line)} got worse at {shortened(drops[0].step)}, not yet confirmed. {summary(drops)}"
