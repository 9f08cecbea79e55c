"""This app's periodic tasks, for Celery beat."""

SWEEP_EVERY_S = 10

SCHEDULE = {
    "sweep-runs": {
        "task": "apps.runs.tasks.sweep",
        "schedule": SWEEP_EVERY_S,
        "options": {"expires": SWEEP_EVERY_S},
    },
    "finish-regroupings": {
        "task": "apps.runs.regrouping.tasks.sweep",
        "schedule": SWEEP_EVERY_S,
        "options": {"expires": SWEEP_EVERY_S},
    },
}
