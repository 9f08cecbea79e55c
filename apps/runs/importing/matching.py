"""Decides what each draft is: a stored run again, the rest of one, a copy of one, or new."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.equal_rows import EqualRows, ResultRow, is_row
from apps.runs.importing.fields import experiment_slug, naming_of
from apps.runs.importing.known import KnownRun, KnownRunIndex, ends_alike, load_known
from apps.runs.importing.partial_runs import RunOutput, find_continued, find_wholes
from apps.runs.importing.same_tables import ImportedTable, ImportedTables


@dataclass(eq=False)
class DraftMatch:
    """A draft, and how it relates to the stored runs."""

    draft: RunDraft
    # The run that it is or continues, or else the one that it becomes.
    run: KnownRun
    is_new: bool
    is_continued: bool = False
    is_earlier_part: bool = False  # of its run, which stays as it is
    original: KnownRun | None = None  # of a copy
    absorbed: list[KnownRun] = field(default_factory=list)  # further stored parts of a continued run
    warnings: list[str] = field(default_factory=list)


def match_drafts(drafts: Sequence[RunDraft], fields: Mapping[str, Any]) -> list[DraftMatch]:
    """Returns a match for each draft, in order. A draft may take the variant of its stored neighbours."""
    files = defaultdict(list)
    for draft in drafts:
        files[draft.path].append(draft)
    matcher = _Matcher(drafts, fields)
    by_draft = {id(match.draft): match for of_file in files.values() for match in matcher.match(of_file)}
    matches = [by_draft[id(draft)] for draft in drafts]
    _find_equal_rows(matches, experiment_slug(fields))
    _find_continued(matches, fields)
    _follow_stored_names(matches)
    _follow_edited_names(matches)
    return matches


class _Matcher:
    def __init__(self, drafts: Sequence[RunDraft], fields: Mapping[str, Any]) -> None:
        self._slug, self._naming = experiment_slug(fields), naming_of(fields)
        self._present = {(draft.path, draft.digest) for draft in drafts}
        row_digests = {draft.digest for draft in drafts if draft.may_coincide}
        stored = load_known("digest", {draft.digest for draft in drafts})
        self._tables = ImportedTables([run for run in stored if run.digest in row_digests], drafts)
        self._logs, self._claimed = KnownRunIndex(), set[KnownRun]()
        self._originals: dict[str, KnownRun] = {}
        for run in stored:
            if run.digest not in row_digests:
                self._add_log(run)

    def match(self, drafts: Sequence[RunDraft]) -> list[DraftMatch]:
        """Matches `drafts`, which are all the runs of one file."""
        logs = [self._match_log(draft) for draft in drafts if not draft.may_coincide]
        return logs if len(logs) == len(drafts) else [*logs, *self._match_rows(drafts)]

    def _add_log(self, run: KnownRun) -> None:
        self._logs.add(run)
        if run.digest not in self._originals or not self._is_here(self._originals[run.digest]):
            self._originals[run.digest] = run

    def _is_here(self, run: KnownRun) -> bool:
        return run.placement.experiment == self._slug

    def _match_log(self, draft: RunDraft) -> DraftMatch:
        if same := next(iter(self._logs.with_its_fields(draft)), None) or self._renamed(draft, self._logs):
            return DraftMatch(draft, same, is_new=False)
        match = self._new(draft, self._originals.get(draft.digest), draft.digest)
        self._add_log(match.run)
        return match

    def _renamed(
        self, draft: RunDraft, index: KnownRunIndex, is_free: Callable[[KnownRun], bool] = bool
    ) -> KnownRun | None:
        for runs in index.from_its_file(draft, self._naming):
            for run in runs:
                # A file that has come again under its own path is no other file's.
                is_others = run.path != draft.path and (run.path, run.digest) in self._present
                if run not in self._claimed and not is_others and is_free(run):
                    self._claimed.add(run)
                    return run
        return None

    def _match_rows(self, drafts: Sequence[RunDraft]) -> list[DraftMatch]:
        """Matches the rows of a table. Equal rows are separate runs, so an earlier run matches only one."""
        earlier = self._tables.earlier_rows(drafts)
        index, used = KnownRunIndex([*earlier.originals, *earlier.namesakes]), set[KnownRun]()
        rows, matches = [draft for draft in drafts if draft.may_coincide], []
        alike: dict[int, deque[KnownRun]] = {}
        for draft in rows:
            runs = index.with_its_fields(draft)
            same = _first_unused(alike.setdefault(id(runs), deque(runs)), used) if runs else None
            if same := same or self._renamed(draft, index, lambda run: run not in used):
                used.add(same)
                matches.append(DraftMatch(draft, same, is_new=False))
        originals: dict[Hashable, deque[KnownRun]] = defaultdict(deque)
        for run in sorted(earlier.originals, key=lambda run: not self._is_here(run)):
            originals[run.digest, run.as_read.concurrency].append(run)
        matched, digests = {id(match.draft) for match in matches}, [draft.digest for draft in drafts]
        identities = {run.identity for run in used}
        for draft in (draft for draft in rows if id(draft) not in matched):
            waiting = originals[draft.digest, draft.as_read.concurrency]
            while waiting and waiting[0].identity in identities:
                waiting.popleft()
            match = self._new(draft, waiting[0] if waiting else None, uuid4().hex)
            identities.add(match.run.identity)
            matches.append(match)
        self._tables.add(ImportedTable(drafts[0].path, digests, [match.run for match in matches]))
        return matches

    def _new(self, draft: RunDraft, original: KnownRun | None, identity: str) -> DraftMatch:
        run = KnownRun(
            run_id=None,
            upload_id=None,
            path=draft.path,
            tool=draft.parsed.tool,
            digest=draft.digest,
            identity=original.identity if original else identity,
            origin=draft.origin,
            as_read=draft.as_read,
            placement=draft.as_read,
            naming=self._naming,
        )
        return DraftMatch(
            draft, run, is_new=True, original=original if original and self._is_here(original) else None
        )


def _first_unused(runs: deque[KnownRun], used: set[KnownRun]) -> KnownRun | None:
    while runs and runs[0] in used:
        runs.popleft()
    return runs[0] if runs else None


def _find_equal_rows(matches: Sequence[DraftMatch], slug: str) -> None:
    files, rows = defaultdict(list), {}
    for match in (match for match in matches if is_row(match.draft)):
        files[match.draft.path].append(match)
        if match.is_new and not match.original:
            rows[match] = ResultRow.of(match.run, match.draft.parsed)
    if not rows:
        return
    earlier, identities, completed = EqualRows(slug, list(rows.values())), dict[str, str](), set[KnownRun]()
    for of_file in files.values():
        for match in of_file:  # it may be a copy of an earlier file's row, which has turned out to be one too
            match.run.identity = identities.get(match.run.identity, match.run.identity)
        fresh = {rows[match]: match for match in of_file if match in rows}
        taken = {match.run.identity for match in of_file if match not in rows}
        for row, (twin, gains_columns) in earlier.twins(list(fresh), len(of_file), taken).items():
            match = fresh[row]
            identities[match.run.identity] = twin.run.identity
            match.run.identity = twin.run.identity
            if gains_columns and twin.run not in completed:
                completed.add(twin.run)
                _become(match, twin.run)
                match.is_continued = True
            elif not twin.in_trash:
                match.original = twin.run
        earlier.add([row for row, match in fresh.items() if match.is_new], len(of_file))


def _find_continued(matches: Sequence[DraftMatch], fields: Mapping[str, Any]) -> None:
    fresh = {
        RunOutput.of(match.run, match.draft.parsed): match
        for match in matches
        if match.is_new and not is_row(match.draft)
    }
    slug, live_path = experiment_slug(fields), fields.get("recording", {}).get("path")
    taken = {match.run.run_id for match in matches}
    for output, (stored, *others) in find_continued(list(fresh), slug, taken, live_path).items():
        match = fresh.pop(output)
        stored.identity = match.run.identity
        _become(match, stored)
        match.is_continued = True
        # One that a user has renamed or moved is theirs to delete.
        match.absorbed = [run for run in others if run.placement == run.as_read]
        taken |= {run.run_id for run in (stored, *others)}
    for output, stored in find_wholes(list(fresh), slug, taken).items():
        _become(fresh[output], stored)
        fresh[output].is_earlier_part, fresh[output].original = True, None


def _become(match: DraftMatch, stored: KnownRun) -> None:
    # The object stays, since a later file of the upload may be matched with it.
    vars(match.run).update(vars(stored))
    match.is_new = False


def _follow_stored_names(matches: Sequence[DraftMatch]) -> None:
    """Gives a grown folder's new runs the variant of its stored ones, if new files have changed its name."""
    names, origins = defaultdict(set), {}
    for match in (match for match in matches if match.run.run_id):
        read, stored = match.draft.as_read.variant, match.run.as_read.variant
        # A name may also differ because it was edited, or because a log's end has told its concurrency.
        follows = match.run.placement.variant != read and ends_alike(read, stored)
        names[read].add(stored if follows else read)
        origins[match.draft.origin] = match.run.origin
    renamed = _without_pooling(names, (match.draft.as_read.variant for match in matches))
    for match in matches:
        variant, origin = match.draft.as_read.variant, match.draft.origin
        if variant in renamed or origin in origins:
            match.draft = match.draft.renamed(renamed.get(variant, variant), origins.get(origin, origin))


def _follow_edited_names(matches: Sequence[DraftMatch]) -> None:
    """Gives new runs the variant to which a user has renamed all their stored neighbours."""
    names = defaultdict(set)
    for match in (match for match in matches if match.run.run_id):
        read, now = match.draft.as_read.variant, match.run.placement.variant
        names[read].add(read if now == match.run.as_read.variant else now)
    for match in (match for match in matches if match.is_new):
        if len(own := names[match.draft.as_read.variant]) == 1:
            match.draft = match.draft.edited(*own)


def _without_pooling(names: Mapping[str, set[str]], variants: Iterable[str]) -> dict[str, str]:
    """Returns the renamings that are unambiguous, and would not merge two variants."""
    wanted = {variant: names.get(variant, {variant}) for variant in variants}
    users = Counter(name for variant, stored in wanted.items() for name in {variant, *stored})
    return {
        variant: name
        for variant, (name, *others) in wanted.items()
        if name != variant and not others and users[name] == 1
    }
