"""Whatever knew a host by its old name goes on working."""

import time

import pytest

from apps.client.agent_sender import SampleSender
from apps.client.agent_spool import SampleSpool
from apps.hosts.models import Host
from tests.support.api import Api


@pytest.fixture
def renamed(api):
    api.post("hosts/", {"name": "db1"})
    return rename(api, "db1", "primary")


def rename(api, old, new, **fields):
    reply = api.patch(f"hosts/{old}/", {"name": new, **fields})
    assert reply.status_code == 200, reply.content
    return reply.json()


def push(api, host):
    body = {"interval_s": 10, "samples": [{"t": time.time(), "metrics": {"load.1m": 1}}]}
    return api.post(f"hosts/{host}/samples/", body)


def test_it_keeps_its_first_name_in_opsview_until_it_is_given_another(api, renamed):
    assert (renamed["opsview_name"], renamed["former_names"]) == ("db1", ["db1"])
    assert rename(api, "primary", "main", opsview_name=None)["opsview_name"] == "db1"
    back = rename(api, "main", "db1")
    assert (back["opsview_name"], back["former_names"]) == (None, ["primary", "main"])
    assert rename(api, "db1", "db9", opsview_name="db9")["opsview_name"] is None


def test_the_audit_trail_has_both_names(api, renamed):
    api.patch("hosts/primary/", {"tags": ["ssd"]})
    _, renaming, tagging = api.get("audit/").json()["results"]
    assert (renaming["subject"], renaming["details"]["previously"]) == ("primary", "db1")
    assert tagging["details"] == {"tags": ["ssd"]}


def test_the_old_name_reads_and_adds_but_neither_changes_nor_removes(api, renamed):
    assert push(Api.with_role("uploader"), "db1").json()["host"] == "primary"
    assert api.get("hosts/db1/series/", metric="load.1m").json()["series"] == {"load.1m": [1]}
    assert api.post("sources/", {"host": "db1", "url": "proc://"}).json()["host"] == "primary"
    assert len(api.get("sources/", host="db1").json()["results"]) == 2
    assert api.get("hosts/db1/").json() == renamed
    assert api.page("/hosts/db1/", last="1h")["Location"] == "/hosts/primary/?last=1h"
    assert [api.patch("hosts/db1/", {}).status_code, api.delete("hosts/db1/").status_code] == [404, 404]


def test_a_new_host_takes_the_old_name_over_for_good(api, renamed):
    assert api.post("hosts/", {"name": "db1"}).status_code == 201
    assert push(api, "db1").json()["host"] == "db1"
    api.delete("hosts/db1/")
    assert push(api, "db1").status_code == 404


def test_a_running_agent_stays_with_its_host_when_the_name_is_used_again(api, renamed, tmp_path, caplog):
    class InThisProcess:
        address = "here"

        def call(self, method, path, accept, json):
            return api.post(path, json).json()

    spool = SampleSpool(tmp_path, 2**20)
    courier = SampleSender(InThisProcess(), "db1", 10, spool)

    def deliver(t):
        spool.add(10, {"t": t, "metrics": {"load.1m": 1}})
        assert courier._deliver_next()

    deliver(time.time() - 10)
    api.post("hosts/", {"name": "db1"})
    deliver(time.time())
    assert api.get("hosts/primary/series/", metric="load.1m").json()["series"] == {"load.1m": [1, 1]}
    assert not Host.objects.get(name="db1").sources.exists()
    assert "Start the agent with --host primary" in caplog.text
