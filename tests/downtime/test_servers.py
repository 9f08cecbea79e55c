import pytest
from django.apps import apps

from apps.accounts.models import AuditEntry
from apps.downtime.status import hosts_in_downtime
from apps.hosts.models import Host
from tests.support.opsview_model import PASSWORD
from tests.support.programs import free_port

WRONG_PASSWORD = "not-the-password"


def test_secrets_are_in_no_reply_page_table_or_log(operator, opsview, caplog):
    (session,) = opsview.model.tokens
    shown = [operator.get("opsview-servers/").content]
    stored = [list(model.objects.values()) for model in apps.get_models()]
    shown.append(operator.patch(opsview.path, {"password": WRONG_PASSWORD}).content)
    window = operator.create()
    assert window["reason"].startswith(
        "Cannot sign in as benchhub. Opsview answered 401: Invalid credentials"
    )
    assert operator.get(opsview.path).json()["last_error"] == window["reason"]
    shown += [window, operator.page("/downtime/").content, operator.page("/audit/").content]
    stored += [list(model.objects.values()) for model in apps.get_models()]
    for secret in (PASSWORD, WRONG_PASSWORD, session):
        assert secret not in f"{shown}{stored}{caplog.text}"


def test_a_wrong_password_is_tried_without_haste_until_it_is_corrected(operator, connect, clock):
    opsview, window = connect(password=WRONG_PASSWORD), operator.create()
    opsview.calls.clear()
    clock.run(*[5] * 6)
    assert opsview.calls == [("POST", "/rest/login")]
    operator.patch(opsview.path, {"password": PASSWORD})
    clock.run()
    assert (operator.state(window), operator.get(opsview.path).json()["last_error"]) == ("active", "")


@pytest.mark.parametrize(
    "url", ["opsview", "ftp://127.0.0.1", "http://a:secret@127.0.0.1", "http://", "http://127.0.0.1:99999"]
)
def test_a_bad_url_is_refused(operator, url):
    reply = operator.post("opsview-servers/", {"name": "a", "url": url, "username": "a", "password": "b"})
    assert (reply.json()["fields"], "secret" in reply.json()["detail"]) == (["url"], False)


def test_a_new_address_needs_the_password_again_and_loses_no_window(operator, opsview, clock):
    window = operator.create()
    clock.run()
    nowhere = f"http://127.0.0.1:{free_port()}"
    assert operator.patch(opsview.path, {"url": nowhere}).json()["fields"] == ["password"]
    operator.patch(opsview.path, {"url": nowhere, "password": PASSWORD})
    assert operator.read(window)["reason"].startswith("Cannot reach Opsview")
    operator.patch(opsview.path, {"url": f"{opsview.url}/rest/", "password": PASSWORD})
    clock.run()
    assert (operator.state(window), opsview.count("POST")) == ("active", 1)


def test_windows_made_before_the_server_was_added_are_sent_to_it(operator, connect, clock):
    window = operator.create()
    opsview = connect()
    assert operator.state(window) == "pending"
    clock.run()
    assert (operator.state(window), len(opsview.ours())) == ("active", 1)


def test_among_several_servers_a_host_goes_by_its_tag(operator, connect, clock):
    first, second = connect(), connect(name="paris")
    operator.patch("hosts/db2/", {"tags": ["paris"]})
    second.is_down = True
    window = operator.create("db1", "db2")
    clock.run()
    assert operator.state(window) == "pending"
    second.is_down = False
    clock.run()
    assert operator.state(window) == "active"
    assert [[row.host for row in opsview.ours()] for opsview in (first, second)] == [["db1"], ["db2"]]


def test_a_deleted_server_goes_only_once_our_windows_are_out_of_it(operator, opsview, clock):
    window, theirs = operator.create(), opsview.add_theirs("db2")
    clock.run()
    opsview.is_down = True
    assert operator.delete(opsview.path).status_code == 202
    clock.run()
    assert operator.get(opsview.path).json()["removing"]
    opsview.is_down = False
    clock.run()
    assert operator.get(opsview.path).status_code == 404
    assert opsview.holds_nothing_of_ours()
    assert opsview.still_holds(theirs)
    assert (operator.state(window), hosts_in_downtime(clock.now)) == ("active", {"db1"})


def test_a_replacement_server_takes_the_windows_over(operator, connect, clock):
    old, window = connect(), operator.create()
    clock.run()
    new = connect(name="successor")
    operator.delete(old.path)
    clock.run()
    assert (operator.state(window), len(old.ours()), len(new.ours())) == ("active", 0, 1)


def test_a_server_that_is_gone_for_good_can_be_forgotten(operator, opsview, clock):
    window = operator.create()
    clock.run()
    opsview.is_down = True
    operator.cancel(window)
    assert operator.delete(f"{opsview.path}?force=true").status_code == 204
    assert operator.state(window) == "cancelled"


@pytest.mark.parametrize("right", ["VIEWSOME", "CONFIGUREHOSTS"])
def test_an_import_adds_only_the_hosts_that_are_new(operator, connect, right):
    operator.post("hosts/", {"name": "replica", "opsview_name": "db3"})
    operator.post("hosts/", {"name": "db5", "opsview_name": "other"})
    opsview = connect(hosts=["db1", "db3", "db4", "db5", "db/6", "web1"])
    opsview.model.rights = {"DOWNTIMESOME", right}
    outcome = operator.post(f"{opsview.path}import-hosts/", {"matching": "DB*"}).json()["last_import"]
    assert (outcome["added"], outcome["known"], outcome["skipped"]) == (1, 2, ["db/6", "db5"])
    assert sorted(host.name for host in Host.objects.all() if "opsview" in host.tags) == [
        "db1",
        "db4",
        "replica",
    ]
    audited = AuditEntry.objects.get(action="opsview-server.hosts-imported").details
    assert audited == {"added": ["db4"], "tagged": ["db1", "replica"]}


def test_an_import_that_is_refused_says_why(operator, opsview):
    opsview.model.rights.remove("VIEWSOME")
    outcome = operator.post(f"{opsview.path}import-hosts/", {}).json()["last_import"]
    assert outcome["error"] == "Opsview answered 403: Access denied."
