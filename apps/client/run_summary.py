"""What `benchhub inspect` prints for a run: what its page says, with a sparkline for the chart."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from rich.table import Table
from rich.text import Text

from apps.analysis import quantities
from apps.analysis.findings.groups import group_findings
from apps.client.cause_summary import cause_lines
from apps.client.inspection import Inspection
from apps.client.terminal import console, plain_table, printable
from apps.formats.model import Series

Run = Mapping[str, Any]

BARS = "_▁▂▃▄▅▆▇█"  # the first is for zero alone
PLAIN_BARS = "_.:-=+*#@"
SPARKLINE_WIDTH = 72


def print_inspection(inspection: Inspection) -> None:
    out = console()
    bars = BARS if out.encoding.startswith("utf") else PLAIN_BARS
    for run, series in inspection.runs:
        out.print(printable(_title(run)), style="bold")
        out.print(f"  {printable(run['summary'])}")
        if series is not None and run["intervals"] > 1:
            out.print(sparkline(run, series, min(SPARKLINE_WIDTH, max(out.width - 4, 10)), bars))
        for line in _result_lines(run):
            out.print(f"  {printable(line)}")
        if run["findings"]:
            out.print(_findings(run))
        for line in cause_lines(run):
            out.print(f"  {printable(line)}")
        for note in run["notes"]:
            out.print(f"  {printable(note)}", style="dim")
        for warning in [*filter(None, [run["error"]]), *run["warnings"]]:
            out.print(f"  ! {printable(warning)}", style="yellow")
        out.print()
    for kind in inspection.skipped:
        out.print(printable(kind.detail), style="dim")


def sparkline(run: Run, series: Series, width: int, bars: str = BARS) -> Text:
    """Draws the throughput in one line.

    Each character is the mean of its time span, or the lowest value if a stall touches it.
    """
    t_s, rates = series["t_s"], np.nan_to_num(series["throughput"])
    edges_s = np.linspace(run["series_start_s"], t_s[-1], min(width, len(t_s)) + 1)
    firsts = np.searchsorted(t_s, edges_s[:-1], side="right")
    lasts = np.searchsorted(t_s, edges_s[1:], side="left")
    stalls = [finding for finding in run["findings"] if finding["kind"] == "stall"]
    cells = []
    for first, last, start_s, end_s in zip(firsts, lasts, edges_s, edges_s[1:], strict=False):
        stalled = any(stall["start_s"] < end_s and start_s < stall["end_s"] for stall in stalls)
        part = rates[first : last + 1]
        cells.append((float(part.min() if stalled else part.mean()), stalled))
    top = max(value for value, _ in cells) or 1
    line = Text("  ")
    for value, stalled in cells:
        line.append(
            bars[min(int(np.ceil(value / top * (len(bars) - 1))), len(bars) - 1)], "red" if stalled else ""
        )
    return line


def _title(run: Run) -> str:
    parts = [
        " ".join(filter(None, [run["tool"], run["tool_version"]])),
        run["workload"],
        f"variant {run['variant']}",
        run["concurrency"] and f"concurrency {run['concurrency']}",
        *(f"{key}={value}" for key, value in run["labels"].items()),
        run["duration_s"] and quantities.duration(run["duration_s"]),
        None if run["complete"] else "incomplete",
    ]
    return f"{run['paths'][0]}: {', '.join(filter(None, parts))}"


def _result_lines(run: Run) -> Iterator[str]:
    unit = run["throughput_unit"]
    if run["throughput"] is not None:
        steady = f", {quantities.rate(run['steady_throughput'], unit)} steady" if run["steady"] else ""
        yield f"Throughput: {quantities.rate(run['throughput'], unit)} overall{steady}"
    if run["latency_ms"]:
        yield "Latency in ms: " + ", ".join(
            f"{name} {quantities.number(value)}" for name, value in run["latency_ms"].items()
        )
    for operation in run["operations"]:
        if not operation["is_statement"]:
            yield _operation(operation)
    if stability := run["stability"]:
        cv = "" if stability["cv"] is None else f"CV {stability['cv']:.1%}, "
        worst = ", ".join(f"worst {n}% {quantities.rate(stability[f'p{n}'], unit)}" for n in (1, 5))
        longest = quantities.duration(stability["longest_stall_s"])
        share = quantities.percent(stability["stalled_share"])
        stalled = (
            f"stalled {share} ({stability['severity']}), longest stall {longest}"
            if stability["stalls"]
            else "stalled 0%"
        )
        yield f"Stability: {cv}{worst}, {stalled}"
    if run["measures"]:
        yield "Measures: " + ", ".join(
            _measure(name, measure["value"], measure["unit"]) for name, measure in run["measures"].items()
        )


def _measure(name: str, value: float, unit: str) -> str:
    """Formats a measure with its unit once, such as "895 qps", "errors 0/s" or "lag avg 3 ms"."""
    number = quantities.number(value)
    if name.lower() == unit.lower():
        return f"{number} {unit}"
    title, ending = quantities.measure_words(name, unit)
    return f"{title} {number}{ending}"


def _operation(operation: Mapping[str, Any]) -> str:
    rate, errors = operation["throughput"], operation["errors"]
    latencies = [(name, operation["latency_ms"].get(name)) for name in ("avg", "p95", "p99")]
    parts = [
        "" if rate is None else quantities.rate(rate, operation["throughput_unit"]),
        *(f"{name} {quantities.number(value)} ms" for name, value in latencies if value),
        f"{errors:,.0f} failed" if errors else "",
    ]
    return f"  {operation['name']}: {', '.join(filter(None, parts))}"


def _findings(run: Run) -> Table:
    table = plain_table("finding", "from", "to", "depth", "lost work", "")
    for group in group_findings(run["findings"], run["rhythms"]):
        first, count = group.findings[0], len(group.findings)
        table.add_row(
            quantities.counted(count, group.noun) if group.rhythm else first["kind"],
            quantities.moment(first["start_s"]),
            quantities.moment(group.end_s),
            "" if group.latency and not group.depth else f"{group.depth:.0%}",
            "" if group.latency and not group.depth else quantities.number(group.lost_work),
            "; ".join(filter(None, [group.rhythm["text"] if group.rhythm else "", group.latency])),
        )
    return table
