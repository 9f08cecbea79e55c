"""Long series over HTTP, beside VictoriaMetrics on the same data."""

import time

import numpy as np

from benchmarks.speed import made_up
from benchmarks.speed.sites import fill, kept_connection, new_installation
from benchmarks.speed.timing import Bench, largest_peak, medians, report
from benchmarks.speed.victoria import victoria_metrics

DAY_S = 86_400
RUNS = 20
PAIRS = 1000
POLL_S = 10
# As many as a host's source has, since they share its chunks. Ten are read.
METRICS = 150


def overlay(bench: Bench) -> None:
    seconds, log, site = DAY_S * bench.scale, bench.folder / "run.txt", new_installation(bench)
    rates = [made_up.rates(seconds, seed) for seed in range(RUNS)]
    start_s = (int(time.time()) // DAY_S - 11) * DAY_S
    with site.serving(), kept_connection(site) as api:
        for number, rate in enumerate(rates):
            made_up.write_sysbench_log(log, rate)
            reply = api.post("uploads/", params={"variant": number, "wait": 60}, content=log.read_bytes())
            assert reply.status_code == 201, reply.text
    with (
        site.serving(command="web") as web,
        kept_connection(site) as api,
        victoria_metrics(bench.folder) as peer,
    ):
        t_s = start_s + np.arange(1.0, seconds + 1)
        peer.add(({"__name__": "tps", "run": str(number)}, t_s, rate) for number, rate in enumerate(rates))
        query = {"runs": ",".join(map(str, range(1, RUNS + 1))), "points": 2 * PAIRS}
        jobs = (
            lambda: api.get("overlay/", params=query),
            lambda: peer.extremes("tps", start_s, t_s[-1], PAIRS),
        )
        ours, theirs = jobs[0]().json()["runs"], jobs[1]().json()["data"]["result"]
        assert [max(run["series"]["throughput"]) for run in ours] == [rate.max() for rate in rates]
        assert {len(run["series"]["throughput"]) for run in ours} == {2 * PAIRS}
        assert [len(line["values"]) >= PAIRS for line in theirs] == [True] * 2 * RUNS
        ours_s, peer_s = medians(10 * bench.rounds, *jobs)
        memory = largest_peak(web.pid)
    report(
        f"Overlay of {RUNS} runs of {seconds:,} intervals", 1000 * ours_s, 1000 * peer_s, 1.0, "ms", memory
    )


def telemetry(bench: Bench) -> None:
    days, chance = 30 * bench.scale, np.random.default_rng(0)
    site = new_installation(bench, BENCHHUB_RAW_DAYS=str(days + 1))
    count, end_s = days * DAY_S // POLL_S, int(time.time()) - 3600
    t_s = (end_s - POLL_S * np.arange(count)[::-1] + chance.random(count) / 100).round(3)
    read = {
        **{f"level{n}": 4096 * (1e6 + chance.integers(-50, 51, count).cumsum()) for n in range(5)},
        **{f"rate{n}_per_s": chance.gamma(40, 100, count).round() for n in range(5)},
    }
    unread = {f"other{n}": chance.integers(0, 100, count, np.int8) for n in range(METRICS - len(read))}
    np.savez(bench.folder / "samples.npz", t_s=t_s, **read, **unread)  # type: ignore[arg-type]
    fill(site, "history", bench.folder / "samples.npz", POLL_S)
    with (
        site.serving(command="web") as web,
        kept_connection(site) as api,
        victoria_metrics(bench.folder) as peer,
    ):
        peer.add(({"__name__": "read", "name": name}, t_s, values) for name, values in read.items())
        start_s = end_s - days * DAY_S
        query = {"metric": list(read), "start": start_s, "end": end_s, "points": 1000}
        jobs = (
            lambda: api.get("hosts/db1/series/", params=query),
            lambda: peer.extremes("read", start_s, end_s, 500),
        )
        ours, theirs = jobs[0]().json(), jobs[1]().json()["data"]["result"]
        assert (len(ours["t"]), len(ours["series"]), len(theirs)) == (1000, 10, 20)
        ours_s, peer_s = medians(10 * bench.rounds, *jobs)
        memory = largest_peak(web.pid)
    report(f"{days} days of 10 metrics as 1,000 points", 1000 * ours_s, 1000 * peer_s, 1.0, "ms", memory)
