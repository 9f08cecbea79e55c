import gzip
from contextlib import suppress

import psutil

from tests.support.logs import rates, sysbench_log

# Each takes a core for many seconds before it is refused.
BOMB = gzip.compress(b"0\n" * 2**20) * 2500


def test_a_small_upload_passes_compressed_bombs(installation, tmp_path):
    installation.environment["TMPDIR"] = str(tmp_path)
    with installation.serving() as server, installation.api() as api:
        bombs = [api.post("uploads/?wait=0", content=BOMB).json()["id"] for _ in range(4)]
        assert api.post("uploads/?wait=60", content=sysbench_log(rates(100))).status_code == 201
        statuses = [api.get(f"uploads/{pk}/").json()["status"] for pk in bombs]
        assert statuses.count("failed") < 3  # taken in turn, it would have started after the third
        for process in psutil.Process(server.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()  # sooner than they would stop
