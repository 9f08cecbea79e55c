"""Knows the output of benchmark tools that BenchHub does not read, in order to say so by name."""

import re

from apps.formats.files.documents import NonResultKind, NotAResult

AS_A_TABLE = (
    "Put the results in a CSV with a header such as `variant,threads,ops/s,p99_ms` and a row for each run, "
    "or `time,ops/s` and a row for each second, and upload that"
)
_SEARCHED_CHARS = 200_000
# A word that the output has, which spares most files the expression.
_SIGNS = (
    ("fio", "fio", r'^fio-\d+\.\d+|"fio version" ?:|^\d;fio-\d+\.\d+'),
    ("fio", "groupid=", r"\(groupid=\d+, jobs=\d+\): err="),
    ("db_bench", "micros/op", r"\w +: +[\d.]+ micros/op"),
    ("db_bench", "ops/second in", r"thread \d+: \(\d+,\d+\) ops and \([\d.,]+\) ops/second in"),
    ("memtier_benchmark", "ALL STATS", r'^ALL STATS\s+=====|"ALL STATS" ?:'),
    ("memtier_benchmark", "Hits/sec", r"^Type +Ops/sec +Hits/sec +Misses/sec"),
    ("memtier_benchmark", "[RUN #", r"\[RUN #\d+(?:\] Preparing benchmark client| \d+%, +\d+ secs\])"),
    ("mysqlslap", "to run all queries", r"Average number of seconds to run all queries: \d"),
    ("BenchmarkSQL", "Term-0", r"Term-00, +(?:Measured tpmC|Running Average tpmTOTAL|BenchmarkSQL v)"),
    ("BenchmarkSQL", "jTPCC", r"jTPCC ?: main, +BenchmarkSQL v"),
    ("BenchmarkSQL", "dblatency", r"^(?:run,elapsed,latency,dblatency,ttype|ttype,startms,endms,dblatency)"),
)


def unread_tool(text: str) -> NotAResult | None:
    text = text[:_SEARCHED_CHARS]
    name = next((name for name, word, sign in _SIGNS if word in text and re.search(sign, text, re.M)), None)
    return not_read(name) if name else None


def not_read(name: str) -> NotAResult:
    cause = f"is the output of {name}, which BenchHub does not read. {AS_A_TABLE}"
    return NotAResult(cause, NonResultKind.UNREAD_TOOL, example=name)
