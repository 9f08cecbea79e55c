"""Writes a regrouping, or its undoing, over many short transactions.

The whole job is stored before any run changes. So whoever comes next can finish it: the sweep, an upload to
the experiment, or another regrouping.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import zstandard
from django.db import connection
from django.db.models import QuerySet

from apps.runs.editing import mark_out_of_date
from apps.runs.experiments import refresh_totals
from apps.runs.models import Experiment, RegroupedRun, Regrouping, Run
from apps.runs.regrouping.names import EDITABLE, Change, Names, RunChange, changed, fits
from apps.runs.regrouping.references import Edit
from apps.runs.storage.transactions import short_transactions

RUNS_AT_ONCE = 500
SHOWN = (*EDITABLE, "labels")
COLUMNS = (*SHOWN, "origin", "as_read")


@dataclass(frozen=True)
class RegroupingJob:
    changes: Sequence[RunChange]
    edits: Sequence[Edit]
    colours: dict[str, int]

    def packed(self) -> bytes:
        return zstandard.compress(orjson.dumps(self, default=tuple), 1)

    @classmethod
    def unpacked(cls, data: bytes) -> "RegroupingJob":
        job = orjson.loads(zstandard.decompress(data))
        changes = [RunChange(*change) for change in job["changes"]]
        return cls(changes, [Edit(*edit) for edit in job["edits"]], job["colours"])


def names_as_read(row: dict[str, Any]) -> Names:
    return Names.of({**row["as_read"], "origin": row["origin"]})


def finish(regroupings: QuerySet[Regrouping], budget_s: float = math.inf) -> None:
    """Writes what is left of their jobs, for about `budget_s`. Safe to call twice, also at the same time."""
    deadline = time.monotonic() + budget_s
    for regrouping in regroupings.filter(job__isnull=False).order_by("id"):
        _write(regrouping, RegroupingJob.unpacked(bytes(regrouping.job or b"")), deadline)


def _write(regrouping: Regrouping, job: RegroupingJob, deadline: float) -> None:
    # Once it has been undone, it has another job than the one in hand.
    stored = Regrouping._base_manager.filter(
        pk=regrouping.pk, job__isnull=False, undone_at=regrouping.undone_at
    )
    experiment = Experiment.stored.filter(pk=regrouping.experiment_id)
    with short_transactions(lambda: list(experiment.select_for_update().values_list("id"))) as checkpoint:
        while (written := stored.values_list("written", flat=True).first()) is not None:
            batch = job.changes[written : written + RUNS_AT_ONCE]
            _write_runs(regrouping, batch)
            if written + len(batch) < len(job.changes):
                stored.update(written=written + len(batch))
            else:
                for edit in job.edits:
                    edit.make()
                experiment.update(colours=job.colours)
                refresh_totals([regrouping.experiment_id])
                stored.update(job=None, written=0)
            if time.monotonic() > deadline:
                return
            checkpoint()


def _write_runs(regrouping: Regrouping, batch: Sequence[RunChange]) -> None:
    """Changes what nobody has edited since the job was planned, and keeps the notes for Undo in step."""
    runs = Run.stored.filter(pk__in=[change.run_id for change in batch])
    rows = {row["id"]: row for row in runs.select_for_update().values("id", "experiment", *COLUMNS)}
    made = []
    for run_id, shown, as_read in batch:
        if row := rows.get(run_id):
            is_untouched = row["experiment"] == regrouping.experiment_id and fits(Names.of(row), shown)
            read = names_as_read(row)
            # An unfinished run may have been completed since, and is then known by more.
            as_read = {key: values for key, values in as_read.items() if fits(read, {key: values})}
            made.append(RunChange(run_id, shown if is_untouched else {}, as_read))
    _update([_changed_row(rows[run_id], shown, as_read) for run_id, shown, as_read in made])
    mark_out_of_date(Run.stored.filter(pk__in=[one.run_id for one in made if "concurrency" in one.as_read]))
    if regrouping.undone_at:
        regrouping.changes.filter(run__in=list(rows)).delete()
    else:
        RegroupedRun.objects.bulk_create(
            RegroupedRun(regrouping=regrouping, **change._asdict()) for change in made
        )


def _changed_row(row: dict[str, Any], shown: Change, as_read: Change) -> dict[str, Any]:
    now, read = changed(Names.of(row), shown), changed(names_as_read(row), as_read)
    known = row["as_read"] | {name: getattr(read, name) for name in (*SHOWN, "path_labels")}
    if read.path_labels is None:
        del known["path_labels"]
    return row | {name: getattr(now, name) for name in SHOWN} | {"origin": read.origin, "as_read": known}


def _update(rows: Sequence[dict[str, Any]]) -> None:
    """Stores the rows' COLUMNS. `bulk_update` would spend longer on its CASE expressions than on writing."""
    fields = [field for field in Run._meta.concrete_fields if field.name in COLUMNS]
    assignments = ", ".join(f"{connection.ops.quote_name(field.name)} = %s" for field in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Run._meta.db_table} SET {assignments} WHERE id = %s",
            [
                [*(field.get_db_prep_save(row[field.name], cursor.db) for field in fields), row["id"]]
                for row in rows
            ],
        )
