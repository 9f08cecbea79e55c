"""Starts Celery's worker and beat."""

import os
import resource
import sys
import warnings
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error, connection

from apps.runs.importing.slots import limit_large_imports
from apps.status.tasks import pulse
from benchhub.celery import app
from benchhub.processes.liveness import HEARTBEAT_EVERY_S, touch_heartbeat
from benchhub.processes.memory import reuse_freed_memory
from benchhub.processes.queues import QUEUES

# Beyond those for large imports: for small ones, and for the sweeps.
SPARE_PROCESSES = 2


def run_worker(queue: str, processes: int) -> None:
    @signals.worker_ready.connect(weak=False)
    def send_heartbeats(sender: Any, **_: Any) -> None:
        touch_heartbeat(f"{queue}-worker")
        sender.timer.call_repeatedly(HEARTBEAT_EVERY_S, touch_heartbeat, (f"{queue}-worker",))

    kind = QUEUES[queue]
    if queue == "imports":
        reuse_freed_memory()
        limit_large_imports(processes)
    app.conf.imports = (*kind.task_modules, "apps.status.tasks")
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view
    # As root, Celery advises a --uid option that this command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        hostname=f"{queue}-worker",
        pool=kind.pool,
        concurrency=processes + SPARE_PROCESSES if kind.pool == "prefork" else kind.size,
        queues=[queue, _prepare_to_poll()] if queue == "polls" else [queue],
        quiet=True,
        # These serve Celery's own monitoring, and have kept workers from resuming after a Redis restart.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _prepare_to_poll() -> str:
    """Set up the poll worker, and return the queue for work that only this machine can do."""
    from apps.telemetry import tasks

    # Each source keeps a connection, and the usual soft limit is 1,024 open files.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signals.worker_ready.connect(lambda **_: tasks.wake_poller(settings.BENCHHUB_WORKER_NAME), weak=False)
    signals.worker_shutting_down.connect(lambda **_: tasks.stopping.set(), weak=False)
    return tasks.queue_of(settings.BENCHHUB_WORKER_NAME)


def run_beat() -> None:
    @signals.after_task_publish.connect(weak=False)
    @signals.beat_init.connect(weak=False)
    def send_heartbeats(**_: Any) -> None:
        touch_heartbeat("beat")

    @signals.after_task_publish.connect(weak=False, sender=pulse.name)
    def record_pulse(routing_key: str, **_: Any) -> None:
        if routing_key == "imports":
            with suppress(Error):  # without the database, /healthz says so
                pulse("beat")
            connection.close()

    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.Beat(quiet=True).run()
