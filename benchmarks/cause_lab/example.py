"""Turns a recording into the files of an upload: the benchmark's output and a CSV of its telemetry.

usage: python -m benchmarks.cause_lab.example RECORDINGS SCENE OUTPUT.txt
"""

import csv
import gzip
import io
import math
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from apps.analysis.causes.model import Readings
from benchmarks.cause_lab.recording import load


def as_csv(readings: Sequence[Readings]) -> str:
    names = sorted({name for source in readings for name in source.metrics})
    text = io.StringIO()
    table = csv.DictWriter(text, ["t_s", "host", "instance", "unanswered_s", *names], lineterminator="\n")
    table.writeheader()
    for source in readings:
        rows: dict[float, dict[str, str]] = {t_s: {} for t_s in source.t_s.tolist()}
        for name, values in source.metrics.items():
            for t_s, value in zip(source.t_s.tolist(), values.tolist(), strict=True):
                rows[t_s][name] = "" if math.isnan(value) else f"{value:.12g}"
        for start_s, end_s in source.unanswered:
            rows.setdefault(end_s, {})["unanswered_s"] = f"{end_s - start_s:.2f}"
        for t_s, cells in sorted(rows.items()):
            table.writerow({"t_s": t_s, "host": source.host, "instance": source.instance, **cells})
    return text.getvalue()


def main(folder: Path, scene: str, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / f"{scene}.txt", output)
    table = as_csv(load(folder, scene).readings)
    output.with_suffix(".metrics.csv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
