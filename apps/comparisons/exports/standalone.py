"""From local files to their report in one process, by the same import and the same study as on a server."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from rest_framework.exceptions import ValidationError

from apps.comparisons.explanations.page import why_of
from apps.comparisons.exports.offline import offline_report
from apps.comparisons.exports.report import report_of
from apps.comparisons.queries import page_views
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.page import verdict_of
from apps.formats.disclosure.audience import Audience
from apps.formats.files.documents import SourceFile
from apps.runs.api.upload_fields import as_texts, checked_fields
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.importer import import_upload
from apps.runs.models import Experiment, Upload
from apps.runs.reanalysis import reanalyse_out_of_date
from apps.runs.storage.incoming import CHUNK_BYTES, IncomingWriter

UNNAMED = "study"


@dataclass(frozen=True)
class StandaloneReport:
    html: str
    # The conclusion, the reason and the stalls, where there are such.
    sentences: list[str]


def import_files(files: Sequence[SourceFile], fields: Mapping[str, Any]) -> Upload:
    """Imports the files as one upload.

    Raises ValueError for a bad field, and OSError for a file that cannot be read.
    """
    try:
        checked = checked_fields(as_texts(dict(fields)))
    except ValidationError as error:
        raise ValueError(_sentence(error)) from error
    upload = Upload.objects.create(fields={"experiment": UNNAMED, **checked}, uploaded_by="report")
    writer = IncomingWriter(upload)
    for file in files:
        writer.begin_file(file.path)
        with file.open() as opened:
            while block := opened.read(CHUNK_BYTES):
                writer.write(block)
    writer.close()
    Upload.objects.filter(pk=upload.pk).update(status=Upload.Status.QUEUED)
    import_upload(upload.pk)
    upload.refresh_from_db()
    return upload


def report_on(upload: Upload, view: Mapping[str, str]) -> StandaloneReport:
    """Returns the report on an upload, for a page's query `view`.

    Raises ValueError if it names what no run has.
    """
    experiment = Experiment.objects.get(slug=experiment_slug(upload.fields))
    reanalyse_out_of_date(experiment.runs.all(), math.inf)
    address = QueryDict(mutable=True)
    address.update(view)
    try:
        # As any export, it travels, so it holds what a viewer may see.
        study = Study(experiment, page_views(address)[0], Audience.VIEWER)
    except ValidationError as error:
        raise ValueError(_sentence(error)) from error
    if (refusal := verdict_of(study)[2]) and view:
        raise ValueError(refusal)
    report, why = report_of(study, address, over_time=True), why_of(study)
    sentences = [report.conclusion, why and why.summary and f"Why: {why.summary}", report.stall_sentence]
    return StandaloneReport(offline_report(report), [sentence for sentence in sentences if sentence])


def _sentence(error: ValidationError) -> str:
    details: Any = error.detail
    return " ".join(
        f"--{name.replace('_', '-')}: {' '.join(map(str, texts)) if isinstance(texts, list) else texts}"
        for name, texts in details.items()
    )
