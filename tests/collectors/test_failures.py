"""Ports on which the expected server is not."""

import socket
import time

import pytest

from tests.collectors.polling import failure_of, listener
from tests.support.monitored_hosts import ssh_key_pair

URLS = [
    "mysql://me:hunter2@",
    "postgresql://me:hunter2@",
    "ssh://me@",
    "node-exporter+http://me:hunter2@",
    "prometheus+http://me:hunter2@",
]
KEY = ssh_key_pair()[0]


@pytest.fixture(params=URLS, ids=lambda url: url.partition(":")[0])
def failure_at(request, probe):
    def poll(port, host="127.0.0.1", **options):
        key = {"private_key": KEY} if request.param.startswith("ssh") else {}
        return failure_of(probe(f"{request.param}{host}:{port}", **key, **options), "hunter2")

    return poll


def test_a_closed_port_is_a_refusal(failure_at):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert failure_at(unheard.getsockname()[1]).kind == "refused"


def test_silence_is_a_timeout(failure_at):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert failure_at(silent.getsockname()[1], timeout_s="1").kind == "timeout"


def test_another_protocol_is_a_failure_like_any_other(failure_at):
    def chatter(connection):
        connection.sendall(b"220 mail ready\r\n\r\n" * 200)
        connection.recv(4096)

    with listener(chatter) as port:
        assert failure_at(port).kind in ("reply", "disconnected")


def test_an_unknown_name_is_named(failure_at, monkeypatch):
    def unknown(*arguments, **options):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert str(failure_at(1, "db1.invalid")) == "The name db1.invalid cannot be resolved."


def test_a_reply_that_trickles_for_ever_is_a_timeout(probe):
    def trickle(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\nnode_load1 1\n")
        while True:
            connection.sendall(b"\n")
            time.sleep(0.05)

    with listener(trickle) as port:
        assert failure_of(probe(f"node-exporter+http://127.0.0.1:{port}", timeout_s="1")).kind == "timeout"
