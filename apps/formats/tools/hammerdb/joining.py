"""Joins what HammerDB writes of one run to its console, its log, its counter's log and its time profile."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.hammerdb import counter
from apps.formats.tools.hammerdb.draft import SAME_WORK, HammerdbDraft, HammerdbOutput

# A profile is written once the test is over and the timings are gathered, which has ten minutes.
PROFILE_FROM_S, PROFILE_UNTIL_S = -60, 900
MAX_PAIRS = 250_000

Drafts = list[HammerdbDraft]


def join(drafts: Sequence[ParserDraft]) -> Sequence[ParserDraft]:
    every = [draft for draft in drafts if isinstance(draft, HammerdbDraft)]
    runs = _without_copies([draft for draft in every if draft.is_run])
    parts = [draft for draft in every if not draft.is_run]
    if len(runs) * len(parts) > MAX_PAIRS:
        return [*runs, *parts]
    _give_profiles(runs, [part for part in parts if part.profile])
    counters = [part for part in parts if part.readings and not _give_readings(runs, part)]
    return [*runs, *_give_in_order(runs, counters)]


def _without_copies(runs: Drafts) -> Drafts:
    """Merges the copies of one result, from the console, the log and the job, into one run."""
    by_result = defaultdict(list)
    for run in runs:
        by_result[run.result or run].append(run)
    absorbed = set()
    for alike in by_result.values():
        if len({run.source for run in alike}) < len(alike) or not alike[1:]:
            continue
        first, *others = sorted(
            alike, key=lambda run: (not run.stage, run.source is not HammerdbOutput.CONSOLE)
        )
        for other in others:
            first.add_files_of(other)
            first.users, first.profile = first.users or other.users, first.profile or other.profile
            first.readings = first.readings or _of_test(first, other.readings)
            if not first.test_began and (began := other.test_began):
                first.test_stamp = other.test_stamp or began.isoformat()
            absorbed.add(other)
    return [run for run in runs if run not in absorbed]


def _of_test(run: HammerdbDraft, readings: list[counter.CounterReading]) -> list[counter.CounterReading]:
    """Returns the readings of the timed test. A job's readings begin with its ramp-up."""
    if not (readings and readings[0].at and run.test_s):
        return readings
    return counter.between(readings, readings[0].at + timedelta(seconds=run.ramp_up_s or 0), run.test_s)


def _give_readings(runs: Drafts, part: HammerdbDraft) -> bool:
    """Gives the counter's readings to the runs of its time, and returns whether there were any."""
    is_taken = False
    for run in runs:
        began = run.test_began
        if began and run.test_s and (readings := counter.between(part.readings, began, run.test_s)):
            minute = int(((readings[0].at or began) - began).total_seconds() // 60)
            run.readings = run.readings or [one._replace(minute=minute) for one in readings]
        elif not (run.readings and _has_all(part, run)):
            continue
        run.add_files_of(part)
        is_taken = True
    return is_taken


def _give_in_order(runs: Drafts, counters: Drafts) -> Drafts:
    """Pairs counters in order with the runs that have no times, and returns those left.

    A counter must show its run's TPM.
    """
    untimed = [(run, run.result) for run in runs if run.result and not (run.test_began or run.readings)]
    if len(untimed) != len(counters):
        return counters
    left = []
    for (run, result), part in zip(untimed, counters, strict=True):
        readings = _of_test(run, part.readings)
        if readings and abs(median(one.tpm for one in readings) - result.tpm) <= SAME_WORK * result.tpm:
            run.readings = readings
            run.add_files_of(part)
        else:
            left.append(part)
    return left


def _has_all(part: HammerdbDraft, run: HammerdbDraft) -> bool:
    """Whether the counter's log has all the readings that the run's console printed."""
    return len(run.readings) > 2 and {one.tpm for one in run.readings} <= {one.tpm for one in part.readings}


def _give_profiles(runs: Drafts, parts: Drafts) -> None:
    left = []
    for part in parts:
        fitting = [run for run in runs if _may_have(run, part)]
        timed = [(abs(late_s), run) for run in fitting if (late_s := _late_s(run, part)) is not None]
        timed = [pair for pair in timed if PROFILE_FROM_S <= (_late_s(pair[1], part) or 0) <= PROFILE_UNTIL_S]
        if timed:
            _give_profile(min(timed, key=lambda pair: pair[0])[1], part)
        else:
            left.append(part)
    # A script may print the profile after its run, so each file has the first claim on its own.
    for path in dict.fromkeys(part.paths[0] for part in left):
        _give_profiles_in_order(*([one for one in side if path in one.paths] for side in (runs, left)))
    given = {run.profile for run in runs}
    _give_profiles_in_order(runs, [part for part in left if part.profile not in given])


def _give_profiles_in_order(runs: Drafts, parts: Drafts) -> None:
    """Pairs profiles with runs in order, if there is one for each run with that many users."""
    for users in {part.profile.users for part in parts}:
        own = [part for part in parts if part.profile.users == users]
        fitting = [run for run in runs if _may_have(run, own[0]) and _late_s(run, own[0]) is None]
        is_ordered = all(len({one.paths[0] for one in side}) == 1 for side in (own, fitting))
        if len(own) == len(fitting) and is_ordered:
            for run, part in zip(fitting, own, strict=True):
                _give_profile(run, part)


def _may_have(run: HammerdbDraft, part: HammerdbDraft) -> bool:
    return bool(run.result) and not run.profile and part.profile.users in (None, run.users)


def _late_s(run: HammerdbDraft, part: HammerdbDraft) -> float | None:
    """Returns how long after the end of the test the profile was written."""
    began, written = run.test_began, counter.moment_in(part.heading)
    return (written - began).total_seconds() - run.test_s if began and written and run.test_s else None


def _give_profile(run: HammerdbDraft, part: HammerdbDraft) -> None:
    run.profile = part.profile
    run.add_files_of(part)
