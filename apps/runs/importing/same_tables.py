"""Tells a table that was uploaded before from another that has a row or two in common with it by chance.

A row is too little to go by, so the whole file is the evidence. Files of failed attempts count as tables.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.known import KnownRun, ends_alike, parts_of
from apps.runs.models import Upload

# So many equal rows, if they are most of the table, show a corrected copy.
ROWS_OF_A_COPY = 5
# A lone row is unmistakable if its results have this many digits in all.
DIGITS_OF_A_COPY = 7
# A row that very many tables have says nothing of which is meant.
TABLES_PER_ROW = 20


@dataclass(eq=False)
class ImportedTable:
    path: str
    digests: list[str]
    runs: list[KnownRun]  # without those that have been deleted

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.digests)


@dataclass(frozen=True)
class EarlierRows:
    """The earlier runs that a file's rows may copy: `originals`, and `namesakes` if their fields agree."""

    originals: list[KnownRun]
    namesakes: list[KnownRun]


class ImportedTables:
    """An index of the tables that were uploaded before, by their rows and paths."""

    def __init__(self, rows: Sequence[KnownRun], drafts: Iterable[RunDraft]) -> None:
        """Indexes the tables of `rows`, the stored runs that have the results of one of the drafts."""
        self._drafts = {draft.digest: draft for draft in drafts}
        self._by_row: dict[str, list[ImportedTable]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[ImportedTable]] = defaultdict(list)
        by_id = {run.run_id: run for run in rows}
        for upload_id in sorted({run.upload_id for run in rows if run.upload_id}):
            files = defaultdict(list)
            for entries in Upload.objects.filter(pk=upload_id).values_list("entries", flat=True):
                for entry in entries:
                    files[entry["path"]].append(entry)
            for path, entries in files.items():
                if runs := [by_id[entry["run_id"]] for entry in entries if entry["run_id"] in by_id]:
                    table = ImportedTable(path, [entry["digest"] for entry in entries], runs)
                    self.add(self._without_chance_rows(table, upload_id))

    def add(self, table: ImportedTable) -> None:
        self._by_path[parts_of(table.path)].append(table)
        for digest in table.counts:
            if len(self._by_row[digest]) < TABLES_PER_ROW:
                self._by_row[digest].append(table)

    def earlier_rows(self, drafts: Sequence[RunDraft]) -> EarlierRows:
        """Returns the earlier runs that `drafts`, which are all the runs of one file, may be copies of."""
        table = ImportedTable(drafts[0].path, [draft.digest for draft in drafts], [])
        found = [self._rows_of(earlier, table) for earlier in self._candidates(table)]
        return EarlierRows(
            list(dict.fromkeys(run for rows in found for run in rows.originals)),
            list(dict.fromkeys(run for rows in found for run in rows.namesakes)),
        )

    def _candidates(self, table: ImportedTable) -> list[ImportedTable]:
        sharing = (other for digest in table.counts for other in self._by_row.get(digest, ()))
        return list(dict.fromkeys([*self._by_path.get(parts_of(table.path), ()), *sharing]))

    def _rows_of(self, earlier: ImportedTable, table: ImportedTable) -> EarlierRows:
        common = table.counts & earlier.counts
        shared, smaller = common.total(), min(len(table.digests), len(earlier.digests))
        if _is_copy(
            shared, smaller, next((self._drafts[one] for one in common if one in self._drafts), None)
        ):
            return EarlierRows(earlier.runs, [])
        if not (shared and ends_alike(table.path, earlier.path)):
            return EarlierRows([], [])
        # A sliding export drops its oldest rows, and their dates tell the others.
        return EarlierRows([], [run for run in earlier.runs if shared == smaller or run.as_read.started_at])

    def _without_chance_rows(self, table: ImportedTable, upload_id: int) -> ImportedTable:
        """Drops the runs that an upload matched by chance, as release 0.1.0 did with any equal row."""
        unconfirmed = {run for run in table.runs if run.upload_id != upload_id}
        namesakes = self._by_path.get(parts_of(table.path), [])
        # A growing table's last version has them all.
        for earlier in [*namesakes[-1:], *self._candidates(table)] if unconfirmed else ():
            rows = self._rows_of(earlier, table)
            if not (unconfirmed := unconfirmed - {*rows.originals, *rows.namesakes}):
                break
        return ImportedTable(table.path, table.digests, [run for run in table.runs if run not in unconfirmed])


def _is_copy(shared: int, smaller: int, first: RunDraft | None) -> bool:
    if first is None or not (first.parsed.throughput or first.parsed.measures):
        return False
    if shared == smaller:
        return shared > 1 or _digits(first) >= DIGITS_OF_A_COPY
    return shared >= ROWS_OF_A_COPY and 2 * shared > smaller


def _digits(draft: RunDraft) -> int:
    run = draft.parsed
    return digits_of(
        [run.throughput, *run.latency_ms.values(), *(one.value for one in run.measures.values())]
    )


def digits_of(values: Iterable[float | None]) -> int:
    """Returns the total number of significant digits in the distinct values."""
    return sum(
        len(f"{abs(value):.9e}".partition("e")[0].replace(".", "").rstrip("0"))
        for value in set(values)
        if value
    )
