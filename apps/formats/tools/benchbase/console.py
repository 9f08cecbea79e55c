"""What BenchBase logs to its console: the set-up, `--interval-monitor`, the result and the outcomes."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.scanning.dates import split_timestamp
from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.scanning.tool import LiveInterval, Parser, ProgressState
from apps.formats.series.operations import MAX_OPERATIONS, NAME
from apps.formats.tools.benchbase.draft import UNIT, BenchbaseDraft

_NUMBER = r"\d{1,12}(?:\.\d{1,24})?(?:E-?\d)?"
_BENCHMARK = pattern(r"^Benchmark: (\w{1,40}) \{com\.oltpbenchmark")
_SETTING = pattern(r"^(Isolation|Scale Factor): ([\w.]{1,40})$")
_TERMINALS = pattern(r"Creating (\d{1,7}) virtual terminals")
_RATE = pattern(rf"PHASE START :: .*\[Rate=({_NUMBER})\]")
_MONITORED = pattern(rf"Throughput: ({_NUMBER}) (?:txn/sec|[Tt]ps)")
_RESULT = pattern(
    r"Results\((?:state=(?P<state>\w+), )?nanoSeconds=(?P<ns>\d{1,18}), measuredRequests=\d+\) = "
    rf"(?P<throughput>{_NUMBER}) requests/sec(?: \(throughput\), (?P<goodput>{_NUMBER}) requests/sec)?"
)
_FILE = pattern(r"Output (?:samples|summary data) into file: (?:\S*/)?(\S+?)\.(?:samples|summary)\b")
_OUTCOMES = pattern(
    r"(Completed|Aborted|Rejected|Unexpected|Unknown Status) (?:Transactions|SQL Errors|Errors)\b.*:$"
)
_OUTCOME = pattern(rf"(?:^|\.)({NAME})/\d+ \[ ?(\d{{1,12}})\]")
_MEASURING, _ENDING = "MEASURE :: ", "TERMINATE :: "
_FAILURE = "Unexpected error when executing benchmarks"


def option_value(text: str) -> str:
    """Returns the value without `.0`, since the console prints `1.0` for the summary's `1`."""
    return text.removesuffix(".0")


class ConsoleParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[BenchbaseDraft] = []
        self._run = BenchbaseDraft(1, is_console=True)
        self._rates: list[tuple[float, float | None]] = []  # with the time of day
        self._is_measuring = False
        self._outcome = ""

    def feed(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if monitored := _MONITORED.search(text):
            if self._is_measuring:
                stamp = split_timestamp(text)[0] or split_timestamp(line.prefix)[0]
                self._rates.append((float(monitored[1]), stamp.time_s if stamp else None))
        elif _MEASURING in text or _ENDING in text:
            self._is_measuring = _MEASURING in text
            if self._is_measuring:
                self._started(line).clock.mark("start", line.prefix or text, 0)
        elif result := _RESULT.search(text):
            self._result(result, self._started(line, is_next=run.is_whole))
        elif _FAILURE in text and not run.is_whole:
            self._started(line).notes.fail(_FAILURE)
        elif not self._setup(line) and run.is_whole:
            self._after_result(text)

    def _setup(self, line: LogLine) -> bool:
        text, summary = line.text, self._run.summary
        if benchmark := _BENCHMARK.match(text):
            self._begin(line).summary.benchmark = benchmark[1].lower()
        elif setting := _SETTING.match(text):
            summary.options[setting[1].lower().replace(" ", "")] = option_value(setting[2])
        elif terminals := _TERMINALS.search(text):
            self._started(line, is_next=summary.terminals is not None).summary.terminals = int(terminals[1])
        elif rate := _RATE.search(text):
            summary.rate = float(rate[1])
        elif "Skipping benchmark workload execution" in text:
            cause = "holds the output of BenchBase's `--create` or `--load`, which is not a run"
            self.without_runs = NotAResult(cause, NonResultKind.LOAD_LOG)
        else:
            return False
        return True

    @staticmethod
    def _result(result: re.Match[str], run: BenchbaseDraft) -> None:
        run.is_whole, run.summary.duration_s = True, int(result["ns"]) / 1e9
        run.summary.throughput = float(result["throughput"])
        run.summary.goodput = float(result["goodput"]) if result["goodput"] else None
        if result["state"] == "ERROR":
            run.notes.fail("BenchBase ended in the state ERROR")

    def finish(self) -> Sequence[BenchbaseDraft]:
        self._add_series()
        return self._drafts

    def _begin(self, line: LogLine) -> BenchbaseDraft:
        self._add_series()
        self._run = BenchbaseDraft(line.number, is_console=True)
        self._rates, self._is_measuring, self._outcome = [], False, ""
        return self._run

    def _started(self, line: LogLine, is_next: bool = False) -> BenchbaseDraft:
        run = self._begin(line) if is_next else self._run
        if run not in self._drafts[-1:]:
            self._drafts.append(run)
        return run

    def _after_result(self, text: str) -> None:
        if file := _FILE.search(text):
            self._run.stem = file[1]
        elif heading := _OUTCOMES.search(text):
            self._outcome = heading[1]
        elif self._outcome and (outcome := _OUTCOME.search(text)):
            counts = self._run.outcomes[self._outcome]
            if len(counts) < MAX_OPERATIONS:
                counts[outcome[1]] += int(outcome[2])

    def _add_series(self) -> None:
        times_s = [time_s for _, time_s in self._rates if time_s is not None]
        steps_s = [(after - before) % 86_400 for before, after in pairwise(times_s)]
        if steps_s and (step_s := round(float(np.median(steps_s)), 1)):
            rates = np.array([rate for rate, _ in self._rates])
            self._run.series = {"t_s": (step_s * np.arange(1, len(rates) + 1)).round(3), "throughput": rates}


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    if _MEASURING in line.text or _ENDING in line.text:
        memory["is_measuring"] = _MEASURING in line.text
    monitored = _MONITORED.search(line.text) if memory.get("is_measuring") else None
    return LiveInterval(stamp_s, float(monitored[1]), UNIT) if monitored else None
