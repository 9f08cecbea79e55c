"""A recording on disk: the benchmark's output, the telemetry, and what was provoked when."""

import json
import lzma
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from apps.analysis.causes.model import Event, Readings
from apps.analysis.model import RunTrace
from apps.formats.files.documents import Document
from apps.formats.logs import read_logs

NO_CAUSE = "none"


@dataclass(frozen=True)
class Provoked:
    way: str
    start_s: float
    end_s: float
    cause: str
    # The instance at fault. Empty when it is the host.
    instance: str
    # Links in the same chain, which are not wrong but must not rank first.
    also: Sequence[str] = ()


@dataclass(frozen=True)
class Recording:
    name: str
    trace: RunTrace
    readings: list[Readings]
    provoked: list[Provoked]


def save(
    folder: Path, name: str, output: str, readings: Iterable[Readings], provoked: Iterable[Provoked]
) -> None:
    (folder / f"{name}.txt").write_text(output)
    lines = ",\n".join(json.dumps(asdict(entry)) for entry in provoked)
    (folder / f"{name}.truth.json").write_text(f"[\n{lines}\n]\n")
    telemetry = json.dumps([_plain(source) for source in readings], separators=(",", ":"))
    (folder / f"{name}.telemetry.json.xz").write_bytes(lzma.compress(telemetry.encode()))


def load(folder: Path, name: str) -> Recording:
    output = folder / f"{name}.txt"
    trace = RunTrace.of(read_logs([Document(output.name, output)]).runs[0])
    telemetry = json.loads(lzma.decompress((folder / f"{name}.telemetry.json.xz").read_bytes()))
    truth = json.loads((folder / f"{name}.truth.json").read_text())
    return Recording(name, trace, list(map(_readings, telemetry)), [Provoked(**entry) for entry in truth])


def load_all(folder: Path) -> list[Recording]:
    names = sorted(path.name.removesuffix(".truth.json") for path in folder.glob("*.truth.json"))
    return [load(folder, name) for name in names]


def _plain(source: Readings) -> dict[str, Any]:
    return {
        "host": source.host,
        "instance": source.instance,
        "t_s": source.t_s.round(2).tolist(),
        "metrics": {
            name: [None if math.isnan(value) else float(f"{value:.4g}") for value in column.tolist()]
            for name, column in source.metrics.items()
        },
        "unanswered": source.unanswered,
        "variables": source.variables,
        "events": source.events,
    }


def _readings(plain: dict[str, Any]) -> Readings:
    metrics = {name: np.array(column, dtype=np.float64) for name, column in plain["metrics"].items()}
    unanswered = tuple((start_s, end_s) for start_s, end_s in plain["unanswered"])
    events = tuple(Event(*event) for event in plain.get("events", ()))
    return Readings(
        plain["host"],
        plain["instance"],
        np.array(plain["t_s"]),
        metrics,
        unanswered,
        plain["variables"],
        events,
    )
