"""What a sweep shows: its dry run, and its progress."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from statistics import fmean
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from apps.analysis import quantities
from apps.client.sweeping.steps import Step
from apps.client.terminal import console, printable

# Waiting for the hosts' telemetry before a run, and for its analysis after.
RUN_OVERHEAD_S = 5
BAR_WIDTH = 20


def estimate(steps: Sequence[Step]) -> str:
    count = quantities.counted(len(steps), "run")
    if any(step.length_s is None for step in steps):
        return f"{count}. The command does not show how long it runs: set `duration_s` for an estimate."
    total_s = sum((step.length_s or 0) + step.plan.pause_s + RUN_OVERHEAD_S for step in steps)
    has_more = any(step.plan.prepare or step.plan.cleanup for step in steps[:1])
    more = ", plus the time that prepare and cleanup take" if has_more else ""
    return f"{count}, estimated to take {quantities.duration(total_s)}{more}."


def print_dry_run(steps: Sequence[Step], done: int) -> None:
    out = console()
    prepared: Step | None = None

    def print_commands(kind: str, step: Step | None) -> None:
        for words in getattr(step.plan, kind) if step else ():
            out.print(printable(f"     {kind}: {step and step.shown(words)}"), style="dim")

    for number, step in enumerate(steps, done + 1):
        is_prepared = step.can_follow(prepared)
        print_commands("cleanup", None if is_prepared else prepared)
        out.print(printable(f"{number:>3}. {step}"), style="bold")
        for name, value in step.variables.items():
            out.print(printable(f"     set: {name} = {value.text}"))
        print_commands("prepare", None if is_prepared else step)
        out.print(printable(f"     run: {step.shown(step.plan.command)}"))
        prepared = prepared if is_prepared else step
    print_commands("cleanup", prepared)
    out.print(estimate(steps))


class Display:
    """Shows a sweep's progress: a bar on a terminal, and in a log one before each run's line."""

    def __init__(self, steps: Sequence[Step], done: int) -> None:
        self._waiting, self._done, self._total = list(steps), done, done + len(steps)
        self._overheads_s: list[float] = []  # how much longer than its benchmark each step took
        self._began = time.monotonic()
        self._out = console()
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._out,
            auto_refresh=False,  # no thread of its own to disturb the benchmark
            transient=True,
            redirect_stdout=False,
            disable=not self._out.is_terminal,
        )
        self._task = self._bar.add_task("", total=self._total)
        self._doing, self._drawn = "", 0.0

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            with suppress(OSError):
                self._bar.stop()

    def doing(self, what: str) -> None:
        self._doing, self._drawn = what, 0
        self.refresh()

    def refresh(self) -> None:
        now = time.monotonic()
        if self._bar.disable or not self._waiting or now - self._drawn < 1:
            return
        self._drawn, spent_s = now, now - self._began
        share = min(spent_s / expected_s, 0.95) if (expected_s := self._expected_s(self._waiting[0])) else 0
        text = f"{self._done}/{self._total}{self._left(spent_s)}  {self._doing}: {self._waiting[0]}"
        with suppress(OSError):  # the terminal may be gone, with variables still to put back
            self._bar.update(
                self._task, completed=self._done + share, description=printable(text), refresh=True
            )

    def finish_step(self, result: str) -> None:
        step, now = self._waiting.pop(0), time.monotonic()
        self._overheads_s.append(now - self._began - (step.length_s or 0))
        self._done, self._began = self._done + 1, now
        bar = ("#" * (BAR_WIDTH * self._done // self._total)).ljust(BAR_WIDTH, "-")
        head = f"{self._done}/{self._total}"
        head = f"[{bar}] {head}{self._left(0)}" if self._bar.disable else head
        with suppress(OSError):
            self._out.print(printable(f"{head}  {step}: {result}"))

    def _expected_s(self, step: Step) -> float | None:
        if self._overheads_s:
            return max(0, (step.length_s or 0) + fmean(self._overheads_s))
        return step.length_s and step.length_s + step.plan.pause_s + RUN_OVERHEAD_S

    def _left(self, spent_s: float) -> str:
        if not self._waiting or not (present_s := self._expected_s(self._waiting[0])):
            return ""
        overhead_s = present_s - (self._waiting[0].length_s or 0)
        later_s = sum((step.length_s or 0) + overhead_s for step in self._waiting[1:])
        return f", {timedelta(seconds=round(max(0, max(0, present_s - spent_s) + later_s)))} left"
