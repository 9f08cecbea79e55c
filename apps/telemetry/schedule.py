"""This app's periodic tasks, for Celery beat."""

WAKE_EVERY_S = 10
COMPACT_EVERY_S = 20
FORECAST_EVERY_S = 20
TIDY_EVERY_S = 900

SCHEDULE = {
    f"{task}-telemetry": {
        "task": f"apps.telemetry.tasks.{task}",
        "schedule": every_s,
        "options": {"expires": every_s},
    }
    for task, every_s in {
        "poll_sources": WAKE_EVERY_S,
        "compact": COMPACT_EVERY_S,
        "forecast": FORECAST_EVERY_S,
        "tidy": TIDY_EVERY_S,
    }.items()
}
