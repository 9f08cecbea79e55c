"""Reads and analyses an upload's files. It writes nothing to the database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from apps.formats.files.documents import Document, FileProblem, NonResultKind, UploadSource
from apps.formats.reading import UploadReading, unpack
from apps.recordings.assignment import TelemetryAssignment
from apps.recordings.files import read_with_telemetry
from apps.recordings.model import Recording
from apps.recordings.readers import kept_log
from apps.runs.importing.drafts import RunDraft, draft_runs
from apps.runs.importing.naming import naming_options
from apps.runs.importing.slots import ImportJob
from apps.runs.models import Upload
from apps.runs.regrouping.replay import as_regrouped


@dataclass(frozen=True)
class PreparedUpload:
    documents: tuple[Document, ...]
    problems: tuple[FileProblem, ...]
    reading: UploadReading
    drafts: list[RunDraft]
    telemetry: TelemetryAssignment


def prepare(upload: Upload, sources: Sequence[UploadSource], folder: Path, job: ImportJob) -> PreparedUpload:
    unpacked = unpack(sources, folder / "unpacked", watcher=job.watch)
    report_read = partial(job.report, "reading", total=len(unpacked.documents), unit="file")
    report_read(0)
    options, experiment = naming_options(upload.fields)
    reading, telemetry = read_with_telemetry(
        unpacked.documents, options, upload.fields.get("hosts", []), unpacked.problems, report_read, job.pool
    )
    job.watch(runs=len(reading.runs))
    runs = as_regrouped(experiment, reading.runs, options)
    drafts = draft_runs(runs, upload.fields, telemetry, unpacked.archive, job)
    unwanted = set(options.leave_out)
    unwanted |= {one.path for one in reading.non_results if one.kind is NonResultKind.SERVER_LOG}
    wanted = (document for document in unpacked.documents if document.path not in unwanted)
    documents = tuple(_without_statements(wanted, telemetry.server_logs))
    return PreparedUpload(documents, reading.problems, reading, drafts, telemetry)


def _without_statements(
    documents: Iterable[Document], server_logs: Mapping[str, Recording | None]
) -> Iterator[Document]:
    """Yields the documents with each server log replaced by its events, since a log quotes statements."""
    for document in documents:
        if document.path not in server_logs:
            yield document
        elif log := server_logs[document.path]:
            document.location.write_text(kept_log.text_of(log), encoding="utf-8")
            yield document
