"""One HammerDB run: what has been read of it, and how that becomes a `ParsedRun`."""

from datetime import datetime, timedelta
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from apps.formats.model import Column, Measure, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.hammerdb import FACTS, counter
from apps.formats.tools.hammerdb.profiles import TimeProfile

# Within this, the counter's mean and the result's TPM are taken to be of the same work.
SAME_WORK = 0.2


class HammerdbOutput(Enum):
    CONSOLE = "console"
    LOG = "Hammerdb Log @"
    COUNTER = "Hammerdb Transaction Counter Log @"
    PROFILE = "Hammerdb Time Profile Report @"
    JOB = "job"


class HammerdbStage(IntEnum):
    NOTHING = 0
    RAMP_UP = 1
    TEST = 2
    OVER = 3


class HammerdbResult(NamedTuple):
    nopm: float
    tpm: float
    database: str


class HammerdbDraft(ParserDraft):
    def __init__(self, first_line: int, source: HammerdbOutput, heading: str = "") -> None:
        super().__init__(first_line)
        self.source, self.heading = source, heading
        self.version: str | None = None
        self.options: dict[str, str] = {}
        self.stage = HammerdbStage.NOTHING
        self.ramp_up_s: float | None = None
        self.test_s: float | None = None
        self.test_stamp = ""  # of the line on which the ramp-up ended
        self.minutes = 0  # of the test, as announced
        self.users: int | None = None
        self.working: set[int] = set()
        self.failed: set[int] = set()
        self.left_early: set[int] = set()
        self.result: HammerdbResult | None = None
        self.readings: list[counter.CounterReading] = []
        self.profile = TimeProfile()

    @property
    def is_run(self) -> bool:
        return bool(self.stage or self.result or (self.users and self.notes.errors))

    @property
    def test_began(self) -> datetime | None:
        if self.test_stamp:
            return counter.moment_in(self.test_stamp)
        opened = counter.moment_in(self.heading) if self.source is HammerdbOutput.LOG else None
        return opened + timedelta(seconds=self.ramp_up_s) if opened and self.ramp_up_s is not None else None

    def add_files_of(self, other: "HammerdbDraft") -> None:
        self.paths = list(dict.fromkeys([*self.paths, *other.paths]))

    def build(self) -> ParsedRun | None:
        if not self.result and (
            self.stage is HammerdbStage.RAMP_UP or not any(one.tpm for one in self.readings)
        ):
            self.readings = []  # the test had not begun
        if not (self.is_run or self.readings):
            return None
        result = self.result
        series, start_s = self._series() if self.readings else (None, 0.0)
        throughput, unit = (result.nopm, "NOPM") if result else (None, None)
        if series and not result:
            # Each reading is a count over the refresh interval, whatever the clock says has passed.
            throughput, unit = round(float(series["tpm"].mean()), 6), "tpm"
            self.notes.warn(
                "There is no TEST RESULT, so the throughput is the mean of the transaction counter. "
                "That is TPM, and cannot be compared with NOPM."
            )
        elif not (result or self.notes.errors):
            self.notes.warn(mixes.NO_RESULT)
        self._judge_users()
        if self.test_stamp:
            self.clock.mark("start", self.test_stamp, 0)
        elif self.test_began:
            self.clock.mark("start", self.heading, -(self.ramp_up_s or 0))
        elif series and (first := self.readings[0].at):
            is_zoned = self.source is not HammerdbOutput.JOB and not self.is_run
            self.clock.mark("start", first.isoformat()[: None if is_zoned else 19], float(series["t_s"][0]))
        operations = self.profile.operations()
        measures = {"tpm": Measure(result.tpm, "tpm")} if result else {}
        if self.failed:
            measures["failed_virtual_users"] = Measure(len(self.failed), "count", lower_is_better=True)
        stated = {"database": result and result.database, "rampup": self.ramp_up_s and f"{self.ramp_up_s:g}"}
        is_timed = self.stage is HammerdbStage.OVER and self.test_s
        return ParsedRun(
            tool=FACTS.name,
            tool_version=self.version,
            workload="tproc-c",
            concurrency=self.users
            or (len(self.working) if self.stage >= HammerdbStage.TEST else None)
            or None,
            options=self.options | {name: str(value) for name, value in stated.items() if value},
            started_at=self.clock.started_at(self.notes),
            duration_s=self.test_s if is_timed else float(series["t_s"][-1]) if series else None,
            planned_duration_s=self.test_s,
            complete=result is not None and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=unit,
            latency_ms=next((one.latency_ms for one in operations if one.name == "NEWORD"), {}),
            measures=measures,
            series=series,
            series_start_s=start_s,
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _series(self) -> tuple[dict[str, Column], float]:
        t_s, start_s, is_known = counter.times_s(self.readings, self.minutes)
        if not is_known:
            self.notes.warn("The counter's readings bear no time, so they are taken to be 10 s apart.")
        tpm = np.array([one.tpm for one in self.readings])
        if not (self.result and self.result.tpm):
            return {"t_s": t_s, "throughput": tpm, "tpm": tpm}, start_s
        # The counter reads a little high, since it takes no account of its own query's time.
        mean = float(np.average(tpm, weights=np.diff(t_s, prepend=start_s)))
        is_whole = self.test_s and 0.9 <= (t_s[-1] - start_s) / self.test_s <= 1.1
        is_same = is_whole and abs(mean / self.result.tpm - 1) <= SAME_WORK
        share = self.result.nopm / (mean if is_same else self.result.tpm)
        self.notes.warn(
            f"The transaction counter gives TPM. The series is that times {share:.3f}, this run's NOPM "
            "for each TPM; its column `tpm` has the counter as printed."
        )
        return {"t_s": t_s, "throughput": (tpm * share).round(1), "tpm": tpm}, start_s

    def _judge_users(self) -> None:
        if self.failed and self.result:
            self.notes.warn(
                f"{len(self.failed):,} virtual user(s) failed, so fewer did the rest of the work."
            )
        if self.failed and not self.notes.errors:
            self.notes.fail(f"{len(self.failed)} virtual user{'s' * (len(self.failed) > 1)} failed")
        if self.left_early:
            self.notes.warn(
                f"{len(self.left_early):,} virtual user(s) finished before the test did, so the result is "
                "too low. Raise total_iterations."
            )
