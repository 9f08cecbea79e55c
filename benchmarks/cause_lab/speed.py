"""How long the causes of a day-long run take to find: python -m benchmarks.cause_lab.speed [FOLDER]

The four-instance recording is repeated end to end until it fills the day.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from apps.analysis.analyse import analyse
from apps.analysis.causes.explain import explain
from apps.analysis.causes.model import Readings
from apps.analysis.model import RunTrace
from apps.formats.model import Column
from benchmarks.cause_lab.recording import load
from benchmarks.cause_lab.score import RECORDINGS

DAY_S = 86_400
STALLS = 500


def main(folder: Path) -> None:
    recording = load(folder, "four-instances")
    length_s = float(recording.trace.t_s[-1])
    offsets_s = np.arange(0, DAY_S, length_s)

    def times(t_s: Column) -> Column:
        return np.ravel(np.add.outer(offsets_s, t_s))

    def repeated(source: Readings) -> Readings:
        kept = (source.t_s > 0) & (source.t_s <= length_s)
        metrics = {name: np.tile(values[kept], len(offsets_s)) for name, values in source.metrics.items()}
        return replace(source, t_s=times(source.t_s[kept]), metrics=metrics)

    trace = RunTrace(times(recording.trace.t_s), np.tile(recording.trace.throughput, len(offsets_s)))
    readings = list(map(repeated, recording.readings))
    stalls = [finding for finding in analyse(trace).findings if finding.kind == "stall"]
    metrics = sum(len(source.metrics) for source in readings)
    for findings in (stalls[:: len(stalls) // STALLS], stalls):
        began_s = time.process_time()
        explain(trace, findings, readings)
        print(f"{len(findings):,} stalls, {metrics} metrics: {time.process_time() - began_s:.1f} s of CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else RECORDINGS)
