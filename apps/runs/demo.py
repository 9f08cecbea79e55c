"""The example experiments of `--demo`. docs/running.md says how they were recorded."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from apps.accounts.models import Installation
from apps.runs.api.upload_fields import as_texts, checked_fields
from apps.runs.models import Experiment, Upload
from apps.runs.storage.incoming import IncomingWriter
from apps.runs.tasks import queue_upload

FOLDER = Path(__file__).parent / "examples"
NIGHTLY = "nightly"
RECORDED = "Recorded with client and server on one two-core virtual machine, the variants taking turns."
# The dashboard lists the newest first, so the best comes last.
EXAMPLES = {
    "innodb-log-flush": (
        "Example: flushing InnoDB's log at every commit, or once a second",
        f"sysbench 1.0.20 on MariaDB 10.11, with innodb_flush_log_at_trx_commit at 1 and at 2. {RECORDED}",
    ),
    "postgres-index-build": (
        "Example: building an index under load",
        "pgbench on PostgreSQL 15. After 12 s, another session runs CREATE INDEX, which blocks writes, "
        f"or CREATE INDEX CONCURRENTLY, which only slows them. {RECORDED}",
    ),
    "binlog-rotation": (
        "Example: a stall whenever the binlog rotates",
        "sysbench at a fixed rate on MariaDB 10.11 with sync_binlog=0, and the telemetry of host and server. "
        "Another session fills the 1 GB binlog, whose pages are kept dirty. Open the run to see the cause.",
    ),
    NIGHTLY: (
        "Example: a nightly benchmark that drops",
        "sysbench on MariaDB 10.11. From build 15 on, every update must maintain another index. "
        "The runs were recorded one after another, and are dated a night apart.",
    ),
    "buffer-pool": (
        "Example: three sizes of buffer pool",
        f"sysbench reads a table of 24 MB on MariaDB 10.11, with telemetry. {RECORDED}",
    ),
}


def queue_examples_once() -> None:
    """Queues the example experiments, once, on an empty installation. Deleted ones stay deleted."""
    first_offer = Installation.objects.filter(examples_offered=False).update(examples_offered=True)
    if not first_offer or Experiment.objects.exists() or Upload.objects.exists():
        return
    for slug, (title, description) in EXAMPLES.items():
        Experiment.objects.create(slug=slug, title=title, description=description)
        paths = sorted(path for path in (FOLDER / slug).rglob("*") if path.is_file())
        if slug != NIGHTLY:
            _queue(slug, paths, {})
            continue
        for night, path in enumerate(paths, 1):
            started_at = timezone.now() - timedelta(days=len(paths) - night, hours=1)
            fields = {
                "variant": "main",
                "label": [f"commit=build-{night}"],
                "started_at": started_at.isoformat(),
            }
            _queue(slug, [path], fields)


def _queue(slug: str, paths: Sequence[Path], fields: dict[str, Any]) -> None:
    checked = checked_fields(as_texts({"experiment": slug, **fields}))
    upload = Upload.objects.create(fields=checked, uploaded_by="examples")
    writer = IncomingWriter(upload)
    for path in paths:
        writer.begin_file(path.relative_to(FOLDER / slug).as_posix())
        writer.write(path.read_bytes())
    writer.close()
    queue_upload(upload)
