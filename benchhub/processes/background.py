"""Starts Celery's worker and beat."""

import os
import sys
import warnings
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from benchhub.celery import app
from benchhub.processes.liveness import SIGN_EVERY_S, show_life


def run_worker(queue: str, processes: int) -> None:
    @signals.worker_ready.connect(weak=False)
    def keep_showing_life(sender: Any, **_: Any) -> None:
        show_life("worker")
        sender.timer.call_repeatedly(SIGN_EVERY_S, show_life, ("worker",))

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view
    # As root, Celery advises a --uid option that this command does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        concurrency=processes,
        queues=[queue],
        quiet=True,
        # These serve Celery's own monitoring, and have kept workers from resuming after a Redis restart.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def run_beat() -> None:
    @signals.after_task_publish.connect(weak=False)
    @signals.beat_init.connect(weak=False)
    def keep_showing_life(**_: Any) -> None:
        show_life("beat")

    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app.Beat(quiet=True).run()
