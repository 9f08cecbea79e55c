"""Real receivers on loopback, for notifications."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.programs import PATIENCE_S, free_port


class Webhook(ThreadingHTTPServer):
    status = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.received = []
        self.address = f"127.0.0.1:{self.server_port}"

    def titles(self):
        return [message["title"] for message in self.received]


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.received.append(body)
        self.send_response(self.server.status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def mail_server():
    """Yields its port, and the list of what arrives."""
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    port = free_port()
    server = Controller(Handler(), "127.0.0.1", port, server_hostname="localhost", ready_timeout=PATIENCE_S)
    server.start()
    try:
        yield port, received
    finally:
        server.stop()
