"""The app's periodic tasks, for Celery beat."""

PULSE_EVERY_S = 10
QUEUES = ("imports", "polls", "outbound")

SCHEDULE = {
    f"pulse-{queue}": {
        "task": "apps.status.tasks.pulse",
        "args": (queue,),
        "schedule": PULSE_EVERY_S,
        "options": {"queue": queue, "expires": 3 * PULSE_EVERY_S},
    }
    for queue in QUEUES
}
