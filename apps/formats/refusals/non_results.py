"""Recognises the files that lie in a results folder without being results, and sums them up by kind."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from apps.formats.files.documents import NonResult, NonResultKind, NotAResult, Skipped
from apps.formats.files.paths import name_of
from apps.formats.refusals.unread_tools import AS_A_TABLE, unread_tool
from apps.formats.tables.headers import ColumnRole, describe
from apps.formats.tools import in_words

_NOTE_NAME = re.compile(
    r"(?!.*\.(?:csv|tsv|jsonl?)$)(?:readme(?![a-z]).*|(?:notes?|changelog|licen[cs]e|todo)(?:\.\w+)?)", re.I
)
_SHELL_NAME = re.compile(r".*\.(?:sh|bash|zsh|ksh)", re.I)
_SHELL_LINE = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_SCRIPT_NAME = re.compile(
    r".*\.(?:py|pl|rb|lua|sql|r|js|gp|gnuplot|plt|ps1|bat|awk|tcl|ipynb)|makefile|dockerfile", re.I
)
_MONITOR_NAME = re.compile(r"(?<![a-z])(?:vmstat|iostat|mpstat|pidstat|dstat|sadf|sar|nmon)(?![a-z])", re.I)
# iostat and sar have a column called tps, which counts disk transfers.
_MONITOR_TEXT = re.compile(
    r"\bswpd\b|avg-cpu|%iowait|%util\b|%idle|[km]B_read/s|Blk_read/s|\bbread/s|\brrqm/s|\brkB/s"
    r'|"sysstat"|Dstat \d|-total-(?:cpu-)?usage-|^top - \d\d:\d\d|^Linux \S+ \(.*\(\d+ CPU\)',
    re.I | re.M,
)
_SERVER_LOG = re.compile(
    r'(?:^|[ :\]])(?:LOG|STATEMENT):  |,LOG,\w{5},|"error_severity":'  # PostgreSQL: stderr, CSV and JSON
    r"|^[\d:.TZ+ -]{15,}\[(?:Note|System|Warning|ERROR)\] "  # MySQL and MariaDB
    r"|^# Query_time: |^Time\s+Id\s+Command\s+Argument"  # their slow and general logs
    r'|^\{"t":\{"\$date":',  # MongoDB
    re.M,
)
_STATUS_DUMP = re.compile(
    r"INNODB MONITOR OUTPUT|\*\* Compaction Stats \[|^[|\s\"]*variable_name[|\s\",;]+(?:variable_)?value\b",
    re.I | re.M,
)
_PROSE_LINE = re.compile(r"^(?:[^\s|]+ ){7}[^|\n]*$", re.M)
_MAX_PROSE_LINES = 4  # around a table of results
_HEAD_CHARS = 4096

# For one file and for several.
_WORDS = {
    NonResultKind.SHELL_SCRIPT: ("shell script", "shell scripts"),
    NonResultKind.SCRIPT: ("script", "scripts"),
    NonResultKind.NOTE: ("note", "notes"),
    NonResultKind.SERVER_LOG: ("server log", "server logs"),
    NonResultKind.LOAD_LOG: ("log of a prepare or cleanup step", "logs of prepare or cleanup steps"),
    NonResultKind.MONITOR_OUTPUT: ("file of monitor output", "files of monitor output"),
    NonResultKind.MONITOR_SNAPSHOT: ("single reading of a monitor", "single readings of monitors"),
    NonResultKind.STATUS_DUMP: ("status dump", "status dumps"),
    NonResultKind.EMPTY: ("empty file", "empty files"),
    NonResultKind.BINARY: ("image or other binary file", "images and other binary files"),
    NonResultKind.LONE_CONFIGURATION: (
        "configuration with no run beside it",
        "configurations with no run beside them",
    ),
    NonResultKind.LONE_TELEMETRY: (
        "telemetry file with no run beside it",
        "telemetry files with no run beside them",
    ),
    NonResultKind.LONE_PROFILE: (
        "time profile with no run beside it",
        "time profiles with no run beside them",
    ),
    NonResultKind.UNREAD_TOOL: ("result of a tool that is not read", "results of tools that are not read"),
    NonResultKind.DOUBTFUL_TABLE: ("table that may not hold results", "tables that may not hold results"),
    NonResultKind.OTHER_TEXT: ("other text file", "other text files"),
}
_REMARKS = {
    NonResultKind.MONITOR_OUTPUT: "BenchHub reads the text of vmstat, iostat, sar, mpstat, dstat and dool.",
    NonResultKind.MONITOR_SNAPSHOT: "Telemetry needs a reading every second or so.",
}
_MAX_NAMED = 3


def script_or_note(path: str, head: str) -> NotAResult | None:
    """Returns the refusal for a script or a note. `head` is the file's beginning."""
    name = name_of(path)
    if _SHELL_NAME.fullmatch(name) or _SHELL_LINE.match(head[:200]):
        return _not_a_result("a script", NonResultKind.SHELL_SCRIPT)
    if head.startswith("#!") or _SCRIPT_NAME.fullmatch(name):
        return _not_a_result("a script", NonResultKind.SCRIPT)
    is_article = name.lower().endswith((".md", ".rst")) and len(_PROSE_LINE.findall(head)) > _MAX_PROSE_LINES
    return _not_a_result("a note", NonResultKind.NOTE) if is_article or _NOTE_NAME.fullmatch(name) else None


def known_non_result(path: str, head: str) -> NotAResult | None:
    """Returns the refusal for a file whose name or beginning shows that it is no table of results."""
    whole, head = head, head[:_HEAD_CHARS]
    if written := script_or_note(path, head):
        return written
    if unread := unread_tool(whole):
        return unread
    if _SERVER_LOG.search(head):
        return _not_a_result("a database server's log", NonResultKind.SERVER_LOG)
    if _STATUS_DUMP.search(head):
        return _not_a_result("a dump of a server's status", NonResultKind.STATUS_DUMP)
    if _MONITOR_NAME.search(name_of(path)) or _MONITOR_TEXT.search(head):
        return _not_a_result("the output of a system monitor", NonResultKind.MONITOR_OUTPUT)
    return None


def _not_a_result(what: str, kind: NonResultKind) -> NotAResult:
    return NotAResult(f"is {what}, not a benchmark's result", kind)


def by_kind(files: Iterable[NonResult]) -> tuple[Skipped, ...]:
    """Sums up the skipped files, one entry a kind.

    Doubtful tables get one for each field that would import them.
    """
    groups: dict[tuple[NonResultKind, str], list[NonResult]] = defaultdict(list)
    for file in files:
        groups[file.kind, file.field or ""].append(file)
    ordered = (
        groups[key] for key in sorted(groups, key=lambda key: (list(NonResultKind).index(key[0]), key[1]))
    )
    return tuple(
        Skipped(group[0].kind.value, _line(group), tuple(file.path for file in group), group[0].field)
        for group in ordered
    )


def _line(files: Sequence[NonResult]) -> str:
    first, count = files[0], len(files)
    line = f"{count:,} {_WORDS[first.kind][count > 1]} skipped"
    # An empty file or a doubtful table may be a lost result, so some are named however many there are.
    if count <= _MAX_NAMED or first.kind in (NonResultKind.EMPTY, NonResultKind.DOUBTFUL_TABLE):
        line += ": " + ", ".join(file.path for file in files[:_MAX_NAMED])
        line += f" and {count - _MAX_NAMED:,} more" if count > _MAX_NAMED else ""
    if first.kind is NonResultKind.UNREAD_TOOL:
        names = in_words(sorted({str(file.example) for file in files}), "or")
        return f"{line}. BenchHub does not read {names}. {AS_A_TABLE}."
    if not first.field:
        return f"{line}. {_REMARKS.get(first.kind, '')}".rstrip()
    shown = next((file for file in files if file.example), first)
    remedy = f"To import {shown.path if count > 1 else 'it'}, set `{first.field}`"
    if shown.example:
        remedy += f", for example to “{shown.example[:60]}”"
    if first.field == "measure" and describe(shown.example or "").role is ColumnRole.OTHER:
        remedy += ", and `better` for a measure that BenchHub does not know"
    return f"{line}. {remedy}."
