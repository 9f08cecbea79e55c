import socket

import psutil
import pytest

from apps.collectors.address_check import check_address
from apps.collectors.model import PollFailed
from apps.collectors.node_exporter import VMSTAT_FIELDS, parse_exposition
from tests.collectors.polling import (
    answering,
    assert_describes_this_machine,
    assert_has_this_machines_disks,
    connected,
    failure_of,
    growth_during,
    meminfo_bytes,
    paused,
    poll_later,
    rates_in,
)
from tests.support.certificates import authority
from tests.support.monitored_hosts import node_exporter_server


@pytest.fixture(scope="module")
def exporter():
    with node_exporter_server("--collector.uname", f"--collector.vmstat.fields={VMSTAT_FIELDS}") as server:
        yield server


def test_it_gives_what_proc_gives_under_the_same_names(exporter, probe):
    before = psutil.cpu_stats().ctx_switches
    metrics, local = (growth_during(probe(url), lambda: None) for url in (exporter.url(), "proc://"))
    assert_describes_this_machine(metrics)
    assert_has_this_machines_disks(metrics)
    assert_has_this_machines_disks(local)
    assert metrics["mem.VmallocTotal"] == meminfo_bytes("VmallocTotal")
    assert metrics["mem.dirty_threshold"] == pytest.approx(local["mem.dirty_threshold"], rel=0.5)
    assert 0 < metrics["cpu.context_switches_per_s"] <= psutil.cpu_stats().ctx_switches - before
    # Debian's build leaves out the loopback, and a latency needs a request in that very span.
    assert {name for name in metrics if ":" not in name and not name.startswith("mem.")} == {
        name for name in local if ":" not in name and not name.startswith(("mem.", "mysql.", "pg."))
    }


def test_tls_is_verified_and_a_stock_exporter_is_told_its_flag(probe):
    trusted = authority().certificate
    with node_exporter_server(tls=True) as server:  # also with one of the wanted collectors off
        sample = probe(server.url("localhost"), tls_ca=trusted).poll()
        assert failure_of(probe(server.url(), tls_ca=trusted)).kind == "tls"
        assert failure_of(probe(server.url("localhost"))).kind == "tls"
    assert "mem.Dirty" in sample.metrics
    assert "mem.dirty_threshold" not in sample.metrics
    assert VMSTAT_FIELDS in sample.warnings[0]


def test_the_exporters_restart_is_no_gap_since_the_counters_are_the_kernels(exporter, probe):
    polled = probe(exporter.url())
    polled.poll()
    exporter.restart()
    assert rates_in(poll_later(polled))


def test_a_paused_exporter_times_out(exporter, probe):
    polled = connected(probe(exporter.url(), timeout_s="1"))
    with paused(exporter):
        assert failure_of(polled).kind == "timeout"


def test_the_page_size_is_worked_out_where_it_may_vary():
    text = 'node_uname_info{machine="aarch64"} 1\n'
    text += "node_memory_MemFree_bytes 6.6e6\nnode_vmstat_nr_free_pages 100\n"
    text += "node_vmstat_nr_dirty_threshold 10\nnode_vmstat_nr_dirty_background_threshold 5\n"
    assert parse_exposition(text).gauges["mem.dirty_threshold"] == 655360


@pytest.mark.parametrize(
    ("head", "body", "kind", "said"),
    [
        ("401 No", b"", "password", "rejected the user or password"),
        ("403 No", b"", "privilege", "forbids"),
        ("404 No", b"", "reply", "HTTP 404"),
        ("200 OK", b"<html>private</html>", "reply", "not with node_exporter's metrics"),
        ("200 OK", b"node_load1 private", "reply", "cannot be read"),
        pytest.param("200 OK", b"#" * (9 << 20), "reply", "more than 8 MB", id="huge"),
    ],
)
def test_an_unusable_reply_is_explained_and_not_quoted(probe, head, body, kind, said):
    with answering(head, body) as port:
        failure = failure_of(probe(f"node-exporter+http://me:hunter2@127.0.0.1:{port}"), "hunter2", "private")
    assert failure.kind == kind
    assert said in str(failure)


def test_a_redirect_is_not_followed(probe):
    requests = []
    with answering("302 Found\r\nLocation: /elsewhere", requests=requests) as port:
        assert "redirects" in str(failure_of(probe(f"node-exporter+http://127.0.0.1:{port}")))
    assert len(requests) == 1


@pytest.mark.parametrize(
    "address",
    [
        "169.254.7.7",
        "fe80::7%eth0",
        "::ffff:169.254.7.7",
        "64:ff9b::a9fe:707",
        "2002:a9fe:707::",
        "0.0.0.0",
        "224.0.0.7",
    ],
)
def test_the_address_check_refuses_link_local_in_any_spelling(address):
    with pytest.raises(PollFailed, match="does not call"):
        check_address(address)


@pytest.mark.parametrize("address", ["127.0.0.1", "10.1.2.3", "::1", "2001:db8::1"])
def test_the_address_check_lets_ordinary_addresses_through(address):
    assert check_address(address) is None


def test_the_address_that_was_checked_is_the_one_called(probe, monkeypatch):
    def resolve(host, *arguments, **options):
        looked_up.append(host)
        return real_resolve("127.0.0.1", *arguments, **options)

    def refuse(address):
        raise PollFailed("forbidden", address)

    looked_up, requests, real_resolve = [], [], socket.getaddrinfo
    with answering("200 OK", b"node_load1 2\n", requests) as port:
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        polled = probe(f"node-exporter+http://db1.invalid:{port}")
        assert polled.poll().metrics == {"load.1m": 2}
        assert looked_up.count("db1.invalid") == 1
        monkeypatch.setattr("apps.collectors.web_page.check_address", refuse)
        assert str(failure_of(polled)) == "127.0.0.1"
    assert [f"Host: db1.invalid:{port}" in request for request in requests] == [True]
