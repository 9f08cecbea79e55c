"""The app's periodic tasks, for Celery beat."""

SWEEP_EVERY_S = 5
RECONCILE_EVERY_S = 30

SCHEDULE = {
    "sweep-downtime": {
        "task": "apps.downtime.tasks.sweep",
        "schedule": SWEEP_EVERY_S,
        "options": {"expires": RECONCILE_EVERY_S},
    },
}
