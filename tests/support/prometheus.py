"""A real Prometheus on a loopback port, which scrapes nothing and holds the samples that it is given."""

import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.monitored import Monitored
from tests.support.programs import free_port, program, server_folder, unprivileged


class Prometheus(Monitored):
    @property
    def url(self):
        return f"prometheus+http://127.0.0.1:{self.port}/prefix"

    def fill(self, series):
        """`series` maps a name with its labels to pairs of a time and a value."""
        lines = [f"{name} {value} {t_s:.3f}\n" for name, samples in series.items() for t_s, value in samples]
        self.write_private("samples", "".join([*lines, "# EOF\n"]))
        command = [program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "samples", "data"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **unprivileged())

    def command(self):
        return [
            program("prometheus"),
            f"--config.file={self.write_private('config.yml', '{}')}",
            "--storage.tsdb.path=data",
            f"--web.listen-address=127.0.0.1:{self.port}",
            "--web.route-prefix=/prefix",
        ]

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(
                f"http://127.0.0.1:{self.port}/prefix/-/ready", trust_env=False, verify=False
            ).is_success
        return False


@contextmanager
def prometheus_server(series):
    with server_folder() as folder:
        server = Prometheus(folder, free_port())
        server.fill(series)
        with server.started():
            yield server
