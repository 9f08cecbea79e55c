"""What the servers that tests poll have in common."""

import os
import signal
from contextlib import ExitStack, contextmanager

from tests.support.programs import eventually, running, unprivileged


class Monitored:
    """A server in a folder of its own, which a test may stop and start again."""

    stop_signal = signal.SIGTERM
    environment = None

    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.log = folder / "log"
        self.process = None
        self._running = ExitStack()

    def start(self):
        options = {"cwd": self.folder, "env": self.environment, **unprivileged()}
        self.process = self._running.enter_context(
            running(self.command(), self.log, self.stop_signal, **options)
        )
        eventually(lambda: self.process.poll() is not None or self.is_ready(), type(self).__name__)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self._running.close()

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def started(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()

    def write_private(self, name, text):
        """A file that only the server's user can read, as servers demand of keys."""
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o600)
        if owner := unprivileged():
            os.chown(path, owner["user"], owner["group"])
        return path
