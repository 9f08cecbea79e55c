"""A run's `summary.json` and `config.xml`."""

import re
from datetime import UTC, datetime

from apps.formats.files.documents import Unreadable
from apps.formats.scanning.intervals import MAX_VALUE
from apps.formats.tools.benchbase.console import option_value
from apps.formats.tools.benchbase.draft import BenchbaseDraft, BenchbaseSummary

THROUGHPUT = "Throughput (requests/second)"
_LATENCY = re.compile(
    r"(Average|Minimum|Maximum|Median|\d\d)(?:th Percentile)? Latency \((micro|milli)seconds\)"
)
# A name and its whole value. Every name in the summary is unique, so its nesting does not matter.
_FIELD = re.compile(r'"([^"\n]{1,60})"\s{0,9}:\s{0,9}(?:"([^"\n]{0,200})"|([-+.\dEe]{1,40})(?=[\s,}]))')
_STATISTICS = {"Average": "avg", "Minimum": "min", "Maximum": "max", "Median": "p50"}
# The files are written within this time of the end. More than that was a warm-up.
_WRITING_MS = 10_000


def read_summary(text: str, run: BenchbaseDraft) -> None:
    """Fills in the run from its summary, which may have been saved with a terminal's other lines."""
    stated = {name: word or number for name, word, number in _FIELD.findall(text)}
    if text.count(f'"{THROUGHPUT}"') > 1:
        raise Unreadable("holds several of BenchBase's summaries. Give each a file of its own")
    throughput = _number(stated.get(THROUGHPUT))
    if throughput is None or "}" not in text.partition(THROUGHPUT)[2]:
        raise Unreadable("is BenchBase's summary, but it is cut short or damaged")
    start_ms = _number(stated.get("Start timestamp (milliseconds)"))
    elapsed_ns = _number(stated.get("Elapsed Time (nanoseconds)"), MAX_VALUE * 1e9)
    written_ms = _number(stated.get("Current Timestamp (milliseconds)"))
    if start_ms and written_ms and elapsed_ns and written_ms - elapsed_ns / 1e6 > start_ms + _WRITING_MS:
        start_ms = written_ms - elapsed_ns / 1e6
    run.summary = BenchbaseSummary(
        throughput=throughput,
        goodput=_number(stated.get("Goodput (requests/second)")),
        duration_s=elapsed_ns / 1e9 if elapsed_ns else None,
        started_at=datetime.fromtimestamp(start_ms / 1000, UTC) if start_ms else None,
        benchmark=_word(stated.get("Benchmark Type")),
        terminals=int(_number(stated.get("terminals")) or 0) or None,
        latency_ms=_latency_ms(stated),
    )
    names = {"scalefactor": "scalefactor", "isolation": "isolation", "DBMS Type": "database"}
    words = {name: _word(stated.get(key)) for key, name in names.items()}
    run.summary.options = {name: option_value(word) for name, word in words.items() if word}
    if stated.get("Final State") == "ERROR":
        run.notes.fail("BenchBase ended in the state ERROR")


def read_configuration(text: str) -> BenchbaseSummary:
    """Reads the terminals and the rate limit. A rate counts only if all the phases have the same."""
    rates = set(re.findall(r"<rate\b[^>]{0,100}>\s*([\w.]{1,20})\s*<", text))
    terminals = re.search(r"<terminals>\s*(\d{1,7})\s*<", text)
    rate = _number(rates.pop()) if len(rates) == 1 else None
    return BenchbaseSummary(rate=rate, terminals=int(terminals[1]) if terminals else None)


def _latency_ms(stated: dict[str, str]) -> dict[str, float]:
    found = {
        _STATISTICS.get(named[1], f"p{named[1]}"): number / (1000 if named[2] == "micro" else 1)
        for label, value in stated.items()
        if (named := _LATENCY.fullmatch(label)) and (number := _number(value))
    }
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def _number(text: str | None, largest: float = MAX_VALUE) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if 0 <= value <= largest else None


def _word(text: str | None) -> str | None:
    return text if text and re.fullmatch(r"[\w.,-]{1,60}", text) else None
