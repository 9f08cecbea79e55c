"""Times an upload of 600 intervals, from POST to 201, on the embedded default.

Run: .venv/bin/python -m benchmarks.upload_latency
"""

import statistics
import tempfile
import time
from pathlib import Path

from tests.support.installation import Installation
from tests.support.logs import rates, sysbench_log

UPLOADS = 30


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        with site.serving():
            api = site.api()
            api.post("uploads/", content=b"waits until the worker is up")
            times_s = []
            for seed in range(UPLOADS):
                log = sysbench_log(rates(1000, 600, [(200, 205)], seed=seed))
                started = time.perf_counter()
                status = api.post("uploads/", content=log).status_code
                times_s.append(time.perf_counter() - started)
                if status != 201:
                    raise SystemExit(f"The upload was answered {status}.")
    print(
        f"first {times_s[0]:.3f} s, median {statistics.median(times_s):.3f} s, slowest {max(times_s):.3f} s"
    )


if __name__ == "__main__":
    main()
