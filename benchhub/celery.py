"""The Celery app. The work that is due lives in the database; a message only says to look now."""

from typing import Any

from celery import Celery
from django.conf import settings

from apps.alerts.schedule import SCHEDULE as ALERTS
from apps.downtime.schedule import SCHEDULE as DOWNTIME
from apps.history.schedule import SCHEDULE as HISTORY
from apps.live.schedule import SCHEDULE as LIVE
from apps.runs.schedule import SCHEDULE as RUNS
from apps.status.schedule import SCHEDULE as STATUS
from apps.telemetry.schedule import SCHEDULE as TELEMETRY

app = Celery("benchhub")


def broker_settings() -> dict[str, Any]:
    if settings.BENCHHUB_REDIS_URL:
        return {
            "broker_url": settings.BENCHHUB_REDIS_URL,
            "broker_transport_options": {"socket_connect_timeout": 2, "socket_timeout": 10},
            "worker_prefetch_multiplier": 1,
        }
    return {
        "broker_url": "filesystem://localhost//",
        "broker_transport": "benchhub.file_transport:Transport",
        "broker_transport_options": {
            "folder": str(settings.BENCHHUB_HOME / "queue"),
            "polling_interval": 0.05,
        },
        # Without an event loop, Celery acknowledges only between its waits, so a limit would add that delay.
        "worker_prefetch_multiplier": 0,
    }


app.conf.update(
    **broker_settings(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    task_publish_retry_policy={"max_retries": 1},
    task_ignore_result=True,
    task_default_queue="imports",
    # A queue for each kind of work, so that nothing that hangs delays an import.
    task_routes={
        "apps.alerts.*": {"queue": "outbound"},
        "apps.downtime.*": {"queue": "outbound"},
        "apps.runs.beside.*": {"queue": "outbound"},
        "apps.telemetry.*": {"queue": "polls"},
    },
    worker_timer_precision=0.3,  # s: a worker that stops waits for its timer
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_max_memory_per_child=1_000_000,  # kB: gives back what a huge import left behind
    beat_scheduler="celery.beat:Scheduler",  # the schedule is fixed, so it needs no state file
    beat_schedule=RUNS | LIVE | DOWNTIME | TELEMETRY | HISTORY | ALERTS | STATUS,
)
# Celery's "current app" is per thread, and the web server publishes from many.
app.set_default()
