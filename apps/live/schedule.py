"""The app's periodic tasks, for Celery beat."""

SWEEP_EVERY_S = 5

SCHEDULE = {
    "sweep-live-runs": {
        "task": "apps.live.tasks.sweep",
        "schedule": SWEEP_EVERY_S,
        "options": {"expires": SWEEP_EVERY_S},
    },
}
