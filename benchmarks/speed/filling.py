"""Fills the installation that the environment names, far faster than its API could."""

from pathlib import Path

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
    from apps.hosts.models import Host
    from apps.telemetry.addresses import Address
    from apps.telemetry.sources import add_source
    from apps.telemetry.store.compaction import compact_due
    from apps.telemetry.store.periods import PERIOD_MS, RAW
    from apps.telemetry.store.writing import Reading, add_readings

    source = add_source(Host.objects.get_or_create(name="db1")[0], Address("proc://"), interval_s=interval_s)
    columns = dict(np.load(recording))
    t_s, table = columns.pop("t_s"), np.column_stack(list(columns.values()))
    for rows in np.array_split(np.arange(len(t_s)), len(t_s) // 1440 + 1):
        readings = (
            Reading(
                source.pk, moment, interval_s, {n: v for n, v in zip(columns, row, strict=True) if v == v}
            )
            for moment, row in zip(t_s[rows].tolist(), table[rows].tolist(), strict=True)
        )
        add_readings(list(readings))
        compact_due(round(t_s[rows[-1]] * 1000), budget_s=600)
    compact_due(round(t_s[-1] * 1000) + 2 * PERIOD_MS[RAW], budget_s=600)


@main.command()
@click.argument("count", type=int)
def copies(count: int) -> None:
    """More experiments like the first, each with its own upload, runs and series."""
    from django.db import transaction

    from apps.runs.models import Experiment, Run, StoredSeries, Upload

    experiment, upload = Experiment.objects.get(), Upload.objects.earliest("id")
    runs, series = list(Run.objects.order_by("id")), list(StoredSeries.objects.order_by("run"))
    for number in range(count):
        with transaction.atomic():
            for row in (experiment, upload, *runs, *series):
                row.pk = None
            experiment.slug = f"copy-{number}"
            experiment.save()
            upload.save()
            for place, run in enumerate(runs):
                run.experiment, run.upload, run.identity = experiment, upload, f"{number}-{place}"
            for one, run in zip(series, Run.objects.bulk_create(runs), strict=True):
                one.run = run
            StoredSeries.objects.bulk_create(series)


if __name__ == "__main__":
    main()
