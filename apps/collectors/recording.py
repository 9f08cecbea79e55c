"""Plays a recorded database host in a loop, so that its pages can be seen without a database."""

import gzip
import json
import time
from functools import cache
from pathlib import Path
from typing import Any

from apps.collectors.reading import RawReading
from apps.collectors.target import SourceTarget

FILE = Path(__file__).with_name("recording.json.gz")


@cache
def _recording() -> dict[str, Any]:
    found: dict[str, Any] = json.loads(gzip.decompress(FILE.read_bytes()))
    return found


class RecordingReader:
    def __init__(self, target: SourceTarget) -> None:
        pass

    def read(self) -> RawReading:
        polls = _recording()["polls"]
        return RawReading(gauges=dict(polls[int(time.time() / _recording()["interval_s"]) % len(polls)]))

    def read_slow(self) -> RawReading:
        return RawReading(gauges=dict(_recording()["sizes"]), variables=dict(_recording()["variables"]))

    def close(self) -> None:
        pass
