"""Bytes for each value, beside VictoriaMetrics, on a real sysbench run and the telemetry polled during it."""

import sqlite3
import subprocess
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from apps.client.inspection import inspect_paths
from apps.collectors.model import PollSample
from apps.collectors.registry import open_probe
from apps.formats.options import ReadOptions
from apps.formats.series import column_codec
from benchmarks.speed.sites import fill, new_installation
from benchmarks.speed.timing import Bench, report
from benchmarks.speed.victoria import Labelled, victoria_metrics
from tests.support.monitored_databases import mariadb_server
from tests.support.programs import program


def storage(bench: Bench) -> None:
    log = bench.folder / "recorded.txt"
    polls = _record(log, bench.recording_s)
    _runs(bench, f"a run of {bench.recording_s:,} s", [log])
    if bench.logs:
        _runs(bench, "the given logs", list(bench.logs))
    _telemetry(bench, polls)


def _record(log: Path, seconds: int) -> list[list[PollSample]]:
    with mariadb_server("--skip-log-bin") as server, log.open("w") as output:
        server.sql("CREATE DATABASE sbtest")
        load = [
            program("sysbench"),
            "oltp_read_write",
            f"--mysql-socket={server.socket}",
            "--mysql-user=root",
        ]
        subprocess.run([*load, "prepare"], check=True, capture_output=True)
        probes = [open_probe(url) for url in ("proc://", server.url())]
        polls: list[list[PollSample]] = [[] for _ in probes]
        options = ["--threads=4", "--report-interval=1", f"--time={seconds}"]
        with subprocess.Popen([*load, *options, "run"], stdout=output) as sysbench:
            while sysbench.poll() is None:
                for probe, samples in zip(probes, polls, strict=True):
                    samples.append(probe.poll())
                time.sleep(1 - time.time() % 1)
    return polls


def _runs(bench: Bench, title: str, logs: list[Path]) -> None:
    runs = [series for _, series in inspect_paths(logs, ReadOptions(), "normal").runs if series]
    start_s = int(time.time()) - 86_400 * 20
    columns = [
        ({"__name__": name, "run": str(number)}, start_s + series["t_s"], np.ascontiguousarray(column))
        for number, series in enumerate(runs)
        for name, column in series.items()
        if name != "t_s"
    ]
    _compare(
        bench,
        f"Series of {title}",
        sum(len(blob) for series in runs for blob in column_codec.encode_run(series)),
        columns,
    )


def _telemetry(bench: Bench, polls: list[list[PollSample]]) -> None:
    """The peer gets the values as they are stored here, with rates already rounded."""
    site, recording = new_installation(bench), bench.folder / "polls.npz"
    for samples in polls:
        names = sorted({name for sample in samples for name in sample.metrics})
        columns = {name: [sample.metrics.get(name, np.nan) for sample in samples] for name in names}
        np.savez(recording, t_s=[sample.taken_at for sample in samples], **columns)  # type: ignore[arg-type]
        fill(site, "samples", recording, 1)
    with closing(sqlite3.connect(site.folder / "home/benchhub.sqlite3")) as database:
        chunks = database.execute("SELECT step_s, columns FROM telemetry_chunk ORDER BY first_ms").fetchall()
    tables = [column_codec.decode(blob) for step_s, blob in chunks if step_s == 0]
    stored: list[Labelled] = [
        ({"__name__": "reading", "name": name}, table[" t"] / 1000, column)
        for table in tables
        for name, column in table.items()
        if not name.startswith(" ")  # the store's own columns
    ]
    _compare(bench, "Telemetry, roll-ups included", sum(len(blob) for _, blob in chunks), stored)


def _compare(bench: Bench, title: str, our_bytes: int, series: Sequence[Labelled]) -> None:
    with victoria_metrics(bench.folder) as peer:
        count = peer.add(series)
        report(title, our_bytes / count, peer.data_bytes() / count, 1.0, "bytes a value", f"{count:,} values")
