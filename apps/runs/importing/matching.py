"""Decides what each draft is: a stored run again, the rest of one, a copy of one, or new."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from apps.runs.importing.continuing import find_continued
from apps.runs.importing.drafts import Draft
from apps.runs.importing.fields import experiment_slug, naming_of
from apps.runs.importing.known import Index, Known, ends_alike, load_known
from apps.runs.importing.same_tables import Table, Tables


@dataclass(eq=False)
class Match:
    draft: Draft
    # The run that it is or continues, or else the one that it becomes.
    run: Known
    is_new: bool
    is_continued: bool = False
    original: Known | None = None  # of a copy
    warnings: list[str] = field(default_factory=list)


def match_drafts(drafts: Sequence[Draft], fields: Mapping[str, Any]) -> list[Match]:
    """In the order of the drafts, which may come back with the names that their stored neighbours have."""
    files = defaultdict(list)
    for draft in drafts:
        files[draft.path].append(draft)
    matcher = _Matcher(drafts, fields)
    by_draft = {id(match.draft): match for of_file in files.values() for match in matcher.match(of_file)}
    matches = [by_draft[id(draft)] for draft in drafts]
    _find_continued(matches, fields)
    _follow_stored_names(matches)
    return matches


class _Matcher:
    def __init__(self, drafts: Sequence[Draft], fields: Mapping[str, Any]) -> None:
        self._slug, self._naming = experiment_slug(fields), naming_of(fields)
        self._present = {(draft.path, draft.digest) for draft in drafts}
        row_digests = {draft.digest for draft in drafts if draft.may_coincide}
        stored = load_known("digest", {draft.digest for draft in drafts})
        self._tables = Tables([run for run in stored if run.digest in row_digests])
        self._logs, self._claimed = Index(), set[Known]()
        self._originals: dict[str, Known] = {}
        for run in stored:
            if run.digest not in row_digests:
                self._add_log(run)

    def match(self, drafts: Sequence[Draft]) -> list[Match]:
        """`drafts` are all the runs of one file."""
        logs = [self._match_log(draft) for draft in drafts if not draft.may_coincide]
        return logs if len(logs) == len(drafts) else [*logs, *self._match_rows(drafts)]

    def _add_log(self, run: Known) -> None:
        self._logs.add(run)
        if run.digest not in self._originals or not self._is_here(self._originals[run.digest]):
            self._originals[run.digest] = run

    def _is_here(self, run: Known) -> bool:
        return bool(run.placement["experiment"] == self._slug)

    def _match_log(self, draft: Draft) -> Match:
        if same := next(iter(self._logs.with_its_fields(draft)), None) or self._renamed(draft, self._logs):
            return Match(draft, same, is_new=False)
        match = self._new(draft, self._originals.get(draft.digest), draft.digest)
        self._add_log(match.run)
        return match

    def _renamed(self, draft: Draft, index: Index, is_free: Callable[[Known], bool] = bool) -> Known | None:
        for runs in index.from_its_file(draft, self._naming):
            for run in runs:
                # A file that has come again under its own path is no other file's.
                is_others = run.path != draft.path and (run.path, run.digest) in self._present
                if run not in self._claimed and not is_others and is_free(run):
                    self._claimed.add(run)
                    return run
        return None

    def _match_rows(self, drafts: Sequence[Draft]) -> list[Match]:
        """Equal rows of one file are separate runs, so each earlier run stands for one of them."""
        earlier = self._tables.earlier_rows(drafts)
        index, used = Index([*earlier.originals, *earlier.namesakes]), set[Known]()
        rows, matches = [draft for draft in drafts if draft.may_coincide], []
        alike: dict[int, deque[Known]] = {}
        for draft in rows:
            runs = index.with_its_fields(draft)
            same = _first_unused(alike.setdefault(id(runs), deque(runs)), used) if runs else None
            if same := same or self._renamed(draft, index, lambda run: run not in used):
                used.add(same)
                matches.append(Match(draft, same, is_new=False))
        originals: dict[Hashable, deque[Known]] = defaultdict(deque)
        for run in sorted(earlier.originals, key=lambda run: not self._is_here(run)):
            originals[_row_key(run.digest, run.as_read)].append(run)
        matched, digests = {id(match.draft) for match in matches}, [draft.digest for draft in drafts]
        identities = {run.identity for run in used}
        for draft in (draft for draft in rows if id(draft) not in matched):
            waiting = originals[_row_key(draft.digest, draft.as_read)]
            while waiting and waiting[0].identity in identities:
                waiting.popleft()
            match = self._new(draft, waiting[0] if waiting else None, uuid4().hex)
            identities.add(match.run.identity)
            matches.append(match)
        self._tables.add(Table(drafts[0].path, digests, [match.run for match in matches]))
        return matches

    def _new(self, draft: Draft, original: Known | None, identity: str) -> Match:
        run = Known(
            run_id=None,
            upload_id=None,
            path=draft.path,
            tool=draft.parsed.tool,
            digest=draft.digest,
            identity=original.identity if original else identity,
            origin=draft.values["origin"],
            as_read=draft.as_read,
            placement=draft.as_read,
            naming=self._naming,
        )
        return Match(
            draft, run, is_new=True, original=original if original and self._is_here(original) else None
        )


def _first_unused(runs: deque[Known], used: set[Known]) -> Known | None:
    while runs and runs[0] in used:
        runs.popleft()
    return runs[0] if runs else None


def _row_key(digest: str, place: Mapping[str, Any]) -> Hashable:
    return digest, place["concurrency"]


def _find_continued(matches: Sequence[Match], fields: Mapping[str, Any]) -> None:
    fresh = {index: match.draft for index, match in enumerate(matches) if match.is_new}
    taken = {match.run.run_id for match in matches}
    live_path = fields.get("recording", {}).get("path")
    slug, naming = experiment_slug(fields), naming_of(fields)
    for index, stored in find_continued(fresh, slug, naming, taken, live_path).items() if fresh else ():
        match = matches[index]
        # The object stays, since a later file of the upload may be matched with it.
        stored.identity = match.run.identity
        vars(match.run).update(vars(stored))
        match.is_new, match.is_continued = False, True


def _follow_stored_names(matches: Sequence[Match]) -> None:
    """Has a grown folder's new runs join its stored ones, though other files beside it changed its name."""
    names, origins = defaultdict(set), {}
    for match in (match for match in matches if match.run.run_id):
        read, stored = match.draft.as_read["variant"], match.run.as_read["variant"]
        # A name may also differ because it was edited, or because a log's end has told its concurrency.
        follows = match.run.placement["variant"] != read and ends_alike(read, stored)
        names[read].add(stored if follows else read)
        origins[match.draft.values["origin"]] = match.run.origin
    renamed = _without_pooling(names, (match.draft.as_read["variant"] for match in matches))
    for match in matches:
        variant, origin = match.draft.as_read["variant"], match.draft.values["origin"]
        if variant in renamed or origin in origins:
            match.draft = match.draft.renamed(renamed.get(variant, variant), origins.get(origin, origin))


def _without_pooling(names: Mapping[str, set[str]], variants: Iterable[str]) -> dict[str, str]:
    wanted = {variant: names.get(variant, {variant}) for variant in variants}
    users = Counter(name for variant, stored in wanted.items() for name in {variant, *stored})
    return {
        variant: name
        for variant, (name, *others) in wanted.items()
        if name != variant and not others and users[name] == 1
    }
