"""Reads output that `benchhub run` recorded, and adds what is known of the command to its runs."""

from collections.abc import Sequence
from dataclasses import replace

from apps.formats.facts import last_number
from apps.formats.files.documents import Document, Unreadable
from apps.formats.limits import Limits
from apps.formats.model import ParsedRun
from apps.formats.options import ReadOptions, RecordedCommand
from apps.formats.scanning import script_output
from apps.formats.scanning.lines import INVISIBLE
from apps.formats.sizes import size_text
from apps.formats.tables.reader import TableReading, read_tables
from apps.formats.tools import tool_starting, tool_titles

EXIT_FAILURE = "The command exited with code {}."
ENDINGS = {
    "interrupted": "The run was interrupted.",
    "vanished": "`benchhub run` stopped reporting, so the run ends with the last line that arrived.",
    "cut": "The output passed the server's limit, so the run ends with the last line that was kept.",
}


def read_script(document: Document, limits: Limits) -> TableReading:
    if document.location.stat().st_size > limits.table_bytes:
        raise Unreadable(f"is over the {size_text(limits.table_bytes)} that a script's output may have")
    with document.location.open(encoding="utf-8", errors="replace") as lines:
        names, rows = script_output.as_table(INVISIBLE.sub("", line.partition(" ")[2]) for line in lines)
    reading = None
    if rows:
        rate = names[script_output.rate_column(names)]
        options = ReadOptions(layout="series", time_column=names[0], measure=rate, decimal="point")
        reading = read_tables(document.path, "\n".join([",".join(names), *rows, ""]), options, limits)
    if reading is None:
        raise Unreadable(f"holds no output of {tool_titles('or')}, and no `time,rate` line")
    return replace(reading, runs=tuple(replace(run, tool="script", complete=True) for run in reading.runs))


def as_recorded(runs: Sequence[ParsedRun], recording: RecordedCommand) -> list[ParsedRun]:
    """Returns the runs with the recorded command, version and hardware.

    One command may make several runs, as a script with a loop does; its ending applies to the last.
    """
    hardware = {"hardware": recording["hardware"]} if recording["hardware"] else {}
    # They were counted over the whole command, so they belong to none of several runs.
    statements = tuple(recording.get("server_statements", ())) if len(runs) == 1 else ()
    described = [
        replace(
            run,
            command_line=recording["command_line"],
            tool_version=run.tool_version or recording["tool_version"],
            concurrency=run.concurrency or _clients_asked_for(recording["command_line"]),
            options={**run.options, **hardware},
            server_statements=statements,
        )
        for run in runs
    ]
    return [*described[:-1], *(_ended(run, recording) for run in described[-1:])]


def _clients_asked_for(command_line: str) -> int | None:
    """Returns the clients that the command line asks for.

    A tool may state them only in its summary, which a run that is cut short lacks.
    """
    tool = tool_starting(command_line.split())
    launch = tool.launch if tool else None
    if not (launch and launch.concurrency_option and launch.default_concurrency):
        return None
    return last_number(launch.concurrency_option, command_line) or launch.default_concurrency


def _ended(run: ParsedRun, recording: RecordedCommand) -> ParsedRun:
    # A script prints no summary, so only its exit shows that it came to its end.
    complete = run.complete and run.tool != "script"
    if warning := ENDINGS.get(recording["ending"]):
        return run if complete else replace(run, complete=False, warnings=(warning, *run.warnings))
    if not recording["exit_code"]:
        return run
    failure = EXIT_FAILURE.format(recording["exit_code"])
    if complete:
        return replace(run, warnings=(failure, *run.warnings))
    return replace(run, complete=False, error=run.error or failure)
