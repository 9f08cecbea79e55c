"""Records the tests' sample of each system monitor, beside sysbench on a MariaDB whose rows are locked once.

python -m benchmarks.record_monitors. Needs Debian's sysbench, mariadb-server, procps and sysstat.
"""

import lzma
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from tests.support.monitored_databases import mariadb_server

FOLDER = Path(__file__).parents[1] / "tests/recordings/samples"
LEAD_S, RUN_S, LOCKED_AT_S, LOCKED_FOR_S = 6, 40, 20, 5
COUNT = LEAD_S + RUN_S + 4
STATUS = "mysqladmin --no-defaults -uroot -S $SOCKET extended-status"
MONITORS = {
    "vmstat": f"vmstat 1 {COUNT}",
    "vmstat-t": f"TZ=Europe/Berlin vmstat -t -w 1 {COUNT}",
    "vmstat-megabytes": f"vmstat -a -S M 1 {COUNT}",
    "iostat": f"iostat -x 1 {COUNT}",
    "iostat-t": f"TZ=America/New_York iostat -xtm 1 {COUNT}",
    "iostat-iso": f"S_TIME_FORMAT=ISO iostat -xtdyz 1 {COUNT}",
    "meminfo": f"for _ in $(seq {COUNT}); do date; cat /proc/meminfo; sleep 1; done",
    "meminfo-grep": f"for _ in $(seq {COUNT}); do date +%s.%N; grep -E 'Dirty|Writeback:' /proc/meminfo; "
    "sleep 1; done",
    "mysqladmin": f"{STATUS} -i 1 -c {COUNT}",
    "mysqladmin-relative": f"{STATUS} -r -i 1 -c {COUNT}",
    "mysqladmin-dated": f"for _ in $(seq {COUNT}); do date -Is; {STATUS}; sleep 1; done",
}


def main() -> None:
    with mariadb_server() as server, tempfile.TemporaryDirectory() as scratch, ExitStack() as monitors:
        server.sql("CREATE DATABASE sbtest")
        sysbench = ["sysbench", "oltp_write_only", f"--mysql-socket={server.socket}", "--mysql-user=root"]
        subprocess.run([*sysbench, "prepare"], check=True, capture_output=True)
        time.sleep(3)
        for name, command in MONITORS.items():
            environment = os.environ | {"SOCKET": server.socket}
            monitor = subprocess.Popen(f"({command}) >{name}", shell=True, cwd=scratch, env=environment)
            monitors.enter_context(monitor)
        time.sleep(LEAD_S)
        started_at = datetime.now(UTC)
        options = ["--threads=4", f"--time={RUN_S}", "--report-interval=1", "run"]
        with subprocess.Popen([*sysbench, *options], stdout=subprocess.PIPE) as benchmark:
            time.sleep(LOCKED_AT_S)
            lock = "SELECT COUNT(*) FROM sbtest.sbtest1 FORCE INDEX (PRIMARY) WHERE id BETWEEN 4990 AND 5010"
            server.sql("BEGIN", f"{lock} FOR UPDATE", f"DO SLEEP({LOCKED_FOR_S})", "ROLLBACK")
            log = benchmark.communicate()[0]
        monitors.close()
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / "sysbench.txt").write_bytes(log)
        (FOLDER / "started_at").write_text(f"{started_at.isoformat()}\n")
        for name in MONITORS:
            (FOLDER / f"{name}.txt.xz").write_bytes(lzma.compress(Path(scratch, name).read_bytes()))


if __name__ == "__main__":
    main()
