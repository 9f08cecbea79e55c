"""Reading long logs, beside gawk."""

import json
import sys
from pathlib import Path

from apps.formats.files.documents import Document
from apps.formats.logs import read_logs
from benchmarks.speed import made_up
from benchmarks.speed.sites import kept_connection, new_installation
from benchmarks.speed.timing import Bench, medians, peak_mb, report, report_limit, watched_peaks_mb

BENCHHUB = Path(sys.executable).with_name("benchhub")
CUT_TWO_COLUMNS = "/thds:/ {print $2, $7}"
COUNT_BY_SECOND = "{count[$5]++} END {for (second in count) print second, count[second]}"


def sysbench(bench: Bench) -> None:
    intervals, log = 1_000_000 * bench.scale, bench.folder / "sysbench.txt"
    made_up.write_sysbench_log(log, made_up.rates(intervals, seed=0))
    output, peaks_mb = bench.folder / "output.json", []

    def parse() -> None:
        (run,) = read_logs([Document(log.name, log)]).runs
        assert run.intervals == intervals

    parse_s, inspect_s, gawk_s = medians(
        bench.rounds,
        parse,
        lambda: peaks_mb.append(peak_mb(BENCHHUB, "inspect", "--json", log, output=output)),
        lambda: peak_mb("gawk", CUT_TWO_COLUMNS, log),
    )
    assert json.loads(output.read_bytes())["runs"][0]["intervals"] == intervals
    size = f"{intervals:,} sysbench intervals ({log.stat().st_size / 1e6:.0f} MB)"
    report(f"Parse {size}", parse_s, gawk_s, 1.0, "s")
    report("inspect --json on them", inspect_s, gawk_s, 2.5, "s", f"{max(peaks_mb):.0f} MB")
    log.unlink()


def transactions(bench: Bench) -> None:
    """Times reading a transaction log as a whole process, with unpacking, masking and analysis."""
    lines, log = 10_000_000 * bench.scale, bench.folder / "pgbench_log.1234"
    made_up.write_transaction_log(log, lines)
    output, peaks_mb = bench.folder / "output.json", []
    ours_s, gawk_s = medians(
        bench.rounds,
        lambda: peaks_mb.append(peak_mb(BENCHHUB, "inspect", "--json", "--series", log, output=output)),
        lambda: peak_mb("gawk", COUNT_BY_SECOND, log),
    )
    series = json.loads(output.read_bytes())["runs"][0]["series"]
    assert len(series["latency_p99_ms"]) == lines // 10_000
    report(f"Read {lines:,} pgbench transactions", ours_s, gawk_s, 1.0, "s")
    report_limit("Its memory", max(peaks_mb), 500 * bench.scale, "MB")
    _uploaded(bench, log)
    log.unlink()


def _uploaded(bench: Bench, log: Path) -> None:
    """Times an upload from request to stored run, with encrypting it and keeping a compressed copy."""
    site = new_installation(bench, BENCHHUB_MAX_UPLOAD_MB=str(512 * bench.scale))
    with site.serving() as serve, kept_connection(site) as api, watched_peaks_mb(serve.pid) as peaks_mb:

        def upload() -> None:
            with log.open("a") as file:  # so that it is no duplicate of the last
                file.write(f"0 1 1000 0 {made_up.START_S + 1} 0\n")
            with log.open("rb") as file:
                reply = api.post("uploads/", params={"wait": 60}, files={"file": file})
            while reply.json().get("status") in ("queued", "importing"):
                reply = api.get(f"uploads/{reply.json()['id']}/", params={"wait": 60})
            assert reply.json().get("status") == "imported", reply.text

        ours_s, gawk_s = medians(bench.rounds, upload, lambda: peak_mb("gawk", COUNT_BY_SECOND, log))
    report("The same, uploaded and stored", ours_s, gawk_s, 1.0, "s", f"{max(peaks_mb):.0f} MB")
