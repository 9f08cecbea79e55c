"""Reads this machine's /proc at a steady pace, for a host that the server cannot reach."""

import hashlib
import math
import os
import time
from pathlib import Path

from apps.client.agent_sender import SampleSender
from apps.client.agent_spool import locked_spool
from apps.client.api import Api
from apps.collectors.registry import open_probe


def default_spool_folder(api: Api, host: str) -> Path:
    """Returns a folder for this server and host, so that waiting samples never go to another."""
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    return state / "benchhub/agent" / hashlib.sha256(f"{api.address} {host}".encode()).hexdigest()[:16]


def run_agent(api: Api, host: str, interval_s: float, spool_folder: Path, spool_bytes: int) -> None:
    """Reads /proc every interval and sends the samples, until it is interrupted."""
    with (
        locked_spool(spool_folder, spool_bytes) as spool,
        SampleSender(api, host, interval_s, spool) as sender,
    ):
        probe, due_at = open_probe("proc://"), time.monotonic()
        while True:
            sample = probe.poll()
            metrics = {name: round(value, 4) for name, value in sample.metrics.items()}
            sender.submit(sender.interval_s, {"t": round(sample.taken_at, 3), "metrics": metrics})
            # A second at a time, since the server's reply may ask for the next sample sooner.
            while (left_s := due_at + (step_s := sender.interval_s) - time.monotonic()) > 0:
                time.sleep(min(left_s, 1))
            if missed := math.floor(-left_s / step_s):
                probe = open_probe("proc://")  # no rate spans a missed poll
            due_at += (missed + 1) * step_s
