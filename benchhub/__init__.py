"""Settings, URLs, the Celery app and the command line: wiring only."""
