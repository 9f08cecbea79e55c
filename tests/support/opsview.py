"""A stand-in Opsview, over HTTP on loopback, with the faults that tests give it."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.opsview_model import PASSWORD, USERNAME, OpsviewModel, Quirks, Rejection
from tests.support.programs import PATIENCE_S

OTHER_TEAM = "storage-team"


@dataclass
class Fault:
    """Hits one call on downtime. It answers `reply`, or else hangs and then drops the connection."""

    method: str
    takes_effect: bool = False
    reply: tuple | None = None
    hang: bool = False
    reached: threading.Event = field(default_factory=threading.Event)


class Opsview:
    def __init__(self, hosts, quirks, clock):
        self.model = OpsviewModel(hosts, quirks, clock)
        self.lock = threading.Lock()
        self.calls = []
        self.faults = []
        self.is_down = False
        self.closing = threading.Event()
        self.url = None

    @property
    def account(self):
        """The body that registers it with BenchHub."""
        return {"name": "opsview", "url": self.url, "username": USERNAME, "password": PASSWORD}

    def fail_next(self, method, **how):
        self.faults.append(fault := Fault(method, **how))
        return fault

    def count(self, method, path="/rest/downtime"):
        return self.calls.count((method, path))

    def windows(self, author, host=None):
        with self.lock:
            self.model.catch_up()
            rows = [row for row in self.model.rows if row.end > self.model.clock() and row.author == author]
        return [row for row in rows if not row.service and host in (None, row.host)]

    def ours(self, host=None):
        return self.windows(USERNAME, host)

    def holds_nothing_of_ours(self, host=None):
        """Not on a service either, and nothing on its way."""
        with self.lock:
            self.model.catch_up()
            rows = [*self.model.rows, *(row for _, added, _ in self.model.queue for row in added)]
            ours = [row for row in rows if row.author == USERNAME and host in (None, row.host)]
            return all(row.end <= self.model.clock() for row in ours)

    def add_theirs(self, host, comment="Replacing a disk", start_s=-60, end_s=7200, service=None):
        with self.lock:
            now = int(self.model.clock())
            rows = self.model.new_rows(host, now + start_s, now + end_s, comment, OTHER_TEAM)
            rows = [row for row in rows if service in (None, row.service)]
            self.model.rows += rows
        return rows

    def still_holds(self, rows):
        with self.lock:
            self.model.catch_up()
            doomed = [row for _, _, removed in self.model.queue for row in removed]
            return all(row in self.model.rows and row not in doomed for row in rows)

    def wipe(self, host):
        """As someone would in Opsview's own pages."""
        with self.lock:
            self.model.rows = [row for row in self.model.rows if row.host != host]

    def respond(self, method, address, headers, body):
        """A status and a body, or None to drop the connection."""
        with self.lock:
            self.calls.append((method, address.path))
            if self.is_down:
                return 503, "<html>Service unavailable</html>"
            hits = [fault for fault in self.faults if (fault.method, "/rest/downtime") == self.calls[-1]]
            if not hits or hits[0].takes_effect:
                try:
                    reply = (
                        200,
                        self.model.answer(method, address.path, parse_qs(address.query), headers, body),
                    )
                except Rejection as rejection:
                    return rejection.args
            if not hits:
                return reply
            self.faults.remove(fault := hits[0])
        fault.reached.set()
        if fault.hang:
            self.closing.wait(PATIENCE_S)
        return fault.reply


class Handler(BaseHTTPRequestHandler):
    def handle_call(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        if reply := self.server.opsview.respond(self.command, urlsplit(self.path), self.headers, body):
            status, content = reply
            if not isinstance(content, str):
                content = (
                    json.dumps(content) if self.headers["Accept"] == "application/json" else "$VAR1 = {};"
                )
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content.encode())))
                self.end_headers()
                self.wfile.write(content.encode())

    do_GET = do_POST = do_DELETE = handle_call

    def log_message(self, *arguments):
        pass


@contextmanager
def opsview_server(hosts, quirks=None, clock=time.time, port=0):
    opsview = Opsview(hosts, quirks or Quirks(), clock)
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.opsview, opsview.url = opsview, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield opsview
        finally:
            opsview.closing.set()
            server.shutdown()
