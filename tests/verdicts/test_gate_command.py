"""The command's patience, against a server that answers from a script. tests/system has the real one."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from apps.client import gate as client
from benchhub.cli import main
from tests.support.programs import free_port

PASSED = {
    "outcome": "passed",
    "exit_code": 0,
    "experiment": "e",
    "sentence": "Fine.",
    "checks": [],
    "pending_uploads": [],
}
PENDING = PASSED | {
    "outcome": "unjudged",
    "exit_code": 2,
    "pending_uploads": [4, 7],
    "checks": [{"name": "runs", "outcome": "unjudged", "detail": "Not yet imported.", "of_cell": False}],
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_S", 0.001)


@contextmanager
def answering(*replies):
    """None drops the connection."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if reply := replies[len(asked) - 1]:
                self.send_response(reply[0])
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port, asked
        finally:
            server.shutdown()


def gate(port, *options):
    arguments = ["gate", "--experiment", "e", "--baseline", "a", "--contender", "b", *map(str, options)]
    return CliRunner().invoke(
        main, arguments, env={"BENCHHUB_URL": f"http://127.0.0.1:{port}", "BENCHHUB_TOKEN": "t"}
    )


def test_it_waits_out_an_absence_and_the_imports_that_were_pending():
    with answering(None, (502, "Bad Gateway"), (200, PENDING), None, (200, PASSED)) as (port, asked):
        done = gate(port, "--json", "--max-stall", 0)
    assert (done.exit_code, json.loads(done.stdout)) == (0, PASSED)
    assert "uploads_up_to=7" in asked[-1]
    assert "max_stall_s=0" in asked[-1]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((401, {"detail": "The token is unknown."}), "token"),
        ((200, {"ok": 1}), "BENCHHUB_URL"),
        ((200, PENDING), "imported"),
    ],
)
def test_it_gives_up_with_the_cause(reply, words):
    with answering(reply) as (port, _):
        done = gate(port, "--timeout", 0, "--warn-only")
    assert done.exit_code == 2
    assert words in done.stderr


def test_without_a_server_the_reports_say_so(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier step\n")
    done = gate(free_port(), "--retry", 0.01, "--junit", tmp_path / "new/gate.xml", "--markdown", summary)
    assert done.exit_code == 2
    assert "Cannot reach" in ElementTree.parse(tmp_path / "new/gate.xml").find(".//error").text
    assert summary.read_text().startswith("An earlier step\n### Benchmark gate")
