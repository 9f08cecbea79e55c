"""Reads and analyses local files, as the server would."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, Trace
from apps.analysis.report import analysis_fields, parsed_fields
from apps.client.local_files import gather
from apps.formats import PARSER_VERSION
from apps.formats.documents import FileProblem
from apps.formats.model import Series
from apps.formats.options import ReadOptions
from apps.formats.reading import read, unpack

# What only a server can know.
UNSTORED = {"id": None, "url": None, "experiment": None, "parser_version": PARSER_VERSION}


@dataclass(frozen=True)
class Inspection:
    runs: list[tuple[dict[str, Any], Series | None]]
    problems: tuple[FileProblem, ...]


def inspect_paths(paths: Sequence[Path], options: ReadOptions, sensitivity: Any) -> Inspection:
    with tempfile.TemporaryDirectory(prefix="benchhub-inspect-") as folder:
        unpacked = unpack(gather(paths, as_typed=False), Path(folder))
        reading = read(unpacked.documents, options)
    adjustments = Adjustments(sensitivity=sensitivity)
    runs = [
        (UNSTORED | parsed_fields(run) | analysis_fields(analyse(Trace.of(run), adjustments)), run.series)
        for run in reading.runs
    ]
    return Inspection(runs, (*unpacked.problems, *reading.problems))


def as_json_bytes(inspection: Inspection, with_series: bool) -> bytes:
    runs = [{**run, "series": _columns(series)} if with_series else run for run, series in inspection.runs]
    document = {"runs": runs, "errors": [asdict(problem) for problem in inspection.problems]}
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _columns(series: Series | None) -> dict[str, Any]:
    if series is None:
        return {"t_s": [], "throughput": []}
    return {name: np.ascontiguousarray(column) for name, column in series.items()}
