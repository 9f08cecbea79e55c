"""The example experiments of `--demo`. docs/running.md says how they were recorded."""

from pathlib import Path

from apps.accounts.models import Installation
from apps.runs.models import Experiment, Upload
from apps.runs.storage.incoming import IncomingWriter
from apps.runs.tasks import queue_upload

FOLDER = Path(__file__).parent / "examples"
RECORDED = "Recorded with client and server on one two-core virtual machine, the variants taking turns."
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
}


def queue_examples_once() -> None:
    """Examples that were deleted stay deleted, and an installation in use gets none."""
    first_offer = Installation.objects.filter(examples_offered=False).update(examples_offered=True)
    if not first_offer or Experiment.objects.exists() or Upload.objects.exists():
        return
    for slug, (title, description) in EXAMPLES.items():
        Experiment.objects.create(slug=slug, title=title, description=description)
        upload = Upload.objects.create(fields={"experiment": slug}, uploaded_by="examples")
        writer = IncomingWriter(upload)
        for path in sorted((FOLDER / slug).iterdir()):
            writer.begin_file(path.name)
            writer.write(path.read_bytes())
        writer.close()
        queue_upload(upload)
