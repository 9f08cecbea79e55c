"""Joins the standard output, standard error and log files of one run, within one directory."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby, islice

from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.pgbench import evidence
from apps.formats.tools.pgbench.draft import PgbenchDraft

# Matching by numbers compares every pair, and among this many runs it is hardly ever unique.
MAX_PAIRS = 250_000

# Words that say which part of a run a file holds, rather than which run.
_ROLE = re.compile(
    r"(?:std)?(?:out|err)(?:put|ors?)?|progress|summary|res(?:ults?)?|report|pgbench|logs?|te?xt|gz|zst|xz"
    r"|tx(?:n|log)?|agg(?:log)?"
)
_PID_AND_THREAD = re.compile(r"(?:\.\d+){1,2}(?=(?:\.[a-z]+)*$)")

Drafts = list[PgbenchDraft]


def join(drafts: Sequence[ParserDraft]) -> Sequence[ParserDraft]:
    runs = [draft for draft in drafts if isinstance(draft, PgbenchDraft)]
    logs = [run for run in runs if run.timeline and run.timeline.source != "progress"]
    texts = [run for run in runs if not run.timeline or run.timeline.source == "progress"]
    files = [_rejoin_within_file(list(group)) for _, group in groupby(texts, lambda run: run.paths[0])]

    absorbed = _join_streams_by_name(files)
    texts = [run for file in files for run in file if run not in absorbed]
    summaries = [run for run in texts if run.summary]
    lone_progress = [run for run in texts if run.timeline and not run.has_stdout]
    absorbed |= _join_unique(
        [run for run in summaries if not run.has_stderr], lone_progress, _could_be_streams
    )
    absorbed |= _join_logs(summaries, logs)
    return [run for run in (*texts, *logs) if run not in absorbed]


def _rejoin_within_file(runs: Drafts) -> Drafts:
    """Joins the parts of runs whose standard output and standard error were printed one after the other."""
    # Without banners, each progress was given to the next summary. Only a stray one shows that.
    strays_ahead, stray_follows = False, {}
    for run in reversed(runs):
        strays_ahead = bool(run.timeline) and not run.version and not run.command and (
            not run.summary or strays_ahead
        )  # fmt: skip
        stray_follows[run] = strays_ahead
    kept: Drafts = []
    for run in runs:
        before = kept[-1] if kept else None
        if before and not before.has_stdout and not run.command and _lacks_just_this(run, before):
            run.absorb(kept.pop())
            kept.append(run)
        elif not (before and stray_follows[run] and _lacks_just_this(before, run)):
            kept.append(run)
        elif not run.summary:
            before.absorb(run)
        else:
            before.timeline, run.timeline, run.vacuumed = run.timeline, None, False
            before.notes.errors, run.notes.errors = run.notes.errors, []
            kept.append(run)
    return kept


def _lacks_just_this(run: PgbenchDraft, part: PgbenchDraft) -> bool:
    return not run.has_stderr and part.timeline is not None and evidence.confirms(run.summary, part.timeline)


def _join_streams_by_name(files: list[Drafts]) -> set[PgbenchDraft]:
    outs: dict[tuple[str, ...], list[Drafts]] = defaultdict(list)
    errs: dict[tuple[str, ...], list[Drafts]] = defaultdict(list)
    for file in files:
        if not any(run.has_stderr for run in file):
            outs[_name_of_run(file[0])].append(file)
        elif not any(run.has_stdout for run in file):
            errs[_name_of_run(file[0])].append(file)
    absorbed: set[PgbenchDraft] = set()
    for name, (out, *other_outs) in outs.items():
        if other_outs or len(errs[name]) != 1:
            continue
        err = errs[name][0]
        if len(err) != len(out):  # an attempt that could not connect wrote no standard output
            err = [run for run in err if run.vacuumed or run.timeline]
        pairs = list(zip(out, err, strict=False))
        if len(err) == len(out) and all(_allowed(run, part) for run, part in pairs):
            for run, part in pairs:
                run.absorb(part)
            absorbed.update(err)
        else:
            for run in (*out, *err):
                run.notes.warn(f"{out[0].paths[0]} and {errs[name][0][0].paths[0]} do not agree as one run.")
    return absorbed


def _join_logs(summaries: Drafts, logs: Drafts) -> set[PgbenchDraft]:
    by_name: dict[tuple[str, ...], tuple[Drafts, Drafts]] = defaultdict(lambda: ([], []))
    for run in summaries:
        prefix = run.command.options.get("log-prefix") if run.command else None
        by_name[_words(prefix) if prefix else _name_of_run(run)][0].append(run)
    for log in logs:
        by_name[_name_of_run(log)][1].append(log)
    absorbed: set[PgbenchDraft] = set()
    for named_summaries, named_logs in by_name.values():
        absorbed |= _join_unique(named_summaries, named_logs, _could_be_log)
    taken = {log.paths[0] for log in absorbed}
    unlogged = [run for run in summaries if taken.isdisjoint(run.paths)]
    return absorbed | _join_unique(unlogged, [log for log in logs if log not in absorbed], _could_be_log)


def _join_unique(
    runs: Drafts, parts: Drafts, could_be: Callable[[PgbenchDraft, PgbenchDraft], bool]
) -> set[PgbenchDraft]:
    """Joins where the numbers agree, and neither side agrees with anything else."""
    if len(runs) * len(parts) > MAX_PAIRS:
        return set()

    def agree(run: PgbenchDraft, part: PgbenchDraft) -> bool:
        return (
            part.timeline is not None
            and evidence.confirms(run.summary, part.timeline)
            and could_be(run, part)
        )

    pairs = []
    for part in parts:
        found = list(islice((run for run in runs if agree(run, part)), 2))
        if len(found) == 1 and not any(agree(found[0], other) for other in parts if other is not part):
            pairs.append((found[0], part))
        elif found:
            part.notes.warn("The numbers do not show which of several runs this file belongs to.")
    for run, part in pairs:
        if _name_of_run(run) != _name_of_run(part) and _name_of_run(part):
            run.notes.warn(f"{part.paths[0]} is taken as part of this run because their numbers agree.")
        run.absorb(part)
    return {part for _, part in pairs}


def _allowed(run: PgbenchDraft, part: PgbenchDraft) -> bool:
    return part.timeline is None or evidence.allows(run.summary, part.timeline)


def _could_be_streams(run: PgbenchDraft, part: PgbenchDraft) -> bool:
    return run.paths[0] != part.paths[0] and not _are_siblings(run, part)


def _could_be_log(run: PgbenchDraft, log: PgbenchDraft) -> bool:
    if log.timeline and log.timeline.source == "transactions" and not log.timeline.sampled:
        return not _are_siblings(run, log)
    # Nothing exact ties this log to the run, so every thread's file must be there.
    return run.summary.options.get("jobs", "1") == str(len(log.paths)) and not _are_siblings(run, log)


def _are_siblings(first: PgbenchDraft, second: PgbenchDraft) -> bool:
    """Whether the names, such as `ndb-1.out` and `ndb-2.err`, say that these are different runs."""
    names = _name_of_run(first), _name_of_run(second)
    return len(names[0]) == len(names[1]) and names[0] != names[1]


def _name_of_run(run: PgbenchDraft) -> tuple[str, ...]:
    is_log = run.timeline is not None and run.timeline.source != "progress" and not run.summary
    return _words(_PID_AND_THREAD.sub("", run.paths[0]) if is_log else run.paths[0])


def _words(path: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W_]+", posixpath.basename(path).lower())
    return tuple(word for word in words if not _ROLE.fullmatch(word))
