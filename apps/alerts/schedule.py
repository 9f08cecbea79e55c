"""The app's periodic tasks, for Celery beat."""

EVALUATE_EVERY_S = 10

SCHEDULE = {
    "evaluate-alerts": {
        "task": "apps.alerts.tasks.evaluate",
        "schedule": EVALUATE_EVERY_S,
        "options": {"expires": EVALUATE_EVERY_S},
    },
}
