"""Times reads of the sample store, and weighs it: python -m benchmarks.telemetry_store

Fills a scratch installation with made-up samples of one source, 150 metrics each, through the store's own
writing and compaction. Reads go through the whole web application, in this process. With
BENCHHUB_DATABASE_URL, name an empty database.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator

import click
import numpy as np

from benchhub.cli.installation import open_installation

DAY_S = 86_400
METRICS_OF_A_KIND = 50
READ = [*(f"level{n}" for n in range(5)), *(f"rate{n}_per_s" for n in range(5))]
REPEATS = 15


def made_up(count: int, seed: int) -> Iterator[dict[str, float]]:
    """Equal parts of constants, levels that wander by whole pages, and noisy rates."""
    chance, shape = np.random.default_rng(seed), (count, METRICS_OF_A_KIND)
    levels = 4096 * (1e5 + chance.integers(-50, 51, shape).cumsum(axis=0))
    rows = np.hstack([np.full(shape, 64.0), levels, chance.gamma(4, 25, shape)])
    kinds = ("constant{}", "level{}", "rate{}_per_s")
    names = [kind.format(n) for kind in kinds for n in range(METRICS_OF_A_KIND)]
    return (dict(zip(names, row, strict=True)) for row in rows.tolist())


def fill(days: int, interval_s: int, end_s: float) -> int:
    """Returns the number of values. The last hours arrive in small batches, as polls do."""
    from apps.hosts.models import Host
    from apps.telemetry.addresses import Address
    from apps.telemetry.sources import add_source
    from apps.telemetry.store.compaction import compact_due
    from apps.telemetry.store.writing import SourceReading, add_readings

    source = add_source(Host.objects.create(name="made-up"), Address("proc://"), interval_s=interval_s)
    total, done = days * DAY_S // interval_s, 0
    while left := total - done:
        count = min(left, 125 if left * interval_s < 5 * 3600 else 720)
        first_s = end_s - left * interval_s
        times_s = first_s + interval_s * np.arange(count) + np.random.default_rng(done).random(count) / 100
        pairs = zip(times_s.tolist(), made_up(count, done), strict=True)
        add_readings([SourceReading(source.pk, t_s, interval_s, metrics) for t_s, metrics in pairs])
        compact_due(round(times_s[-1] * 1000), budget_s=600)
        done += count
    return total * 3 * METRICS_OF_A_KIND


def report(days: int, interval_s: int) -> None:
    from django.db.models import Sum
    from django.db.models.functions import Length
    from django.test import Client

    from apps.accounts.tokens import issue_token
    from apps.telemetry.models import Chunk

    end_s = time.time()
    values = fill(days, interval_s, end_s)
    for step_s, size in Chunk.objects.values_list("step_s").annotate(size=Sum(Length("columns"))):
        click.echo(f"{f'{step_s} s roll-ups' if step_s else 'Samples'}: {size / values:.2f} bytes a value")
    client = Client(
        headers={"Authorization": f"Bearer {issue_token('benchmark', 'viewer')[1]}", "Host": "localhost"}
    )
    for span_days, points in dict.fromkeys([(1, 1000), (1, None), (days, 1000)]):
        query = {"metric": READ, "start": end_s - span_days * DAY_S, "end": end_s, "points": points or ""}
        took_ms = []
        for _ in range(REPEATS):
            began = time.perf_counter()
            reply = client.get("/api/v1/hosts/made-up/series/", query)  # type: ignore[arg-type]
            took_ms.append(1000 * (time.perf_counter() - began))
        rows = len(reply.json()["t"])
        median_ms = statistics.median(took_ms)
        click.echo(f"{span_days} d of 10 metrics, points={points}: {rows} rows in {median_ms:.0f} ms")


@click.command()
@click.option("--days", default=1, show_default=True)
@click.option("--interval", "interval_s", default=10, show_default=True, help="Seconds.")
def main(days: int, interval_s: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["BENCHHUB_HOME"] = home
        open_installation()
        report(days, interval_s)


if __name__ == "__main__":
    main()
