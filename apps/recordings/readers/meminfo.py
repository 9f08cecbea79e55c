"""Reads repeated dumps of /proc/meminfo, whole or in part, with a timestamp before each dump or line."""

import re
from collections.abc import Iterable

from apps.collectors.linux.memory import add_memory_in_use
from apps.collectors.reading import RawReading
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.recordings.model import Recording
from apps.recordings.readers.samples import SampleBuffer, monitor_recording
from apps.recordings.readers.stamps import split_stamp

KEYWORDS = ("Mem", "Dirty:", "Writeback:")
SIGNATURE = re.compile(r"\b(?:MemTotal|MemFree|MemAvailable|Dirty|Writeback):\s+\d+\s+kB")
# Several may share a line, after `echo $(date) $(grep Dirty /proc/meminfo)`.
ENTRY = re.compile(r"\b([A-Z][\w()]{1,30}):\s+(\d{1,20})(?:\s+(kB)\b|[ \t]*\n)", re.ASCII)


def read(lines: Iterable[str]) -> list[Recording]:
    samples, dump, waiting = SampleBuffer(), RawReading(), None
    for line in lines:
        entries = [entry for entry in ENTRY.finditer(line) if entry[3] or entry[1].startswith("HugePages_")]
        stamp = split_stamp(line[: entries[0].start()] if entries else line)[0]
        if not entries:
            waiting = stamp or waiting
        for entry in entries:
            # Active(anon) is spelled as the collectors spell it.
            name = f"mem.{entry[1].replace('(', '_').removesuffix(')')}"
            if waiting or name in dump.gauges or not samples:
                _finish(dump, samples)
                samples.begin(stamp or waiting)
                dump, waiting = RawReading(), None
            dump.gauges[name] = int(entry[2]) * (1024 if entry[3] else 1)
    _finish(dump, samples)
    if len(samples) < 2:
        raise NotAResult(
            "is a single dump of /proc/meminfo. Telemetry needs one every second or so",
            NonResultKind.MONITOR_SNAPSHOT,
        )
    return [monitor_recording("meminfo", samples.stamps, samples.columns(), None)]


def _finish(dump: RawReading, samples: SampleBuffer) -> None:
    add_memory_in_use(dump)
    samples.put(dump.gauges)
