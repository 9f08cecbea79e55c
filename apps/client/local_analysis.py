"""Reads and analyses unpacked files, as the server would."""

from typing import Any

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, RunTrace
from apps.analysis.report import parsed_fields
from apps.formats import PARSER_VERSION
from apps.formats.options import ReadOptions
from apps.formats.parallel import ForkPool
from apps.formats.reading import Unpacked, UploadReading
from apps.recordings.files import read_with_telemetry
from apps.recordings.model import MAX_OFFSET_S
from apps.recordings.report import explained_fields
from apps.recordings.run_context import RunContext

# What only a server can know.
UNSTORED = {"id": None, "url": None, "experiment": None, "parser_version": PARSER_VERSION}


def analysed(
    unpacked: Unpacked, options: ReadOptions, sensitivity: Any, offset_s: float | None, pool: ForkPool
) -> tuple[UploadReading, list[dict[str, Any]]]:
    """Returns the reading, and each of its runs as the API would give it."""
    if offset_s is not None and not abs(offset_s) <= MAX_OFFSET_S:
        raise ValueError(f"--offset takes at most {MAX_OFFSET_S:,} seconds either way.")
    reading, telemetry = read_with_telemetry(
        unpacked.documents, options, refused=unpacked.problems, pool=pool
    )
    offsets_s = {} if offset_s is None else dict.fromkeys(telemetry.recordings, offset_s)
    adjustments = Adjustments(sensitivity=sensitivity)

    def fields_of(index: int) -> dict[str, Any]:
        run = reading.runs[index]
        fields = parsed_fields(run)
        context = RunContext(RunTrace.of(run), run.started_at, run.duration_s, (), offsets_s)
        analysis = analyse(context.trace, adjustments)
        explained = explained_fields(context, analysis, telemetry.of_run(index), fields["measures"])
        return UNSTORED | fields | explained

    return reading, pool.map(fields_of, range(len(reading.runs)))
