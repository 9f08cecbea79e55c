"""Adds a long, regular stretch of interval lines to a run at once."""

from collections.abc import Sequence

import numpy as np

from apps.formats.model import Column
from apps.formats.scanning.lines import to_float
from apps.formats.scanning.stretches import Stretch
from apps.formats.tools.sysbench.draft import SysbenchDraft
from apps.formats.tools.sysbench.reports import QUEUE, find_report


def extend(run: SysbenchDraft, stretches: Sequence[Stretch]) -> bool:
    """Adds the lines to the run. Returns False, with the run unchanged, if any needs the line parser."""
    columns = _interval_columns(run, stretches[0])
    if columns is None:
        return False
    if len(stretches) == 2:
        match = QUEUE.search(stretches[1].sample.text)
        queue = stretches[1].read({name: match.span(name) for name in match.groupdict()}) if match else None
        if queue is None or not np.array_equal(queue["t_s"], columns["t_s"]):
            return False
        columns |= queue
    return run.intervals.extend(columns)


def _interval_columns(run: SysbenchDraft, stretch: Stretch) -> dict[str, Column] | None:
    report = find_report(stretch.sample.text)
    if report is None or report.damaged or report.layout.unit != run.unit:
        return None
    columns = stretch.read({name: report.match.span(name) for name in report.texts()})
    if columns is None:
        return None
    if "percentile" in columns and (columns["percentile"] != to_float(report.match["percentile"])).any():
        return None
    if report.layout.is_hook and not columns["threads"].all():
        return None
    return report.named(columns)
