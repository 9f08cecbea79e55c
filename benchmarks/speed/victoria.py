"""A VictoriaMetrics on loopback, with its cache of results off."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import orjson

from apps.formats.model import Column
from tests.support.programs import accepts_connections, eventually, free_port, program, running

Labelled = tuple[Mapping[str, str], Column, Column]  # labels, epoch seconds, values
AT_ONCE = 100_000


class Victoria:
    def __init__(self, port: int) -> None:
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600)

    def add(self, series: Iterable[Labelled]) -> int:
        """Returns the number of values, once they are merged into their final form."""
        count = 0
        for labels, t_s, values in series:
            known = ~np.isnan(values)
            times_ms, values = np.rint(t_s[known] * 1000).astype(int), values[known]
            for first in range(0, len(values), AT_ONCE):
                part = slice(first, first + AT_ONCE)
                line = {"metric": labels, "timestamps": times_ms[part], "values": values[part]}
                body = orjson.dumps(line, option=orjson.OPT_SERIALIZE_NUMPY)
                self.http.post("/api/v1/import", content=body).raise_for_status()
            count += len(values)
        eventually(lambda: self.http.get("/internal/force_flush") and self._total("vm_rows") >= count)
        self.http.get("/internal/force_merge").raise_for_status()
        time.sleep(2)
        eventually(lambda: not self._total("vm_active_merges"), "the merges")
        return count

    def extremes(self, selector: str, start_s: float, end_s: float, buckets: int) -> Any:
        step_s = (end_s - start_s) / buckets
        both = f'aggr_over_time(("min_over_time", "max_over_time"), {selector}[{round(step_s * 1000)}ms])'
        query: dict[str, str | float] = {
            "query": both,
            "start": start_s + step_s,
            "end": end_s,
            "step": step_s,
        }
        return self.http.get("/api/v1/query_range", params=query).raise_for_status()

    def data_bytes(self) -> float:
        """Returns the data's size without the index of names, which weighs most in short series."""
        return self._total("vm_data_size_bytes")

    def _total(self, name: str) -> float:
        values = re.findall(rf'^{name}{{type="storage/\w+"}} (\S+)', self.http.get("/metrics").text, re.M)
        return sum(map(float, values))


@contextmanager
def victoria_metrics(folder: Path) -> Iterator[Victoria]:
    port = free_port()
    options = [f"-httpListenAddr=127.0.0.1:{port}", f"-storageDataPath={folder / str(port)}"]
    options += ["-retentionPeriod=10y", "-search.disableCache", "-search.latencyOffset=0s"]
    with running([program("victoria-metrics"), *options], folder / "victoria.log"):
        eventually(lambda: accepts_connections(port), "VictoriaMetrics")
        yield Victoria(port)
