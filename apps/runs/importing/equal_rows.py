"""Finds the rows that are probably copies, though their table as a whole is not a stored one.

The evidence is too weak to drop a row, so it is stored and counts once.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from apps.analysis.report import main_measure
from apps.formats.model import ParsedRun
from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.known import IDS_PER_QUERY, KnownRun, ends_alike, load_known
from apps.runs.importing.same_tables import TABLES_PER_ROW, digits_of
from apps.runs.models import Run, Upload
from apps.runs.storage.transactions import batches

# Results with fewer digits in all, such as 100 or 1455, often recur.
PRECISE_DIGITS = 5
UNMISTAKABLE_DIGITS = 10
# Among hundreds of rows, a few precise ones are equal by chance.
CHANCE_SHARE = 0.1
# So that a table of many equal results is not compared with itself row by row.
MAX_CANDIDATES = 50
RESULT_COLUMNS = ("throughput", "duration_s", "latency_ms", "measures", "main_measure")

File = tuple[int | None, str]  # its upload and path


@dataclass(eq=False)
class ResultRow:
    run: KnownRun
    results: Mapping[str, float]
    main: float | None
    in_trash: bool = False

    @classmethod
    def of(cls, run: KnownRun, parsed: ParsedRun) -> "ResultRow":
        measures = {name: measure.value for name, measure in parsed.measures.items()}
        results = _results(parsed.throughput, parsed.duration_s, measures, parsed.latency_ms)
        return cls(run, results, results.get(main_measure(parsed) or ""))

    @classmethod
    def of_columns(cls, run: KnownRun, row: Mapping[str, Any]) -> "ResultRow":
        costs = row["telemetry__costs"] or ()  # the measures that came from telemetry
        measures = {name: one["value"] for name, one in row["measures"].items() if name not in costs}
        results = _results(row["throughput"], row["duration_s"], measures, row["latency_ms"])
        return cls(run, results, results.get(row["main_measure"]), bool(row["trash_entry"]))

    @cached_property
    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.run.naming or "{}"))


class Twin(NamedTuple):
    row: ResultRow
    # The new row is this one with further columns, and nothing else has changed in their table.
    gains_columns: bool


class EqualRows:
    """An index of an experiment's table rows by their main result, for finding copies."""

    def __init__(self, slug: str, rows: Sequence[ResultRow]) -> None:
        """Loads the stored rows that may equal one of `rows`, which are all that will be looked up."""
        self._by_main: dict[Hashable, dict[File, list[ResultRow]]] = defaultdict(dict)
        self._sizes: Counter[File] = Counter()
        # Those in the trash too, which may be restored beside their copies.
        stored = Run.stored.filter(experiment__slug=slug, tool="table", intervals__lte=1)
        stored = stored.exclude(upload__status__in=Upload.HIDING)
        wanted, ids = {None, *(value for row in rows for value in row.results.values())}, []
        for pk, upload_id, paths, throughput in stored.values_list("id", "upload", "paths", "throughput"):
            self._sizes[upload_id, paths[0]] += 1
            ids += [pk] if throughput in wanted else []
        values = {
            one["id"]: one
            for some in batches(ids, IDS_PER_QUERY)
            for one in Run.stored.filter(pk__in=some).values(
                "id", "trash_entry", "telemetry__costs", *RESULT_COLUMNS
            )
        }
        for run in load_known("id", values, Run.stored):
            self._index(ResultRow.of_columns(run, values[run.run_id or 0]))

    def add(self, rows: Sequence[ResultRow], size: int) -> None:
        """Indexes the new rows of one of this upload's files, which has `size` rows in all."""
        for row in rows:
            self._sizes[None, row.run.path] = size
            self._index(row)

    def twins(self, rows: Sequence[ResultRow], size: int, taken: Collection[str]) -> dict[ResultRow, Twin]:
        """Returns the earlier row that each of `rows` is a copy of, if any.

        They are of one file of `size` rows, whose other rows have the identities in `taken`.
        """
        twins, taken = dict[ResultRow, Twin](), set(taken)
        pairs = sorted(self._pairs(rows, taken).items(), key=lambda item: _preference(item[1]))
        for file, equal in pairs:
            is_namesake = ends_alike(rows[0].run.path, file[1])
            share = len(equal) / min(size, self._sizes[file])
            for new, old in equal.items():
                digits = digits_of(old.results[name] for name in _common(new, old))
                if (
                    _is_copy(is_namesake, share, digits)
                    and new not in twins
                    and old.run.identity not in taken
                ):
                    taken.add(old.run.identity)
                    twins[new] = Twin(old, is_namesake and share >= 1 and _gains_columns(new, old))
        return twins

    def _index(self, row: ResultRow) -> None:
        if row.main:
            files = self._by_main[row.main, row.run.as_read.concurrency]
            files.setdefault((row.run.upload_id, row.run.path), []).append(row)

    def _pairs(
        self, rows: Iterable[ResultRow], taken: Collection[str]
    ) -> dict[File, dict[ResultRow, ResultRow]]:
        """Returns, for each earlier file, its equal of each row. Equal rows of one file are separate runs."""
        pairs: dict[File, dict[ResultRow, ResultRow]] = defaultdict(dict)
        waiting: dict[Hashable, list[ResultRow]] = {}
        for new in rows:
            for key in {(value, new.run.as_read.concurrency) for value in new.results.values()}:
                for file, earlier in islice(reversed(self._by_main.get(key, {}).items()), TABLES_PER_ROW):
                    if (key, file) not in waiting:
                        waiting[key, file] = [old for old in earlier[::-1] if old.run.identity not in taken]
                    if new not in pairs[file] and (old := _take_equal(new, waiting[key, file])):
                        pairs[file][new] = old
        return {file: equal for file, equal in pairs.items() if equal}


def is_row(draft: RunDraft) -> bool:
    return draft.parsed.tool == "table" and draft.parsed.intervals <= 1


def _results(
    throughput: float | None,
    duration_s: float | None,
    measures: Mapping[str, float],
    latency_ms: Mapping[str, float],
) -> dict[str, float]:
    totals = {"throughput": throughput, "duration_s": duration_s}
    return {
        **{name: value for name, value in totals.items() if value is not None},
        **measures,
        **{f"latency {name}": value for name, value in latency_ms.items()},
    }


def _is_copy(is_namesake: bool, share: float, digits: int) -> bool:
    """Whether an equal row is unlikely to be chance.

    `share` is the part of the smaller table that is equal.
    """
    if not is_namesake:
        return digits >= PRECISE_DIGITS and share > 0.5
    return digits >= UNMISTAKABLE_DIGITS or share >= (CHANCE_SHARE if digits >= PRECISE_DIGITS else 0.5)


def _preference(equal: Mapping[ResultRow, ResultRow]) -> tuple[bool, bool, int, int]:
    new, old = next(iter(equal.items()))
    return old.in_trash, old.run.naming != new.run.naming, -len(equal), old.run.run_id or 0


def _take_equal(new: ResultRow, waiting: list[ResultRow]) -> ResultRow | None:
    """Removes and returns the last row in `waiting` that equals `new`, if any."""
    for at in reversed(range(len(waiting))[-MAX_CANDIDATES:]):
        old = waiting[at]
        common = _common(new, old)
        if common and all(new.results[name] == old.results[name] for name in common) and _agree(new, old):
            return waiting.pop(at)
    return None


def _common(new: ResultRow, old: ResultRow) -> set[str]:
    return new.results.keys() & old.results.keys()


def _agree(new: ResultRow, old: ResultRow) -> bool:
    """Whether two rows have the same names and date. Those given by an upload's fields are not compared."""
    one, other = new.run.as_read, old.run.as_read
    pattern = "".join(row.fields.get("pattern", "") for row in (new, old))

    def differs(name: str, values: Collection[Hashable], given: Collection[str]) -> bool:
        is_own = name not in given and f"{{{name}}}" not in pattern
        return is_own and None not in values and len(set(values)) > 1

    fields = {*new.fields, *old.fields}
    labels = {*new.fields.get("labels", ()), *old.fields.get("labels", ())}
    if new.run.path != old.run.path:
        labels.add("repeat")  # a file's name may give it
    return not (
        differs("variant", [one.own_name, other.own_name], fields)
        or differs("workload", [one.workload, other.workload], fields)
        or differs("started_at", [one.started_at, other.started_at], fields)
        or any(differs(key, [own, other.labels.get(key)], labels) for key, own in one.labels.items())
    )


def _gains_columns(new: ResultRow, old: ResultRow) -> bool:
    is_stored = bool(old.run.run_id) and not old.in_trash
    return is_stored and new.run.as_read == old.run.as_read and new.results.keys() > old.results.keys()
