"""`benchhub inspect`: from local paths to their runs, problems and skipped files."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from apps.client.local_files import gather, named_alone
from apps.formats.files.documents import FileProblem, Skipped
from apps.formats.files.paths import clean_path, without_compression_suffix
from apps.formats.files.unpacking import unpack
from apps.formats.model import Series
from apps.formats.options import ReadOptions
from apps.formats.parallel import SERIAL, ForkPool
from apps.formats.refusals.non_results import by_kind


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
    paths: Sequence[Path],
    options: ReadOptions,
    sensitivity: Any,
    offset_s: float | None = None,
    pool: ForkPool = SERIAL,
) -> Inspection:
    files = gather(paths, as_typed=False)
    # The pool does failed work again, and a pipe can be read only once.
    unpacker = pool if all(file.location.is_file() for file in files) else SERIAL
    with tempfile.TemporaryDirectory(prefix="benchhub-inspect-") as folder:
        # Importing the readers and the analysis takes as long as unpacking 200 MB.
        unpacked = unpacker.beside(
            lambda: unpack(files, Path(folder)), lambda: import_module("apps.client.local_analysis")
        )
        from apps.client.local_analysis import analysed

        reading, described = analysed(unpacked, options, sensitivity, offset_s, pool)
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
