"""Fills the installation that the environment names, far faster than its API could."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchhub.cli.installation import open_installation


@click.group()
def main() -> None:
    open_installation()


@main.command()
@click.argument("recording", type=Path)
@click.argument("interval_s", type=float)
def samples(recording: Path, interval_s: float) -> None:
    """A source on host db1 from a file of columns, through the store's own writing and compaction."""
    from apps.telemetry.store.compaction import compact_due
    from apps.telemetry.store.periods import PERIOD_MS, RAW
    from apps.telemetry.store.writing import SourceReading, add_readings

    source_id, columns = _new_source(interval_s), dict(np.load(recording))
    t_s, table = columns.pop("t_s"), np.column_stack(list(columns.values()))
    for rows in np.array_split(np.arange(len(t_s)), len(t_s) // 1440 + 1):
        readings = (
            SourceReading(
                source_id, moment, interval_s, {n: v for n, v in zip(columns, row, strict=True) if v == v}
            )
            for moment, row in zip(t_s[rows].tolist(), table[rows].tolist(), strict=True)
        )
        add_readings(list(readings))
        compact_due(round(t_s[rows[-1]] * 1000), budget_s=600)
    compact_due(round(t_s[-1] * 1000) + 2 * PERIOD_MS[RAW], budget_s=600)


@main.command()
@click.argument("recording", type=Path)
@click.argument("interval_s", type=float)
def history(recording: Path, interval_s: float) -> None:
    """Stores months of samples, by writing at once the chunks that compaction ends up with."""
    from apps.telemetry.models import Stream
    from apps.telemetry.store.compaction import chunk_of
    from apps.telemetry.store.periods import PERIOD_MS, RAW
    from apps.telemetry.store.rollups import roll_up
    from apps.telemetry.store.tables import INTERVAL_S, TIME_MS
    from apps.telemetry.store.writing import SourceReading, add_readings

    source_id, columns = _new_source(interval_s), dict(np.load(recording))
    t_s = columns.pop("t_s")
    latest = {name: float(column[-1]) for name, column in columns.items()}
    add_readings([SourceReading(source_id, float(t_s[-1]), interval_s, latest)])
    stream = Stream.objects.get(source=source_id, slow=False)
    columns |= {TIME_MS: np.rint(t_s * 1000), INTERVAL_S: np.full(len(t_s), interval_s)}
    for step_s, period_ms in PERIOD_MS.items():
        _, firsts = np.unique(columns[TIME_MS] // period_ms, return_index=True)
        for first, stop in pairwise([*firsts, len(t_s)]):
            table = {name: column[first:stop].astype(float) for name, column in columns.items()}
            is_raw = step_s == RAW
            chunk_of(stream.pk, step_s, table if is_raw else roll_up(table, step_s), rolled_up=is_raw).save()


def _new_source(interval_s: float) -> int:
    from apps.hosts.models import Host
    from apps.telemetry.addresses import Address
    from apps.telemetry.sources import add_source

    return add_source(Host.objects.get_or_create(name="db1")[0], Address("proc://"), interval_s=interval_s).pk


@main.command()
@click.argument("listing", type=Path)
@click.argument("interval_s", type=float)
@click.argument("slow_interval_s", type=float)
def sources(listing: Path, interval_s: float, slow_interval_s: float) -> None:
    """Hosts db0, db1 and so on, with a source for each line's URL. All appear at once."""
    from django.db import transaction

    from apps.hosts.models import Host
    from apps.telemetry.addresses import Address
    from apps.telemetry.sources import add_source

    with transaction.atomic():
        for number, url in enumerate(listing.read_text().splitlines()):
            host = Host.objects.create(name=f"db{number}")
            add_source(host, Address(url), interval_s=interval_s, slow_interval_s=slow_interval_s)


@main.command()
@click.argument("count", type=int)
def copies(count: int) -> None:
    """More experiments like the only one, each with its own upload, runs and series."""
    from django.db import connection

    from apps.runs.models import Experiment, Run, StoredSeries, Upload

    runs = Run.objects.count()
    run_id = f"+ {runs} * copy"
    changes: dict[Any, dict[str, str]] = {
        Experiment: {"id": "+ copy", "slug": "|| '-' || copy"},
        Upload: {"id": "+ copy"},
        Run: {"id": run_id, "experiment_id": "+ copy", "upload_id": "+ copy", "identity": "|| copy"},
        StoredSeries: {"id": run_id, "run_id": run_id},
    }
    numbers = (
        "WITH RECURSIVE numbers(copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM numbers WHERE copy < %s)"
    )
    for model, changed in changes.items():
        table, names = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
        columns = ", ".join(f'"{name}"' for name in names)
        values = ", ".join(f'"{name}" {changed.get(name, "")}' for name in names)
        copying = f"{numbers} INSERT INTO {table} ({columns}) SELECT {values} FROM numbers CROSS JOIN {table}"
        connection.cursor().execute(copying, [count])


if __name__ == "__main__":
    main()
