"""Runs and uploads, for people at a terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Table

from apps.analysis import quantities as say

LISTED_HOLES = 20


def console() -> Console:
    # Names come from users' files, so nothing in them is markup.
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: object) -> str:
    """Without the control characters by which a file could drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def plain_table(*headings: str) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def print_upload(reply: Mapping[str, Any]) -> None:
    out, runs = console(), reply["runs"]
    if not runs:
        return
    coverage = reply["coverage"]
    table = plain_table("variant", "workload", "concurrency", "runs")
    for cell in coverage["cells"]:
        count = f"{cell['runs']} ({cell['incomplete']} incomplete)" if cell["incomplete"] else cell["runs"]
        table.add_row(*_place(cell), str(count))
    for hole in coverage["holes"][:LISTED_HOLES]:
        table.add_row(*_place(hole), "missing", style="yellow")
    out.print(table)
    if coverage["hole_count"] > LISTED_HOLES:
        out.print(f"  and {coverage['hole_count'] - LISTED_HOLES:,} more missing", style="yellow")
    warnings = dict.fromkeys(f"{run['paths'][0]}: {warning}" for run in runs for warning in run["warnings"])
    for warning in (*warnings, *reply.get("warnings", ())):
        out.print(printable(warning), style="yellow")
    verb = "would be added to" if reply["status"] == "previewed" else "added to"
    known = len(runs) - reply["added"]
    already = f"; {known:,} already stored" if known else ""
    out.print(f"{say.counted(reply['added'], 'run')} {verb} {reply['experiment']}{already}.")
    if reply["experiment_url"]:
        out.print(reply["experiment_url"])


def _place(cell: Mapping[str, Any]) -> list[str]:
    return [printable(cell[name] or "-") for name in ("variant", "workload", "concurrency")]
