"""Prints an upload's progress, and its outcome in one screenful however large it is."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from apps.analysis import quantities
from apps.analysis.findings.severity import count_stalled, stalled_runs
from apps.client.terminal import console, plain_table, printable
from apps.formats.files.paths import clean_path, without_compression_suffix

MAX_CELLS = 20
MAX_VARIANTS = 12
MAX_WARNINGS = 5
MAX_ERRORS = 10
MAX_LISTED_VALUES = 4

Reply = Mapping[str, Any]


@contextmanager
def showing_progress() -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Gives a function that shows progress in one line of standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with Console(stderr=True).status("Sending") as status:
        yield lambda progress: status.update(Text(printable(progress_text(progress))))


def progress_text(progress: Mapping[str, Any]) -> str:
    doing: str = "Waiting for a worker" if progress["stage"] == "queued" else progress["stage"].capitalize()
    done, total, unit = progress.get("done"), progress.get("total"), progress.get("unit", "")
    if "share" in progress:
        return f"{doing}, {int(progress['share'] * 100)}%"
    if done is None:
        return doing if total is None else f"{doing} {quantities.counted(total, unit)}"
    if total is None:
        return f"{doing}, {quantities.counted(done, unit)}"
    return f"{doing} {done:,} of {quantities.counted(total, unit)}"


def print_upload(reply: Reply) -> None:
    out, runs = console(), reply["runs"]
    if runs:
        _print_coverage(out, reply["coverage"])
    if reply["status"] == "previewed" and (pattern := (reply.get("design") or {}).get("pattern")):
        out.print(f"As a pattern: {printable(pattern)}", style="dim")
    for kind in reply.get("skipped", ()):
        out.print(printable(kind["detail"]), style="dim")
    if not runs:
        return
    for warnings in (_run_warnings(runs), reply["warnings"]):
        for warning in _first(warnings, MAX_WARNINGS):
            out.print(warning, style="yellow")
    if stalled := stalled_runs(
        *count_stalled(run.get("stability") for run in runs), quantities.counted(len(runs), "run")
    ):
        out.print(stalled)
    verb = "would be added to" if reply["status"] == "previewed" else "added to"
    known = len(runs) - reply["added"]
    already = f"; {known:,} already stored" if known else ""
    out.print(f"{quantities.counted(reply['added'], 'run')} {verb} {reply['experiment']}{already}.")
    if reply["experiment_url"]:
        out.print(reply["experiment_url"])


def failures(reply: Reply, named_paths: Collection[str]) -> list[str]:
    """Returns the reasons to exit 2. A skipped file is one only if it was named on its own."""
    named = {
        form for path in map(clean_path, named_paths) for form in (path, without_compression_suffix(path))
    }
    reasons = [error["detail"] for error in reply["errors"]]
    for kind in reply.get("skipped", ()):
        remedy = f" To import it, give --{kind['field'].replace('_', '-')}." if kind["field"] else ""
        reasons += [
            f"{path} is not a result, and was skipped.{remedy}" for path in kind["paths"] if path in named
        ]
    if not reasons and not reply["runs"]:
        reasons = [reply["detail"]]
    return _first(reasons, MAX_ERRORS)


def _first(lines: Sequence[str], count: int) -> list[str]:
    if len(lines) > count + 1:
        lines = [*lines[:count], f"And {len(lines) - count:,} more; --json has them all."]
    return [printable(line) for line in lines]


def _run_warnings(runs: Sequence[Reply]) -> list[str]:
    """Returns one line for all the warnings that differ only in their numbers, the commonest first."""
    alike: dict[str, dict[int, str]] = defaultdict(dict)
    for number, run in enumerate(runs):
        for warning in run["warnings"]:
            alike[re.sub(r"\d[\d.,]*", "0", warning)].setdefault(number, f"{run['paths'][0]}: {warning}")
    groups = sorted((list(texts.values()) for texts in alike.values()), key=len, reverse=True)
    return [texts[0] if len(texts) == 1 else f"{len(texts):,} runs, such as {texts[0]}" for texts in groups]


def _print_coverage(out: Console, coverage: Reply) -> None:
    if len(coverage["cells"]) + coverage["hole_count"] <= MAX_CELLS:
        out.print(_table_of_cells(coverage))
        return
    variants = defaultdict(list)
    for cell in coverage["cells"]:
        variants[cell["variant"]].append(cell)
    table = plain_table("variant", "workload", "concurrency", "runs")
    for variant, cells in list(variants.items())[:MAX_VARIANTS]:
        table.add_row(printable(variant or "-"), _workloads(cells), _concurrencies(cells), _count(cells))
    out.print(table)
    if len(variants) > MAX_VARIANTS:
        out.print(f"  and {quantities.counted(len(variants) - MAX_VARIANTS, 'more variant')}")
    if coverage["hole_count"]:
        example = ", ".join(name for name in _cell_names(coverage["holes"][0]) if name != "-")
        out.print(
            f"  {quantities.counted(coverage['hole_count'], 'cell')} missing, such as {example}",
            style="yellow",
        )


def _table_of_cells(coverage: Reply) -> Table:
    table = plain_table("variant", "workload", "concurrency", "runs")
    for cell in coverage["cells"]:
        table.add_row(*_cell_names(cell), _count([cell]))
    for hole in coverage["holes"]:
        table.add_row(*_cell_names(hole), "missing", style="yellow")
    return table


def _cell_names(cell: Reply) -> list[str]:
    workload = " ".join(filter(None, [cell["workload"], cell.get("setup")]))
    return [printable(name or "-") for name in (cell["variant"], workload, cell["concurrency"])]


def _workloads(cells: Sequence[Reply]) -> str:
    names = {cell["workload"] for cell in cells}
    setups = {cell.get("setup") for cell in cells}
    workloads = (
        printable(names.pop() or "-") if len(names) == 1 else quantities.counted(len(names), "workload")
    )
    return (
        workloads if len(setups) == 1 else f"{workloads.removeprefix('-')} in {len(setups):,} set-ups".strip()
    )


def _concurrencies(cells: Sequence[Reply]) -> str:
    values = sorted({cell["concurrency"] for cell in cells} - {None})
    if len(values) > MAX_LISTED_VALUES:
        return f"{values[0]} to {values[-1]} ({len(values)})"
    return ", ".join(map(str, values)) or "-"


def _count(cells: Sequence[Reply]) -> str:
    runs, incomplete = (sum(cell[name] for cell in cells) for name in ("runs", "incomplete"))
    return f"{runs:,} ({incomplete:,} incomplete)" if incomplete else f"{runs:,}"
