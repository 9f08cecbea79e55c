"""A running BenchHub whose outbound workers a test may kill, connected to stand-in Opsviews."""

import itertools
import os
import signal
from contextlib import ExitStack, contextmanager

from tests.support.opsview import opsview_server
from tests.support.programs import eventually

numbers = itertools.count()


class OpsviewSite:
    def __init__(self, installation, stack, copies):
        self.installation, self.stack, self.copies = installation, stack, copies
        self.token = installation.token("operator")
        self.start_workers()
        self.others = [stack.enter_context(installation.process("beat")) for _ in range(copies)]
        self.others.append(stack.enter_context(installation.serving(command="web")))
        self.api = stack.enter_context(installation.api(self.token))

    def start_workers(self):
        command = ("worker", "--queue", "outbound", "--processes", 4 // self.copies)
        self.workers = [
            self.stack.enter_context(self.installation.process(*command)) for _ in range(self.copies)
        ]

    def kill_workers(self):
        for worker in self.workers:
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()

    def connect(self, quirks=None, **fields):
        opsview = self.stack.enter_context(opsview_server([], quirks))
        opsview.tag = f"opsview-{next(numbers)}"
        self.api.post(
            "opsview-servers/", json=opsview.account | {"name": opsview.tag, **fields}
        ).raise_for_status()
        return opsview

    def new_host(self, opsview, prefix="db"):
        name = f"{prefix}{next(numbers)}"
        opsview.model.hosts.append(name)
        self.api.post("hosts/", json={"name": name, "tags": [opsview.tag]}).raise_for_status()
        return name

    def create(self, *hosts, **fields):
        body = {"hosts": hosts, "comment": "Soak test", **fields}
        return self.api.post("downtimes/", json=body).raise_for_status().json()

    def cancel(self, window):
        self.api.delete(f"downtimes/{window['id']}/").raise_for_status()

    def windows_on(self, host):
        return self.api.get("downtimes/", params={"host": host, "origin": "benchhub"}).json()["results"]

    def await_one(self, opsview, host):
        """Until the host's one window is active here, and there once, with no change on its way."""

        def has_one():
            (window,) = self.windows_on(host)
            is_confirmed = window["state"] == "active" and window["confirmed_until"] == window["end"]
            return is_confirmed and len(opsview.ours(host)) == 1 and not opsview.model.queue

        eventually(has_one, f"one window on {host}")

    def await_none(self, opsview, host):
        def has_none():
            states = {window["state"] for window in self.windows_on(host)}
            return states == {"cancelled"} and opsview.holds_nothing_of_ours(host)

        eventually(has_none, f"no window on {host}")


@contextmanager
def opsview_site(installation, copies=1):
    """With that many beats and workers."""
    with ExitStack() as stack:
        site = OpsviewSite(installation, stack, copies)
        yield site
        for process in site.workers + site.others:
            os.killpg(process.pid, signal.SIGKILL)  # quicker than one orderly stop after another
