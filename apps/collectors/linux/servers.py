"""Reads the CPU time of the database servers' own processes, from /proc/PID/stat."""

import re
from collections import defaultdict
from collections.abc import Mapping

from apps.collectors.reading import RawReading

METRICS_BY_PROGRAM = {
    "mysqld": "mysql.cpu_pct",
    "mariadbd": "mysql.cpu_pct",
    "postgres": "pg.cpu_pct",
    "postmaster": "pg.cpu_pct",
}
# How a server's stat file begins. Both grep -E and Python read it.
SERVER_STAT = rf"^([0-9]+) \(({'|'.join(METRICS_BY_PROGRAM)})\) "
# The parent, and the user and system time of the process and of the children that it has waited for.
FIELDS = re.compile(SERVER_STAT + r"\S (\d+)(?: \S+){9} (\d+) (\d+) (\d+) (\d+) ")


def add_server_ticks(reading: RawReading, files: Mapping[str, str]) -> None:
    """Adds up the processes of each kind of server. The time of a backend that ends passes to its parent."""
    parents: dict[str, dict[str, str]] = defaultdict(dict)
    ticks: dict[str, int] = defaultdict(int)
    for path, text in files.items():
        if path.endswith("/stat") and (fields := FIELDS.match(text)):
            pid, program, parent, *times = fields.groups()
            parents[METRICS_BY_PROGRAM[program]][pid] = parent
            ticks[METRICS_BY_PROGRAM[program]] += sum(map(int, times))
    for metric, family in parents.items():
        servers = sorted(pid for pid, parent in family.items() if parent not in family)
        reading.server_ticks[" ".join([metric, *servers])] = ticks[metric]
