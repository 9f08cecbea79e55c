"""Prints downtime windows as a table."""

from collections.abc import Sequence
from datetime import datetime

from apps.client.downtime import Window
from apps.client.terminal import console, plain_table, printable

PIPED_WIDTH = 1000  # one line a window, for grep


def print_windows(windows: Sequence[Window]) -> None:
    table = plain_table("id", "state", "hosts", "start", "end", "by", "why")
    for window in windows:
        by = window["requested_by"] + (" in Opsview" if window["origin"] == "opsview" else "")
        why = window["comment"] + (f" ({window['reason']})" if window["reason"] else "")
        covered = ", ".join(window["hosts"] + window["services"])
        cells = (
            window["id"],
            window["state"],
            covered,
            _local(window["start"]),
            _local(window["end"]),
            by,
            why,
        )
        table.add_row(*map(printable, cells))
    out = console()
    if not out.is_terminal:
        out.width = PIPED_WIDTH
    out.print(table)


def _local(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M %Z")
