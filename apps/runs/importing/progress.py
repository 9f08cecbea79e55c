"""Stores an import's progress with its upload, and notices there if it has been cancelled."""

import logging
import time

from django.db import Error

from apps.runs.importing.claim import FINISHING, UploadClaimLost, held
from apps.runs.importing.slots import ImportProgress
from apps.runs.models import Upload

logger = logging.getLogger(__name__)

PUBLISH_EVERY_S = 0.5


class ProgressPublisher:
    """A listener for `ImportJob`, to be called at any rate. Raises UploadClaimLost to stop the import."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._published: ImportProgress | None = None
        self._published_at = time.monotonic()

    def __call__(self, progress: ImportProgress) -> None:
        if time.monotonic() - self._published_at < PUBLISH_EVERY_S:
            return
        self._published_at = time.monotonic()
        ours = held(self._upload)
        # An import that starts again after it began to finish must stay past cancelling.
        is_news = progress != self._published and (self._upload.progress or {}).get("stage") != FINISHING
        try:
            is_held = ours.update(progress=progress) if is_news else ours.exists()
        except Error as error:  # a reader would take it for a fault in its file
            logger.warning("Could not note the progress of upload %s: %s", self._upload.pk, error)
            return
        if not is_held:
            raise UploadClaimLost
        self._published = progress
