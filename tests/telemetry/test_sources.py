import logging
import re
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.collectors.probe import Probe
from apps.telemetry import tasks
from apps.telemetry.addresses import Address
from apps.telemetry.api import waiting
from apps.telemetry.models import Source, Trial
from apps.telemetry.polling import trials
from apps.telemetry.polling.leases import claim_slow_part
from tests.support.api import Api
from tests.telemetry.samples import values

PROMETHEUS = "prometheus+http://127.0.0.1"
SNMP3 = {
    "url": "snmp3://monitor@127.0.0.1",
    "options": {"auth_passphrase": "planted-phrase", "timeout_s": "2"},
}


def add(api, url, **fields):
    reply = api.post("sources/", {"host": "db1", "url": url, **fields})
    assert reply.status_code == 201, reply.content
    return reply.json()


def stored_address(source):
    return Address.unsealed(Source.objects.get(pk=source["id"]).sealed)


def test_an_unreachable_source_is_added_and_shown_without_its_password(api, host, closed_url):
    source = add(api, closed_url, interval_s=1)
    assert source["url"] == closed_url.replace(":planted-password", "")
    assert source["instance"] == closed_url.rpartition(":")[2]
    assert source["health"]["state"] == "waiting"
    assert api.get("sources/").json()["results"] == [source]


def test_an_interval_is_raised_to_what_the_kind_allows(api, host):
    assert add(api, "snmp://public@127.0.0.1", interval_s=1)["interval_s"] == 10


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"host": "db2"}, "host"),
        ({"host": "a\0"}, "host"),
        ({"url": "redis://:planted-password@127.0.0.1"}, "url"),
        ({"url": "mysql://a:planted-password@127.0.0.1:port"}, "url"),
        ({"options": {"colour": "planted-password"}}, "options"),
        ({"interval_s": 0.5}, "interval_s"),
        ({"interval_s": "nan"}, "interval_s"),
        ({"worker": "a"}, "worker"),
        ({"secret": "planted-password"}, "secret"),
        ({"url": "proc://", "password": "planted-password"}, "password"),
        ({"url": "mysql://127.0.0.1", "password": "planted-password"}, "password"),
        ({"url": "127.0.0.1", "password": "planted-password"}, "url"),
    ],
)
def test_bad_input_names_its_field_and_repeats_no_secret(api, host, closed_url, fields, field):
    reply = api.post("sources/", {"host": "db1", "url": closed_url, **fields})
    assert (reply.status_code, reply.json()["fields"]) == (400, [field])
    assert b"planted" not in reply.content


def test_only_an_operator_adds_tests_polls_or_removes(api, host):
    path = f"sources/{add(api, 'proc://')['id']}/"
    uploader = Api.with_role("uploader")
    replies = [uploader.post(route, {}) for route in ("sources/", "sources/test/", f"{path}poll/")]
    assert [reply.status_code for reply in [*replies, uploader.patch(path, {}), uploader.delete(path)]] == [
        403
    ] * 5
    assert Api.with_role("viewer").get(path).status_code == 200
    assert Api.with_role("operator").delete(path).status_code == 204


def test_sending_back_what_was_shown_keeps_the_secrets(api, host):
    source = add(api, **SNMP3)
    assert source["options"] == {"auth_passphrase": "***", "timeout_s": "2"}
    changes = {"url": source["url"], "options": {**source["options"], "timeout_s": None}, "interval_s": 30}
    assert api.patch(f"sources/{source['id']}/", changes).json()["interval_s"] == 30
    assert stored_address(source).options == {"auth_passphrase": "planted-phrase"}
    assert "planted" not in str(list(AuditEntry.objects.values()))
    assert AuditEntry.objects.filter(action="source.changed").get().details["interval_s"] == 30


def test_a_stored_secret_does_not_follow_a_new_url(api, host):
    source = add(api, **SNMP3)
    changes = {"url": "snmp3://monitor:other-phrase@127.0.0.1:1161", "options": source["options"]}
    assert api.patch(f"sources/{source['id']}/", changes).status_code == 200
    assert stored_address(source).options == {"timeout_s": "2"}


def test_a_source_keeps_its_kind_and_its_host(api, host, closed_url):
    api.post("hosts/", {"name": "db2"})
    path = f"sources/{add(api, closed_url)['id']}/"
    assert api.patch(path, {"url": "proc://"}).json()["fields"] == ["url"]
    assert api.patch(path, {"host": "db2"}).json()["fields"] == ["host"]


def test_a_poll_gives_levels_and_rates_and_stores_them(api, host):
    source = add(api, "proc://")
    report = api.post(f"sources/{source['id']}/poll/", {}).json()
    total = 1024 * int(re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1])
    assert (report["ok"], report["metrics"]["mem.MemTotal"]) == (True, total)
    assert 0 <= report["metrics"]["cpu.user_pct"] <= 100
    assert values(api, "mem.MemTotal") == [total]
    assert api.get(f"sources/{source['id']}/").json()["worker"] == "local"
    assert api.get(f"sources/{source['id']}/variables/").json()["variables"]


def test_a_failed_poll_gives_its_cause_and_marks_the_source(api, host, closed_url):
    path = f"sources/{add(api, closed_url)['id']}/"
    report = api.post(f"{path}poll/", {}).json()
    assert (report["ok"], report["cause"]) == (False, "refused")
    health = api.get(path).json()["health"]
    assert (health["state"], health["detail"]) == ("failing", report["detail"])
    api.post(f"{path}poll/", {})
    assert api.get(path).json()["health"]["failing_since"] == health["failing_since"]


def test_a_poll_leaves_the_sizes_to_one_that_is_reading_them(api, host, monkeypatch):
    monkeypatch.setattr(trials, "SLOW_CLAIM_WAIT_S", 0)
    source = add(api, "proc://")
    assert claim_slow_part(source["id"])
    report = api.post(f"sources/{source['id']}/poll/", {}).json()
    assert any("still reading" in warning for warning in report["warnings"])


def test_a_test_saves_nothing(api, host, closed_url):
    assert api.post("sources/test/", {"url": "proc://"}).json()["ok"]
    assert api.post("sources/test/", {"url": closed_url}).json()["cause"] == "refused"
    assert not Source.objects.exists()
    assert not Trial.objects.exists()


def test_a_poll_that_no_worker_takes_says_so(api, host, monkeypatch):
    monkeypatch.setattr(tasks.run_trial, "apply_async", lambda *_, **__: None)
    monkeypatch.setattr(waiting, "START_WAIT_S", 0)
    report = api.post(f"sources/{add(api, 'proc://', worker='rack-2')['id']}/poll/", {}).json()
    assert (report["ok"], report["cause"]) == (False, "worker")
    assert "rack-2" in report["detail"]


def test_a_crash_in_a_collector_is_logged_without_its_text(api, host, closed_url, monkeypatch, caplog):
    def crash(_):
        raise RuntimeError(closed_url)

    monkeypatch.setattr(Probe, "poll", crash)
    with caplog.at_level(logging.DEBUG):
        reply = api.post("sources/test/", {"url": closed_url})
    assert "RuntimeError" in reply.json()["detail"]
    assert "in crash" in caplog.text
    assert "planted-password" not in caplog.text + reply.content.decode()


@pytest.mark.parametrize(
    ("first", "second", "is_twin"),
    [
        ({"url": "mysql://m:one@127.0.0.1:3306"}, {"url": "MariaDB://m:two@127.0.0.1/?tls=require"}, True),
        ({"url": "mysql://m@127.0.0.1"}, {"url": "mysql://m@127.0.0.1", "instance": "other"}, True),
        ({"url": "mysql://m@127.0.0.1"}, {"url": "mysql://m@127.0.0.1:3307"}, False),
        ({"url": "mysql://m@127.0.0.1"}, {"url": "mysql://m@127.0.0.1", "host": "db2"}, False),
        ({"url": "postgresql://m@127.0.0.1/a"}, {"url": "postgresql://m@127.0.0.1/b"}, False),
        ({"url": "proc://", "worker": "a"}, {"url": "proc://"}, True),
        ({"url": "proc://", "worker": "a"}, {"url": "proc://", "worker": "b"}, False),
        ({"url": f"{PROMETHEUS}?target=a"}, {"url": PROMETHEUS, "options": {"target": "a"}}, True),
        ({"url": f"{PROMETHEUS}?target=a"}, {"url": f"{PROMETHEUS}?target=b"}, False),
    ],
)
def test_the_same_source_twice_is_refused(api, host, first, second, is_twin):
    api.post("hosts/", {"name": "db2"})
    known = add(api, **first)
    reply = api.post("sources/", {"host": "db1", **second})
    assert reply.status_code == (400 if is_twin else 201)
    assert (f"already: source {known['id']}" in reply.text) == is_twin


def test_a_source_cannot_be_changed_into_a_twin(api, host, closed_url):
    add(api, closed_url)
    path = f"sources/{add(api, 'mysql://m@127.0.0.1')['id']}/"
    assert api.patch(path, {"url": closed_url}).json()["fields"] == ["url"]
    assert (
        api.patch(path, {"url": "mysql://m:new@127.0.0.1", "options": {"tls": "require"}}).status_code == 200
    )


def test_a_password_needs_no_escaping_and_its_correction_clears_the_error(api, host, postgres):
    password = " planted/@:?#%41[é] "
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute("DROP ROLE IF EXISTS awkward")
        connection.execute(f"CREATE ROLE awkward LOGIN PASSWORD '{password}' IN ROLE pg_monitor")
    url = f"postgresql://awkward:PASSWORD@127.0.0.1:{postgres.port}/postgres?timeout_s=60"
    path = f"sources/{add(api, url, password='planted-wrong')['id']}/"
    assert api.post(f"{path}poll/", {}).json()["cause"] == "password"
    assert api.patch(path, {"interval_s": 20}).json()["health"]["state"] == "failing"

    Source.objects.update(created_at=timezone.now() - timedelta(days=1))
    corrected = api.patch(path, {"password": password})
    assert (corrected.json()["health"]["state"], corrected.json()["last_error"]) == ("waiting", None)
    assert api.post(f"{path}poll/", {}).json()["ok"]
    assert stored_address(corrected.json()).url.endswith("?timeout_s=60")
    assert "planted" not in corrected.text + str(list(AuditEntry.objects.values()))


def test_the_password_of_snmp_is_its_community(api, host):
    source = add(api, "snmp://127.0.0.1", password="planted@1")
    assert (source["url"], stored_address(source).url) == (
        "snmp://127.0.0.1:161",
        "snmp://planted%401@127.0.0.1",
    )


def test_a_corrected_source_that_no_worker_reads_falls_silent(api, host, closed_url):
    path = f"sources/{add(api, closed_url)['id']}/"
    api.patch(path, {"password": "another"})
    Source.objects.update(corrected_at=timezone.now() - timedelta(minutes=1))
    assert api.get(path).json()["health"]["state"] == "silent"


@pytest.mark.parametrize(("chosen", "expected"), [(None, "3307"), ("orders", "orders")])
def test_an_instance_follows_its_port_unless_it_has_a_name(api, host, chosen, expected):
    source = add(api, "mysql://m@127.0.0.1:3306", instance=chosen)
    moved = api.patch(f"sources/{source['id']}/", {"url": "mysql://m@127.0.0.1:3307"})
    assert moved.json()["instance"] == expected
