"""The studies that the workbench must reproduce, as files to upload.

Those that were published only as pictures are simulated: their shapes follow the study, and their
figures are made up.
"""

import math
import random

from tests.support.logs import rates, sysbench_log
from tests.support.programs import ROOT

TABLES = ROOT / "tests/fixtures/tables"
THREADS = (8, 16, 32, 64, 128, 256)
NODES = (2, 4, 6)
WORKING_SETS = ("512M", "1G", "2G", "4G", "8G", "16G", "32G", "64G")
QUERY_NODES = (1, 2, 4, 8, 16, 20)
VERSIONS = {"8.0.9": 1.0, "8.0.10": 1.04, "8.0.28": 0.93, "8.4.0": 0.86}
WORKLOADS = {"point-select": 9000, "read-only": 600, "write-only": 1500}


def published(*names):
    return {name: (TABLES / name).read_text() for name in names}


def cluster_tps(engine, nodes, threads):
    ceiling = {"galera": 2600 * nodes**0.45, "ndb": 1500 * nodes**0.9}[engine]
    return round(ceiling * threads / (threads + {"galera": 20, "ndb": 18 * nodes}[engine]))


def simulated_cluster(seconds=30):
    """For the pattern {variant}/{nodes}/{concurrency}.txt."""
    files = {
        f"{engine}/{nodes}/{threads}.txt": sysbench_log(
            rates(cluster_tps(engine, nodes, threads), seconds, seed=f"{engine}{nodes}{threads}"), threads
        )
        for engine in ("galera", "ndb")
        for nodes in NODES
        for threads in THREADS
    }
    files["galera/my.cnf"] = "[mysqld]\ninnodb_buffer_pool_size=1G\nsync_binlog=1\nwsrep_on=ON\n"
    files["ndb/my.cnf"] = "[mysqld]\ninnodb_buffer_pool_size=1073741824\nsync_binlog=0\nndbcluster\n"
    return files


def insert_rate(indexed, rows):
    return 3000 + 27_000 / (1 + (rows / 2.5e8) ** 3) if indexed else 60_000 - rows / 1e5


def simulated_inserts(step_rows=2_000_000):
    """A billion rows, as the Java iiBench reports them."""
    files = {}
    for name, indexed in {"no-indexes": False, "three-indexes": True}.items():
        noise, elapsed_s = random.Random(name), 0.0
        lines = ["tot_inserts\telap_secs\tcum_ips\tint_ips"]
        for rows in range(step_rows, 10**9 + 1, step_rows):
            rate = insert_rate(indexed, rows - step_rows / 2) * noise.gauss(1, 0.015)
            elapsed_s += step_rows / rate
            lines.append(f"{rows}\t{elapsed_s:.0f}\t{rows / elapsed_s:.2f}\t{rate:.2f}")
        files[f"{name}.tsv"] = "\n".join(lines) + "\n"
    return files


PAGE_TPS = {
    "4k pages": (9100, 9080, 9050, 9000, 8900, 8300, 4100, 3300),
    "16k pages": (9800, 9790, 9700, 9650, 9100, 3600, 2300, 1700),
}


def simulated_page_sizes():
    rows = [
        f"{variant},{size},{tps + offset}"
        for variant, line in PAGE_TPS.items()
        for size, tps in zip(WORKING_SETS, line, strict=True)
        for offset in (-150, 0, 120)
    ]
    return {"pages.csv": "\n".join(["variant,working_set,tps", *rows])}


def query_seconds(nodes):
    """One node's times are the published ones; each query then scales by Amdahl's law."""
    names, times = (line.split(",") for line in (TABLES / "query-seconds.csv").read_text().split())
    serial = [0.004 * (at + 1) for at in range(len(names))]
    return {
        name: round(float(time) * (share + (1 - share) / nodes), 3)
        for name, time, share in zip(names, times, serial, strict=True)
    }


def simulated_queries():
    rows = [",".join(map(str, [nodes, *query_seconds(nodes).values()])) for nodes in QUERY_NODES]
    return {"queries.csv": "\n".join([",".join(["nodes", *query_seconds(1)]), *rows])}


def version_tps(version, workload, threads):
    return round(WORKLOADS[workload] * threads**0.7 * VERSIONS[version] ** (1 + math.log(threads, 64)))


def simulated_versions():
    rows = [
        f"{version},{workload},{threads},{version_tps(version, workload, threads)}"
        for version in VERSIONS
        for workload in WORKLOADS
        for threads in (1, 8, 64)
    ]
    return {"versions.csv": "\n".join(["variant,workload,threads,tps", *rows])}


def with_histogram(log, counts):
    """`counts` maps a latency in ms to its number of events."""
    lines = "".join(f"{latency_ms:12.3f} |{'*':40} {count}\n" for latency_ms, count in counts.items())
    heading = "Latency histogram (values are in milliseconds)\n"
    heading += "       value  ------------- distribution ------------- count\n"
    return log.replace("SQL statistics:", f"{heading}{lines}\nSQL statistics:")
