"""The web server: gunicorn, on a socket that is already listening."""

from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse
from gunicorn.app.base import BaseApplication

from benchhub.processes.memory import reuse_freed_memory


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        reuse_freed_memory()
        reverse("experiments")  # imports every view before any fork, so that no first request is slow
        super().__init__()

    def load_config(self) -> None:
        options: dict[str, Any] = {
            "bind": f"fd://{self.descriptor}",
            "proc_name": "benchhub web",
            "worker_class": "gthread",
            "workers": settings.BENCHHUB_WEB_PROCESSES,
            "threads": settings.BENCHHUB_WEB_THREADS,
            "preload_app": True,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
            # Only BENCHHUB_BEHIND_TLS_PROXY makes a forwarded header count.
            "secure_scheme_headers": {},
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        return WSGIHandler()
