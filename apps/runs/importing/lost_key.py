"""Fails the uploads whose waiting files were encrypted under a secret key that is gone."""

from django.utils import timezone

from apps.accounts.encryption import KeyLost, decrypt
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Upload


def lost_key_sentence(upload: Upload) -> str:
    """Returns the error for such an upload. It cannot name the files, whose names were encrypted too."""
    batch = f", batch {upload.fields['batch']}" if upload.fields.get("batch") else ""
    return (
        f"Upload {upload.pk} to {experiment_slug(upload.fields)}{batch}, sent on "
        f"{upload.created_at:%Y-%m-%d at %H:%M} UTC, was still waiting when the secret key was lost, so its "
        "files cannot be read. Send them again."
    )


def fail_unreadable_uploads() -> list[Upload]:
    failed = []
    for upload in Upload.objects.filter(status__in=[Upload.Status.QUEUED, Upload.Status.IMPORTING]).order_by(
        "id"
    ):
        try:
            for sealed in upload.incoming.values_list("sealed_path", flat=True)[:1]:
                decrypt(bytes(sealed))
        except KeyLost:
            upload.status, upload.finished_at, upload.due_at = Upload.Status.FAILED, timezone.now(), None
            upload.errors = [{"path": None, "detail": lost_key_sentence(upload), "field": None}]
            upload.save()
            failed.append(upload)
    return failed
