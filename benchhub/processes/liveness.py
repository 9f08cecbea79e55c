"""Heartbeats for container health checks. Workers and beat touch a file; the web server answers HTTP."""

import http.client
import time

from benchhub.environment import home_folder
from benchhub.processes.queues import QUEUES

HEARTBEAT_EVERY_S = 10
SILENT_AFTER_S = 45


def touch_heartbeat(process: str) -> None:
    (home_folder() / f"{process}.alive").touch()


def trouble_with(process: str, port: int, queue: str | None = None) -> str | None:
    if process == "web":
        return _web_trouble(port)
    workers = [f"{name}-worker" for name in QUEUES if queue in (None, name)]
    for name in workers if process == "worker" else [process]:
        heartbeat = home_folder() / f"{name}.alive"
        if not heartbeat.exists() or time.time() - heartbeat.stat().st_mtime > SILENT_AFTER_S:
            return f"No heartbeat from the {name.replace('-', ' ')} process in the last {SILENT_AFTER_S} s."
    return None


def _web_trouble(port: int) -> str | None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/healthz?only=web")
        status = connection.getresponse().status
    except OSError as error:
        return f"The web server does not answer on port {port}: {error}."
    finally:
        connection.close()
    return None if status == 200 else f"The web server answers {status}."
