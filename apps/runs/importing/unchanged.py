"""Answers an upload that repeats an earlier one byte for byte, without reading its files again."""

from django.db.models import Q

from apps.runs.importing.claim import finish
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.known import IDS_PER_QUERY
from apps.runs.models import Regrouping, Run, Upload
from apps.runs.storage.transactions import batches

REPORT = ("entries", "skipped", "design", "coverage", "tables", "warnings")


def finish_if_unchanged(upload: Upload) -> bool:
    """Finishes the upload as a duplicate if it surely is one, and returns whether it did."""
    status = Upload.Status
    alike = Upload.objects.filter(
        fingerprint=upload.fingerprint, status__in=[status.IMPORTED, status.DUPLICATE]
    ).exclude(fingerprint="")
    given = alike.order_by("-finished_at").values_list("id", "fields")
    earlier = alike.filter(pk=next((pk for pk, fields in given if fields == upload.fields), 0)).first()
    if earlier is None or not _report_is_current(earlier) or not _runs_are_unchanged(earlier):
        return False
    finish(upload, status.DUPLICATE, **{name: getattr(earlier, name) for name in REPORT})
    return True


def _report_is_current(earlier: Upload) -> bool:
    """Whether reading the files again would say the same."""
    # An error may have passed, and an import's warnings tell what it did at the time.
    if earlier.errors or (earlier.warnings and earlier.status == Upload.Status.IMPORTED):
        return False
    slug, since = experiment_slug(earlier.fields), earlier.created_at
    # Another import may have replaced a run's telemetry.
    imports = Upload.objects.filter(status=Upload.Status.IMPORTED, finished_at__gte=since).exclude(
        pk=earlier.pk
    )
    if slug in map(experiment_slug, imports.values_list("fields", flat=True)):
        return False
    regroupings = Regrouping.objects.filter(experiment__slug=slug)
    return not regroupings.filter(Q(created_at__gte=since) | Q(undone_at__gte=since)).exists()


def _runs_are_unchanged(earlier: Upload) -> bool:
    """Whether each run in its files is stored on its own, outside the trash and with the same results."""
    wanted = {(entry["run_id"], entry["digest"], entry["path"]) for entry in earlier.entries}
    stored = {
        (pk, digest, next(iter(paths), ""))
        for some in batches([pk for pk, *_ in wanted], IDS_PER_QUERY)
        for pk, digest, paths in Run.objects.filter(pk__in=some).values_list("id", "digest", "paths")
    }
    return wanted == stored and len(stored) == len(earlier.entries) > 0
