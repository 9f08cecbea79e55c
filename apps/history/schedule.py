"""The app's periodic tasks, for Celery beat."""

SWEEP_EVERY_S = 10

SCHEDULE = {
    "sweep-history": {
        "task": "apps.history.tasks.sweep",
        "schedule": SWEEP_EVERY_S,
        "options": {"expires": SWEEP_EVERY_S},
    },
}
