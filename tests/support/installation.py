"""BenchHub as its users run it: the installed command, in processes of its own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.programs import PATIENCE_S, eventually, free_port, running

BENCHHUB = str(Path(sys.executable).with_name("benchhub"))


class Installation:
    program = BENCHHUB
    options = {}  # for Popen

    def __init__(self, folder, **variables):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = {
            **inherited,
            "BENCHHUB_HOME": str(folder / "home"),
            "BENCHHUB_URL": self.url,
            **variables,
        }

    def command(self, *arguments, **variables):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.environment | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            **self.options,
        )

    def python(self, script):
        """What it prints."""
        command = [sys.executable, "-c", script]
        return subprocess.run(
            command, env=self.environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def process(self, *arguments):
        """A context in which that command runs, writing to `log`."""
        return running(
            [self.program, *map(str, arguments)],
            self.log,
            env=self.environment,
            cwd=self.folder,
            **self.options,
        )

    @contextmanager
    def serving(self, *options, command="serve"):
        with self.process(command, "--port", self.port, *options) as process:
            eventually(lambda: process.poll() is not None or self.is_healthy(), "the web server")
            assert process.poll() is None, self.log.read_text()
            yield process

    def is_healthy(self):
        """Without loading certificates, which would take the CPU from the server that is starting."""
        try:
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False

    def token(self, role="admin"):
        done = self.command("token", "create", "test", "--role", role)
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def api(self, token=None):
        headers = {"Authorization": f"Bearer {token or self.token()}", "Connection": "close"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=PATIENCE_S)

    def setup_link(self):
        return re.findall(r"https?://\S+/setup/\S+", self.log.read_text())[-1]
