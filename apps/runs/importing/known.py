"""Loads and indexes the runs that a draft may repeat: stored ones, and earlier ones of its own upload."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Manager

from apps.formats.files.paths import ARCHIVE_SUFFIX, stem_of
from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.fields import naming_of
from apps.runs.importing.placements import PLACEMENT, RunPlacement
from apps.runs.models import Run, Upload
from apps.runs.storage.transactions import batches

IDS_PER_QUERY = 900  # older SQLite allows 999 parameters
COLUMNS = ("id", "upload", "paths", "tool", "digest", "identity", "origin", "as_read", "experiment__slug")

Parts = tuple[str, ...]


@dataclass(eq=False)
class KnownRun:
    """What identifies a run that is stored, or is about to be."""

    run_id: int | None  # None until it is stored
    upload_id: int | None
    path: str
    tool: str
    digest: str
    identity: str
    origin: str | None
    as_read: RunPlacement
    placement: RunPlacement  # after users' edits
    naming: str


def load_known(column: str, values: Collection[Any], runs: Manager[Run] = Run.objects) -> list[KnownRun]:
    """Returns the stored runs with one of the values in that column, oldest first."""
    rows = [
        row
        for some in batches(list(values), IDS_PER_QUERY)
        for row in runs.filter(**{f"{column}__in": some}).values(*COLUMNS, *PLACEMENT)
    ]
    namings = {
        pk: naming_of(fields)
        for some in batches(list({row["upload"] for row in rows}), IDS_PER_QUERY)
        for pk, fields in Upload.objects.filter(pk__in=some).values_list("id", "fields")
    }
    return [
        KnownRun(
            run_id=row["id"],
            upload_id=row["upload"],
            path=next(iter(row["paths"]), ""),
            tool=row["tool"],
            digest=row["digest"],
            identity=row["identity"],
            origin=row["origin"],
            as_read=RunPlacement.of_json(row["as_read"]),
            placement=RunPlacement.of_columns(row["experiment__slug"], row),
            naming=namings.get(row["upload"], ""),
        )
        for row in sorted(rows, key=lambda row: row["id"])
    ]


def parts_of(path: str) -> Parts:
    """Returns a path's folders and name, without the suffixes that only say how it was saved or packed."""
    *folders, name = path.split("/")
    return (*(ARCHIVE_SUFFIX.sub("", folder) for folder in folders), stem_of(name))


def ends_alike(one: str, other: str) -> bool:
    """Whether two paths or variants differ only in the folders before them, as `a/b` and `x/a/b` do."""
    shorter, longer = sorted([parts_of(one), parts_of(other)], key=len)
    return longer[-len(shorter) :] == shorter


def path_keys(path: str, *, stored: bool) -> Iterator[Hashable]:
    """Yields index keys, of which a stored and a new path share one if they end alike.

    The exact one is first.
    """
    parts = parts_of(path)
    tails = [parts[start:] for start in range(1, len(parts))]
    yield "whole", parts
    if stored:
        yield from (("tail", tail) for tail in tails)
    else:
        yield "tail", parts
        yield from (("whole", tail) for tail in tails)


class KnownRunIndex:
    """Finds a draft's run among some, without comparing it with each."""

    def __init__(self, runs: Iterable[KnownRun] = ()) -> None:
        self._runs: dict[Hashable, list[KnownRun]] = defaultdict(list)
        for run in runs:
            self.add(run)

    def add(self, run: KnownRun) -> None:
        keys: set[Hashable] = {(run.digest, placement) for placement in (run.as_read, run.placement)}
        if run.run_id:
            row = _row(run.tool, run.as_read)
            keys |= {(run.digest, run.naming, row, key) for key in path_keys(run.path, stored=True)}
        for key in keys:
            self._runs[key].append(run)

    def with_its_fields(self, draft: RunDraft) -> list[KnownRun]:
        """Returns the runs with the draft's results and names, whether as imported or as edited."""
        return self._runs.get((draft.digest, draft.as_read), [])

    def from_its_file(self, draft: RunDraft, naming: str) -> Iterator[list[KnownRun]]:
        """Yields the runs read from the same file with the same upload fields, whatever names they got."""
        row = _row(draft.parsed.tool, draft.as_read)
        for key in path_keys(draft.path, stored=False):
            yield self._runs.get((draft.digest, naming, row, key), [])


def _row(tool: str, placement: RunPlacement) -> RunPlacement | None:
    """Returns what tells a row of a table from the others, in whichever folder. None for a log."""
    return replace(placement, variant=placement.own_name) if tool == "table" else None
