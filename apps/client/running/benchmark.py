"""Runs one benchmark: announces it, streams its output and waits for its analysis."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.client.api import Api, RequestRefused, given
from apps.client.running import facts
from apps.client.running.capture import TakeLines, capture
from apps.client.running.delivery import Delivery, Reply
from apps.client.running.sender import OutputSender
from apps.client.running.spool import OUTPUT, OutputSpool, spool_folder
from apps.client.signals import CANNOT_EXECUTE, Interrupted, Signals, Warn

READY_WITHIN_S = 10
USUALLY_WITHIN_S, ANALYSED_WITHIN_S = 20, 600  # from the end of the command to its analysis


@dataclass(frozen=True)
class BenchmarkOutcome:
    exit_code: int
    was_interrupted: bool
    reply: Reply | None  # the live run, once the server has all of its output

    @property
    def runs(self) -> list[dict[str, Any]]:
        return list(self.reply["runs"]) if self.reply else []


@dataclass(frozen=True)
class Attempt:
    """One try at a sweep's step. Its runs are excluded if they are delivered before it is recorded."""

    step: str
    listen: TakeLines
    record: Callable[[BenchmarkOutcome], None]  # not called if it is interrupted


@dataclass(frozen=True)
class Runner:
    api: Api
    signals: Signals
    warn: Warn
    patience_s: float  # with a server that is away when the command ends
    meanwhile: Callable[[], None] = lambda: None

    def run(
        self, command: Sequence[str], fields: Mapping[str, Any], attempt: Attempt | None = None
    ) -> BenchmarkOutcome:
        """Runs the command, and passes its output through unless it is an `attempt`'s.

        Raises Refused or Interrupted only before the command has been started.
        """
        announcement = {
            "command_line": facts.command_line(command),
            "tool_version": facts.tool_version(command),
            "machine": facts.machine(),
            **fields,
        }
        spool = OutputSpool.create(spool_folder(self.api.address), given(announcement))
        if attempt:
            spool.note(step=attempt.step, is_uncounted=True)
        with OutputSender(Delivery(self.api, spool), self.warn) as sender:
            try:
                self._get_ready(sender, is_quiet=attempt is not None)
            except (RequestRefused, Interrupted):
                spool.remove()
                raise
            exit_code = self._execute(command, sender, attempt.listen if attempt else None)
            outcome = BenchmarkOutcome(
                exit_code, spool.description["ending"] == "interrupted", self._finish(sender)
            )
            if attempt and not outcome.was_interrupted:
                attempt.record(outcome)
                spool.note(is_uncounted=False)
            self._close(sender)
            return outcome

    def _get_ready(self, sender: OutputSender, is_quiet: bool) -> None:
        delivery, deadline = sender.delivery, time.monotonic() + READY_WITHIN_S

        def is_ready() -> object:
            is_late = time.monotonic() > deadline
            return is_late or sender.is_down or self.signals.received or (delivery.reply or {}).get("ready")

        sender.wait_until(is_ready, self.meanwhile)
        self.signals.stop_if_received()
        if sender.refusal:
            raise sender.refusal
        if reply := delivery.reply:
            for warning in reply["warnings"]:
                self.warn(warning)
            if not (reply["ready"] or sender.is_down):
                self.warn(
                    f"The hosts' variables were not all read within {READY_WITHIN_S} s. Starting anyway."
                )
            if not is_quiet:
                self.warn(f"Watch it at {reply['url']}")

    def _execute(self, command: Sequence[str], sender: OutputSender, listen: TakeLines | None) -> int:
        spool = sender.delivery.spool

        def take(lines: list[bytes]) -> None:
            spool.add(lines)
            if listen:
                listen(lines)

        spool.note(began_s=spool.now_s())
        try:
            exit_code = capture(command, take, self.signals, self.meanwhile, echo=listen is None)
        except OSError as error:
            self.warn(f"{command[0]}: {error.strerror}")
            exit_code = CANNOT_EXECUTE
        ending = "interrupted" if self.signals.received else "exited"
        spool.note(ending=ending, exit_code=exit_code, ended_s=spool.now_s())
        sender.wake()
        return exit_code

    def _finish(self, sender: OutputSender) -> Reply | None:
        """Waits for the upload and the analysis. A further signal ends the wait, and loses nothing."""
        delivery, since, signalled = sender.delivery, time.monotonic(), len(self.signals.received)

        def is_done() -> bool:
            now = time.monotonic()
            has_given_up = sender.is_down and now - max(since, sender.answered_at) >= self.patience_s
            is_late = now - since > ANALYSED_WITHIN_S and delivery.is_delivered
            return delivery.is_settled or has_given_up or is_late or len(self.signals.received) > signalled

        if sender.is_down and self.patience_s:
            self.warn(f"Waiting up to {self.patience_s:g} s for the server.")
        sender.wait_until(lambda: is_done() or time.monotonic() - since > USUALLY_WITHIN_S, self.meanwhile)
        if delivery.is_delivered and not is_done():
            self.warn("Still waiting for the analysis. Is the server's worker running? Ctrl-C loses nothing.")
        sender.wait_until(is_done, self.meanwhile)
        return delivery.reply if delivery.is_delivered else None

    def _close(self, sender: OutputSender) -> None:
        if sender.delivery.close():
            return
        if sender.refusal:
            self.warn(f"The server refuses the run: {sender.refusal}")
        output = sender.delivery.spool.folder / OUTPUT
        self.warn(f"The output is in {output}. `benchhub send` or the next run sends it.")
