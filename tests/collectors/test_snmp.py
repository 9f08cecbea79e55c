import socket

import psutil
import pytest

from apps.collectors.model import PollFailed
from apps.collectors.snmp import session
from tests.collectors.polling import assert_describes_this_machine, failure_of, poll_later, rates_in
from tests.support.monitored_hosts import Snmpd, snmpd_server
from tests.support.programs import eventually, free_port

# In the branch that net-snmp keeps for experiments.
GAUGE, TEXT, COUNTER = (f"1.3.6.1.4.1.8072.9999.{arc}.0" for arc in (1, 2, 3))
COUNTER_SCRIPT = """
while read request; do
    if [ "$request" = PING ]; then echo PONG; else read oid; echo $oid; echo counter; cat counter; fi
done"""


@pytest.fixture(scope="module")
def snmpd():
    with snmpd_server(
        f"override .{GAUGE} integer -42",
        f'override .{TEXT} octet_str "36.6"',
        f"pass_persist .{COUNTER} /bin/sh counter.sh",
        f"createUser strong SHA-256 {Snmpd.v3_options['auth_passphrase']}",
        "rouser strong auth",
    ) as server:
        server.write_private("counter.sh", COUNTER_SCRIPT)
        yield server


def set_counter(snmpd, value):
    snmpd.write_private("counter", f"{value}\n")
    eventually(lambda: snmpd.get(COUNTER) == str(value))


@pytest.mark.parametrize("version", ["v2c", "v3", "v3 without privacy"])
def test_it_reads_this_machine(snmpd, probe, version):
    url, options = {
        "v2c": (snmpd.url(), {}),
        "v3": (snmpd.v3_url(), snmpd.v3_options),
        "v3 without privacy": (
            snmpd.v3_url(f"strong:{snmpd.v3_options['auth_passphrase']}"),
            {"auth_protocol": "sha256"},
        ),
    }[version]
    sample = probe(url, **options).poll()
    assert_describes_this_machine(sample.metrics)
    assert sample.metrics["mem.MemTotal"] == int(snmpd.get("1.3.6.1.4.1.2021.4.5.0")) * 1024
    assert sample.warnings == ()


def test_own_oids_may_be_integers_text_or_floats(snmpd, probe):
    oids = f"offset={GAUGE}, heat=.{TEXT}\nload=1.3.6.1.4.1.2021.10.1.6.1, gone=1.3.6.1.4.1.8072.9999.9.0"
    polled = probe(snmpd.url(), oids=oids)
    sample = polled.poll()
    assert (sample.metrics["snmp.offset"], sample.metrics["snmp.heat"]) == (-42, 36.6)
    assert sample.warnings == ("The agent gives no number for gone (1.3.6.1.4.1.8072.9999.9.0).",)
    assert eventually(lambda: abs((now := polled.poll().metrics)["snmp.load"] - now["load.1m"]) < 0.01)


@pytest.mark.slow
def test_a_restart_is_a_gap_and_a_wrap_is_not(snmpd, probe):
    def next_poll():
        metrics = poll_later(polled).metrics
        shares.update({name: value for name, value in metrics.items() if name.startswith("cpu.")})
        return metrics

    polled, shares = probe(snmpd.v3_url(), oids=f"events={COUNTER}:counter32", **snmpd.v3_options), {}
    set_counter(snmpd, 2**32 - 5000)
    polled.poll()
    sent_before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    snmpd.restart()
    set_counter(snmpd, 2**32 - 400)
    assert rates_in(poll_later(polled)) == []
    start_s = polled.memory()["counted_at_s"]
    set_counter(snmpd, 600)
    metrics = eventually(lambda: "snmp.events_per_s" in (found := next_poll()) and found)
    span_s = polled.memory()["counted_at_s"] - start_s
    assert metrics["snmp.events_per_s"] * span_s == pytest.approx(1000)
    sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent_before
    assert 0 < metrics["net.sent_bytes_per_s:lo"] * span_s <= sent
    eventually(lambda: "cpu.idle_pct" in shares or not next_poll(), "the agent's CPU timer")
    assert sum(shares[f"cpu.{mode}_pct"] for mode in ("busy", "idle", "iowait", "steal")) == pytest.approx(
        100
    )
    assert shares["cpu.context_switches_per_s"] > 0


def test_the_stock_view_is_mended_by_the_lines_given(snmpd, probe):
    polled = probe(snmpd.url(snmpd.narrow_community))
    failure = failure_of(polled, snmpd.narrow_community)
    assert failure.kind == "privilege"
    snmpd.lines += failure.remedy.removeprefix("In snmpd.conf: ").split(", and: ")
    snmpd.restart()
    assert polled.poll().warnings == ()


def test_a_wrong_community_is_a_timeout_that_says_so(snmpd, probe):
    failure = failure_of(probe(snmpd.url("hunter2"), timeout_s="1"), "hunter2")
    assert failure.kind == "timeout"
    assert "wrong community" in failure.remedy


@pytest.mark.parametrize(
    ("user", "wrong"),
    [("nobody", {}), ("benchhub", {"auth_passphrase": "hunter22"}), ("benchhub", {"priv_passphrase": ""})],
)
def test_wrong_v3_credentials_are_named(snmpd, probe, user, wrong):
    options = snmpd.v3_options | wrong
    failure = failure_of(probe(snmpd.v3_url(user), **options), *filter(None, options.values()))
    assert failure.kind == "password"
    assert f"rouser {user}" in failure.remedy


def test_a_wrong_privacy_passphrase_is_told_from_silence(snmpd, probe):
    polled = probe(snmpd.v3_url(), timeout_s="1.5", **snmpd.v3_options | {"priv_passphrase": "hunter22"})
    assert eventually(lambda: "privacy passphrase" in str(failure_of(polled, "hunter22")))


def test_a_closed_port_is_a_refusal(probe):
    with pytest.raises(PollFailed, match="nothing is listening"):
        probe(f"snmp://public@127.0.0.1:{free_port(socket.SOCK_DGRAM)}").poll()


def test_a_table_or_an_oid_that_cannot_be_read_costs_only_its_own_metrics(snmpd, probe, monkeypatch):
    def get(self, oids):
        if TEXT in oids:
            raise PollFailed("reply", "It does not answer as an SNMP agent does.")
        return real(self, oids)

    real = session.SnmpRequests.get
    monkeypatch.setattr(session.SnmpRequests, "get", get)
    monkeypatch.setattr(session, "MAX_ROWS", 0)
    sample = probe(snmpd.url(), oids=f"good={GAUGE},bad={TEXT}").poll()
    assert (sample.metrics["snmp.good"], "load.1m" in sample.metrics) == (-42, True)
    assert [word in " ".join(sample.warnings) for word in ("for bad", "Disks are left out")] == [True, True]
