"""Reads and analyses local files, as the server would."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, RunTrace
from apps.analysis.report import parsed_fields
from apps.client.local_files import gather, named_alone
from apps.formats import PARSER_VERSION
from apps.formats.files.documents import FileProblem, Skipped
from apps.formats.files.paths import clean_path, without_compression_suffix
from apps.formats.model import Series
from apps.formats.options import ReadOptions
from apps.formats.parallel import ForkPool, usable_cores
from apps.formats.reading import unpack
from apps.formats.refusals.non_results import by_kind
from apps.recordings.files import read_with_telemetry
from apps.recordings.model import MAX_OFFSET_S
from apps.recordings.report import explained_fields
from apps.recordings.run_context import RunContext

# What only a server can know.
UNSTORED = {"id": None, "url": None, "experiment": None, "parser_version": PARSER_VERSION}


@dataclass(frozen=True)
class Inspection:
    runs: list[tuple[dict[str, Any], Series | None]]
    problems: tuple[FileProblem, ...]  # with the non-results that were named on their own
    skipped: tuple[Skipped, ...]


def parse_start(text: str | None) -> datetime | None:
    if text is None:
        return None
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise ValueError("--started-at takes a time with an offset, such as 2026-03-07T14:05:09+01:00.")


def inspect_paths(
    paths: Sequence[Path], options: ReadOptions, sensitivity: Any, offset_s: float | None = None
) -> Inspection:
    if offset_s is not None and not abs(offset_s) <= MAX_OFFSET_S:
        raise ValueError(f"--offset takes at most {MAX_OFFSET_S:,} seconds either way.")
    files, pool = gather(paths, as_typed=False), ForkPool(usable_cores())
    with tempfile.TemporaryDirectory(prefix="benchhub-inspect-") as folder:
        unpacked = unpack(files, Path(folder))
        reading, telemetry = read_with_telemetry(
            unpacked.documents, options, refused=unpacked.problems, pool=pool
        )
    offsets_s = {} if offset_s is None else dict.fromkeys(telemetry.recordings, offset_s)
    adjustments = Adjustments(sensitivity=sensitivity)

    def fields_of(index: int) -> dict[str, Any]:
        run = reading.runs[index]
        fields, subject = (
            parsed_fields(run),
            RunContext(RunTrace.of(run), run.started_at, run.duration_s, (), offsets_s),
        )
        analysis = analyse(subject.trace, adjustments)
        explained = explained_fields(subject, analysis, telemetry.of_run(index), fields["measures"])
        return UNSTORED | fields | explained

    described = pool.map(fields_of, range(len(reading.runs)))
    runs = [(fields, run.series) for fields, run in zip(described, reading.runs, strict=True)]
    named = {without_compression_suffix(clean_path(path)) for path in named_alone(paths, files)}
    unwanted = [
        FileProblem(one.path, one.detail, one.field) for one in reading.non_results if one.path in named
    ]
    skipped = by_kind(one for one in reading.non_results if one.path not in named)
    return Inspection(runs, (*reading.problems, *unwanted), skipped)


def as_json_bytes(inspection: Inspection, with_series: bool) -> bytes:
    runs = [{**run, "series": _columns(series)} if with_series else run for run, series in inspection.runs]
    document = {
        "runs": runs,
        "errors": [asdict(problem) for problem in inspection.problems],
        "skipped": [asdict(kind) for kind in inspection.skipped],
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _columns(series: Series | None) -> dict[str, Any]:
    if series is None:
        return {"t_s": [], "throughput": []}
    return {name: np.ascontiguousarray(column) for name, column in series.items()}
