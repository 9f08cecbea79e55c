"""An installation under `benchhub serve`, whose every process and server a test can break."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from tests.support.installation import Installation
from tests.support.programs import free_port, server_folder
from tests.support.servers import Postgres, redis_server

DISK_MB = 400


class Site:
    def __init__(self, stack, folder, deployment, own_disk):
        self.stack, self.folder = stack, folder
        self.disk = stack.enter_context(server_folder())
        if own_disk:
            stack.enter_context(_small_disk(self.disk))
        (self.disk / "tmp").mkdir()
        variables = {"BENCHHUB_HOME": str(self.disk / "home"), "TMPDIR": str(self.disk / "tmp")}
        self.postgres, self.redis_port = None, free_port()
        self.running = {name: stack.enter_context(ExitStack()) for name in ("postgres", "redis", "serve")}
        if deployment == "postgresql":
            self.postgres = Postgres(free_port())
            self.postgres.initialise(self.disk)
            self.start_postgres()
            variables["BENCHHUB_DATABASE_URL"] = self.postgres.new_database()
            variables["BENCHHUB_REDIS_URL"] = self.start_redis()
        self.installation = Installation(folder, **variables)
        self.start_serving()
        self.api = stack.enter_context(self.installation.api())

    def start_postgres(self):
        serving = self.postgres.serving(self.disk, self.folder / "postgres.log")
        self.postmaster = self.running["postgres"].enter_context(serving)

    def start_redis(self):
        return self.running["redis"].enter_context(redis_server(self.redis_port))

    def start_serving(self):
        self.serve = psutil.Process(self.running["serve"].enter_context(self.installation.serving()).pid)

    def processes(self, *words):
        """The children of `serve` whose command has those words, each with all that it forked."""
        found = []
        for child in self.serve.children():
            with suppress(psutil.Error):
                if all(word in " ".join(child.cmdline()) for word in words):
                    found += [child, *child.children(recursive=True)]
        return found

    @contextmanager
    def disk_filled(self):
        """Kept full, as by a neighbour that takes whatever is freed."""
        ballast = self.disk / "ballast"

        def top_up():
            with suppress(OSError), ballast.open("ab", buffering=0) as file:
                while file.write(bytes(max(1, min(shutil.disk_usage(self.disk).free, 2**24)))):
                    pass

        top_up()
        try:
            yield top_up
        finally:
            ballast.unlink()


def kill(processes):
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def _small_disk(folder):
    owner = folder.stat()
    options = f"size={DISK_MB}m,uid={owner.st_uid},gid={owner.st_gid},mode=0700"
    if (
        os.geteuid() != 0
        or subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode
    ):
        pytest.skip("A disk that can be filled is a tmpfs, which only root can mount")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
