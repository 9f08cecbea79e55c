"""Carries out a plan's steps."""

import shutil
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from apps.analysis import quantities
from apps.analysis.findings.severity import stall_flag
from apps.client.api import Api, ApiError, RequestRefused
from apps.client.running.benchmark import Attempt, BenchmarkOutcome, Runner
from apps.client.running.capture import capture
from apps.client.running.delivery import TIMEOUT
from apps.client.signals import Interrupted
from apps.client.sweeping.display import Display
from apps.client.sweeping.journal import Journal
from apps.client.sweeping.plan import Words
from apps.client.sweeping.steps import Step
from apps.client.sweeping.templates import BadPlan
from apps.client.sweeping.variables import ServerVariables
from apps.formats.passwords.masking import mask

SHOWN_LINES = 10
MAX_FAILURES_IN_A_ROW = 3


class StepFailed(Exception):
    pass


def check_start(api: Api, steps: Sequence[Step]) -> None:
    """Checks that the programs exist and the token is accepted, before a long prepare step.

    An unreachable server is no reason to stop.
    """
    for step in steps:
        for name, *_ in step.commands([*step.plan.prepare, step.plan.command, *step.plan.cleanup]):
            if "/" not in name and not _is_on_path(name):  # one with a folder may be built by a step
                raise BadPlan(f"{name}: command not found.")
    try:
        # An empty announcement is refused in any case, but only for being empty if the token will do.
        reply = api.call("POST", "live-runs/", (400, 401, 403), json={}, timeout=TIMEOUT)
    except ApiError:
        return
    if "fields" not in reply:
        raise RequestRefused(reply.get("detail", "The server refuses this token."))


@cache
def _is_on_path(name: str) -> bool:
    return shutil.which(name) is not None


@dataclass
class Sweep:
    runner: Runner
    variables: ServerVariables
    journal: Journal
    display: Display
    prepared: Step | None  # whose cleanup is owed

    def carry_out(self, steps: Sequence[Step]) -> int:
        """Runs the steps, and returns how many failed.

        Raises Interrupted, StepFailed, DatabaseError or ApiError if it stops.
        """
        failures = in_a_row = 0
        try:
            self._clean_up(is_leftover=True)
            for step in steps:
                self.runner.signals.stop_if_received()
                self._get_ready(step)
                in_a_row = 0 if self._measure(step) else in_a_row + 1
                failures += bool(in_a_row)
                if in_a_row == MAX_FAILURES_IN_A_ROW:
                    raise StepFailed(f"{in_a_row} runs in a row have failed.")
                if in_a_row or step.plan.prepares_every_run:
                    self._clean_up()
            self._clean_up()
        finally:
            self._clean_up(is_leftover=True)
        return failures

    def _get_ready(self, step: Step) -> None:
        is_prepared = step.can_follow(self.prepared)
        if not is_prepared:
            self._clean_up()
        self.variables.apply(step.variables)
        if not is_prepared:
            self._owe_cleanup(step)
            self._execute("prepare", step, step.plan.prepare)
            if step.plan.prepare:
                self.variables.apply(step.variables)  # it may have restarted the server
        self.display.doing("pause")
        until = time.monotonic() + step.plan.pause_s
        while time.monotonic() < until:
            self.runner.signals.stop_if_received()
            self.runner.meanwhile()
            time.sleep(0.1)

    def _owe_cleanup(self, step: Step | None) -> None:
        self.prepared, self.journal.progress.prepared = step, step.key if step else None
        self.journal.save()

    def _clean_up(self, is_leftover: bool = False) -> None:
        """Runs the cleanup that is owed.

        After a stop there may be nothing to clean, so the failure of a leftover one is only a warning.
        """
        if (step := self.prepared) is None:
            return
        try:
            self._execute("cleanup", step, step.plan.cleanup)
        except StepFailed as error:
            self.prepared = None  # the journal keeps it, for the next sweep to try again
            if not is_leftover:
                raise
            self.runner.warn(str(error))
        else:
            self._owe_cleanup(None)

    def _execute(self, kind: str, step: Step, templates: Sequence[Words]) -> None:
        runner, is_tidying = self.runner, kind == "cleanup"
        earlier_signals = len(runner.signals.received) if is_tidying else 0
        self.display.doing(kind)
        for template, command in zip(templates, step.commands(templates), strict=True):
            last: deque[bytes] = deque(maxlen=SHOWN_LINES)
            try:
                code = capture(
                    command, last.extend, runner.signals, runner.meanwhile, echo=False, is_tidying=is_tidying
                )
            except OSError as error:
                raise StepFailed(f"{kind}: {command[0]}: {error.strerror}.") from None
            if runner.signals.received[earlier_signals:]:
                raise Interrupted
            if code:
                self._show(last)
                raise StepFailed(f"{kind} exited with code {code}: {step.shown(template)}")

    def _measure(self, step: Step) -> bool:
        progress = self.journal.progress
        last: deque[bytes] = deque(maxlen=SHOWN_LINES)

        def record(outcome: BenchmarkOutcome) -> None:
            if _is_good(outcome):
                progress.done.append(step.key)
            else:
                progress.attempts.setdefault(step.key, []).extend(run["id"] for run in outcome.runs)
            self.journal.save()

        self.display.doing("run")
        attempt = Attempt(step.key, last.extend, record)
        outcome = self.runner.run(step.command, step.fields(progress.batch), attempt)
        is_good = _is_good(outcome)
        if outcome.was_interrupted:
            self.runner.signals.stop_if_received()
        if not is_good:
            self._show(last)
        self.display.finish_step(_result(outcome, is_good))
        return is_good

    def _show(self, lines: Sequence[bytes]) -> None:
        for line in filter(bytes.strip, lines):
            self.runner.warn(f"| {mask(line.decode(errors='replace'))}")


def _is_good(outcome: BenchmarkOutcome) -> bool:
    is_empty = outcome.reply is not None and outcome.reply["state"] == "failed"
    has_error = any(run["error"] for run in outcome.runs)
    return not (outcome.exit_code or outcome.was_interrupted or is_empty or has_error)


def _result(outcome: BenchmarkOutcome, is_good: bool) -> str:
    reply, run = outcome.reply, outcome.runs[-1] if outcome.runs else None
    if not is_good:
        why = (run and run["error"]) or (reply and not outcome.exit_code and reply["problem"])
        return f"failed. {why or f'The command exited with code {outcome.exit_code}.'}"
    if run is None:
        return "not analysed yet" if reply else "kept here until the server is back"
    rate = run["throughput"] if run["steady_throughput"] is None else run["steady_throughput"]
    parts = [] if rate is None else [quantities.rate(rate, run["throughput_unit"])]
    parts += filter(None, [stall_flag(run["stability"])])
    return f"{', '.join(parts)}  {run['url']}"
