"""Splits HammerDB's console output and logs into runs, and into counters and profiles that lack their run."""

from collections.abc import Sequence

from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.refusals.unread_tools import not_read
from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.scanning.tool import Parser
from apps.formats.tools.hammerdb import counter
from apps.formats.tools.hammerdb.draft import HammerdbDraft, HammerdbOutput, HammerdbResult, HammerdbStage

_VUSER = pattern(r"Vuser (\d{1,6}): ?(.*)")
_BANNER = pattern(r"^HammerDB CLI v(\d[\w.]{0,20})")
_CREATED = pattern(r"^(\d{1,6}) Virtual Users Created with Monitor VU")
_STAMP = pattern(r"^Timestamp \d+ @ (.+)")
_RAMP_UP = pattern(r"^Beginning rampup time of (\d{1,6}) minutes")
_PERIOD = pattern(r"^Timing test period of (\d{1,6}) in minutes")
_MINUTE = pattern(r"^(\d{1,6}) \.\.\.")
_WAREHOUSES = pattern(r"Assign(?:ing WID=|ed \d+ WIDs).*Warehouses = (?:\d+ out of )?(\d{1,9})(?: \(|$)")
_USERS = pattern(
    r"(?<!\d)(\d{1,6}) (?:(Active )?Virtual Users|VU \* (\d{1,6}) AC = \d+ Active Sessions) configured"
)
_DATABASE = r"(?P<database>[A-Za-z][\w ]{0,30}?)"
_RESULTS = (
    pattern(
        rf"TEST RESULT : System achieved (?P<nopm>\d{{1,12}}) NOPM from (?P<tpm>\d{{1,12}}) {_DATABASE} TPM"
    ),
    pattern(
        rf"TEST RESULT : System achieved (?P<tpm>\d{{1,12}}) {_DATABASE} TPM at (?P<nopm>\d{{1,12}}) NOPM"
    ),
)
_ERROR = pattern(r"Error in Virtual User (\d{1,6}): ?.*")
_BUILDING = pattern(r"^(?:CREATING \w+ SCHEMA|\w+ SCHEMA COMPLETE|Loading Warehouse)")
_QUERIES = pattern(r"^(?:Executing Query \d|query \d+ completed in|Completed \d+ query set)")
_JOB_PARTS = ("TRANSACTION RESPONSE TIMES", "TRANSACTION COUNT", "HAMMERDB RESULT")
_HEADED = (HammerdbOutput.LOG, HammerdbOutput.COUNTER, HammerdbOutput.PROFILE)
MONITOR = 1


class HammerdbParser(Parser):
    def __init__(self) -> None:
        self._run = HammerdbDraft(1, HammerdbOutput.CONSOLE)
        self._drafts = [self._run]
        self._version: str | None = None
        self._stamp = ""
        self._job_part = -1

    def feed(self, line: LogLine) -> None:
        text = line.text
        if "Vuser " in text and (vuser := _VUSER.search(text)):
            self._virtual_user(int(vuser[1]), vuser[2], line)
        elif reading := counter.find_reading(line, is_stored=self._run.source is HammerdbOutput.JOB):
            if self._run.stage in (HammerdbStage.NOTHING, HammerdbStage.TEST) and not self._run.result:
                self._run.readings.append(reading._replace(minute=self._run.minutes))
        elif source := next((one for one in _HEADED if one.value in text), None):
            self._begin(line, source, text)
        elif stamp := _STAMP.match(text):
            self._stamp = stamp[1]
        elif banner := _BANNER.match(text):
            self._version = banner[1]
        elif created := _CREATED.match(text):
            self._begin(line, HammerdbOutput.CONSOLE).users = int(created[1]) - MONITOR
        elif text in _JOB_PARTS:
            if self._run.source is not HammerdbOutput.JOB or _JOB_PARTS.index(text) <= self._job_part:
                self._begin(line, HammerdbOutput.JOB)
            self._job_part = _JOB_PARTS.index(text)
        elif "Error in Virtual User" in text and (error := _ERROR.search(text)):
            self._failure(int(error[1]), error[0])
        else:
            self._outcome(text, line)

    def finish(self) -> Sequence[HammerdbDraft]:
        if any(draft.profile for draft in self._drafts):
            cause = "holds only HammerDB's time profile. Upload it in one folder with the log of its run"
            self.without_runs = NotAResult(cause, NonResultKind.LONE_PROFILE)
        return [draft for draft in self._drafts if draft.is_run or draft.readings or draft.profile]

    def _begin(self, line: LogLine, source: HammerdbOutput, heading: str = "") -> HammerdbDraft:
        self._run = HammerdbDraft(line.number, source, heading)
        self._run.version = self._version
        self._drafts.append(self._run)
        return self._run

    def _next(self, line: LogLine) -> HammerdbDraft:
        """Begins another run of the same virtual users, for which no log was opened."""
        source = (
            self._run.source
            if self._run.source in (HammerdbOutput.LOG, HammerdbOutput.JOB)
            else HammerdbOutput.CONSOLE
        )
        return self._begin(line, source)

    def _virtual_user(self, user: int, text: str, line: LogLine) -> None:
        run = self._run
        if ramp_up := _RAMP_UP.match(text):
            if run.stage or run.result or run.source not in (HammerdbOutput.CONSOLE, HammerdbOutput.LOG):
                run = self._next(line)
            run.stage, run.ramp_up_s, run.readings = HammerdbStage.RAMP_UP, 60.0 * int(ramp_up[1]), []
        elif text.startswith(counter.TEST_BEGINS):
            run = self._next(line) if run.stage >= HammerdbStage.TEST or run.result else run
            run.stage, run.test_stamp, run.readings = HammerdbStage.TEST, self._stamp or line.prefix, []
        elif period := _PERIOD.match(text):
            run.test_s = 60.0 * int(period[1])
        elif (minute := _MINUTE.match(text)) and run.stage is HammerdbStage.TEST:
            run.minutes = int(minute[1])
        elif text.startswith(counter.TEST_ENDS):
            run.stage = HammerdbStage.OVER
        elif text.startswith("Processing ") and not run.result:
            run.working.add(user)
        elif text == "FINISHED FAILED":
            self._failure(user, None)
        elif (
            text == "FINISHED SUCCESS"
            and user != MONITOR
            and run.stage in (HammerdbStage.RAMP_UP, HammerdbStage.TEST)
        ):
            run.left_early.add(user)
        else:
            self._remark(text, line)
        self._stamp = ""

    def _remark(self, text: str, line: LogLine) -> None:
        run = self._run
        if warehouses := _WAREHOUSES.search(text):
            run.options["warehouses"] = warehouses[1]
        elif _BUILDING.match(text):
            cause = "holds the output of HammerDB's schema build, which is not a run"
            self.without_runs, run.users = (
                NotAResult(cause, NonResultKind.LOAD_LOG),
                run.users if run.stage else None,
            )
        elif _QUERIES.match(text):
            self.without_runs = not_read("HammerDB's TPROC-H")
        else:
            self._outcome(text, line)

    def _failure(self, user: int, message: str | None) -> None:
        run = self._run
        if run.result or (run.stage is HammerdbStage.OVER and user != MONITOR):
            run.notes.warn("A virtual user failed after the test, which does not change its result.")
            return
        run.failed.add(user)
        if message:
            run.notes.fail(message)

    def _outcome(self, text: str, line: LogLine) -> None:
        run = self._run
        if "TEST RESULT" in text:
            if found := _RESULTS[0].search(text) or _RESULTS[1].search(text):
                result = HammerdbResult(float(found["nopm"]), float(found["tpm"]), found["database"])
                # A script may echo the result.
                (run if run.result in (None, result) else self._next(line)).result = result
            else:
                run.notes.unreadable(line)
        elif " configured" in text and (users := _USERS.search(text)):
            # Without "Active", as before version 3, the monitor is among them.
            count = int(users[1]) - (0 if users[2] or users[3] else MONITOR)
            if run.result and not (run.stage and count == run.users):
                run = self._next(line)
            run.users = count
            run.options |= {"async-clients": users[3]} if users[3] else {}
        else:
            run.profile.read(text)
