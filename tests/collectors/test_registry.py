import socket

import pytest

from apps.collectors import titles
from apps.collectors.catalogue import Metric, describe_metric
from apps.collectors.model import BadSource
from apps.collectors.registry import KINDS, describe
from apps.collectors.variables import shown_value
from tests.support.certificates import identity
from tests.support.monitored_hosts import ssh_key_pair
from tests.support.programs import ROOT

KEY = {"private_key": ssh_key_pair()[0]}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("Describing a source used the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.scheme)
def test_every_example_is_a_valid_source(kind):
    assert describe(kind.example_url, KEY if kind.scheme == "ssh" else {}).kind == kind.scheme


@pytest.mark.parametrize(
    ("url", "shown", "instance"),
    [
        ("mysql://me:hunter2@DB1", "mysql://me@db1:3306", "3306"),
        ("mariadb://me:hun@ter2@[::1]:3307/", "mysql://me@[::1]:3307", "3307"),
        (
            "mysql://me:hunter2@localhost?socket=/run/a.sock",
            "mysql://me@localhost?socket=/run/a.sock",
            "/run/a.sock",
        ),
        ("postgres://me:hunter2@db1/shop?tls=require", "postgresql://me@db1:5432/shop", "5432"),
        ("snmp://hunter2@db1", "snmp://db1:161", ""),
        ("snmp3://me:hunter22@db1?priv_passphrase=hunter23", "snmp3://me@db1:161", ""),
        ("node-exporter+http://me:hunter2@db1/node", "node-exporter+http://me@db1:9100/node", ""),
        (" proc:// ", "proc://", ""),
    ],
)
def test_a_description_has_the_place_and_no_secret(url, shown, instance):
    info = describe(url, {})
    assert (info.display_url, info.instance, info.is_database) == (shown, instance, bool(instance))
    assert info.is_local == ("proc" in url or "socket" in url)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("me:hunter2@db1", "begins with one of"),
        ("mysql://me:hunter2", "host or port"),
        ("mysql://me:hunter2/x@db1", "%2F"),
        ("mysql://me:12/hunter2@db1", "%2F"),
        ("mysql://me:12#hunter2@db1", "%23"),
        ("mysql://me:12?hunter2@db1", "takes only the options"),
        ("mysql://me:[hunter2]@db1", "%5B"),
        ("mysql://me:hunter2%00@db1", "NUL"),
        ("mysql://db1", "needs a user"),
        ("mysql://me:hunter2@", "needs a host"),
        ("mysql://me@db1?socket=/run/a.sock", "host is localhost"),
        ("mysql://me@db1?tls=hunter2", "is one of"),
        ("mysql://me@db1?tls=verify-ca", "needs the authority"),
        ("mysql://me@db1?timeout_s=nan", "from 1 to 60"),
        ("mysql://me@db1?read_default_file=my.cnf", "takes only the options"),
        ("postgresql://me@db1?passfile=passwords", "takes only the options"),
        ("postgresql://me@db1,db2", "needs a host"),
        ("postgresql://me@localhost?socket=/run/postgresql", "whole path"),
        ("proc://db1", "use ssh://"),
        ("ssh://me:hunter2@db1", "logs in with a key"),
        ("snmp://db1", "not of the form"),
        ("snmp://hunter2@db1?oids=load", "oids is a list"),
        ("snmp://hunter2@db1?oids=a=1.3.6,a=1.3.7", "a different name"),
        ("snmp3://me:hunter2@db1", "at least 8"),
        ("snmp3://me@db1?priv_passphrase=hunter22", "needs an auth_passphrase"),
    ],
)
def test_a_bad_source_is_explained_without_repeating_it(url, complaint):
    with pytest.raises(BadSource, match=complaint) as raised:
        describe(url, {})
    assert "hunter2" not in str(raised.value)
    assert raised.value.__suppress_context__ or not raised.value.__context__


def test_options_are_never_read_as_paths(tmp_path):
    contents = {"ca": identity("me").certificate, "key": identity("me").key, "ssh": KEY["private_key"]}
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    for url, options in (
        ("mysql://me@db1", {"tls_ca": "ca"}),
        ("postgresql://me@db1", {"tls_cert": "ca", "tls_key": "key"}),
        ("node-exporter+https://db1", {"tls_ca": "ca"}),
        ("ssh://me@db1", {"private_key": "ssh"}),
    ):
        assert describe(url, {option: contents[name] for option, name in options.items()})
        with pytest.raises(BadSource, match="text"):
            describe(url, {option: str(tmp_path / name) for option, name in options.items()})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mem.Dirty", Metric("Dirty pages", "bytes", False)),
        ("mem.HugePages_Free", Metric("HugePages_Free", "", False)),
        ("disk.busy_pct:sda", Metric("Disk busy: sda", "%", False)),
        ("mysql.table.data_bytes:a:b.c_pct", Metric("Table data: a:b.c_pct", "bytes", True)),
        ("mysql.storage.total_size_gb", Metric("All engines: total size", "GiB", True)),
        ("mysql.storage.mrg_myisam_data_size_gb", Metric("Mrg_myisam: data size", "GiB", True)),
        ("mysql.storage.innodb_perc_total_data", Metric("InnoDB: share of all data", "%", False)),
        ("mysql.redo.written_bytes_per_s", Metric("Redo written", "bytes/s", True)),
        ("mysql.binlog.file_number", Metric("Binlog file number", "", False)),
        ("pg.uptime_s", Metric("Server uptime", "s", False)),
        ("snmp.fans_per_s", Metric("snmp.fans_per_s", "1/s", False)),
    ],
)
def test_any_name_has_a_title_and_a_unit(name, expected):
    assert describe_metric(name) == expected


def test_the_manual_has_every_metric_and_option():
    metrics, sources = ((ROOT / "docs" / page).read_text() for page in ("metrics.md", "sources.md"))
    named = titles.HOST | titles.MYSQL | titles.POSTGRESQL
    assert [
        name
        for name in named
        if f"| `{name}` | {named[name]} | {describe_metric(name).unit} |" not in metrics
    ] == []
    assert [
        option.name for kind in KINDS for option in kind.options if f"`{option.name}`" not in sources
    ] == []


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("wsrep_sst_auth", "sst:hunter2", "***"),
        ("authentication_ldap_simple_bind_root_pwd", "hunter2", "***"),
        ("wsrep_provider_options", "a = 1; socket.ssl_password = hunter2", "***"),
        ("archive_command", "upload --key hunter2 %p", "***"),
        ("some_url", "https://me:hunter2@store/", "***"),
        ("report_password", "", ""),
        ("disconnect_on_expired_password", "ON", "ON"),
        ("password_encryption", "scram-sha-256", "scram-sha-256"),
    ],
)
def test_settings_that_may_hold_a_password_are_hidden(name, value, shown):
    assert shown_value(name, value) == shown
