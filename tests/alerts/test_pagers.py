import pytest

from apps.alerts import messenger, tasks
from apps.alerts.models import Channel, Notification
from apps.alerts.pagers import KEY_SETTINGS, tie_to_incident
from tests.alerts.test_conditions import report
from tests.support.pagers import pager_server

URLS = {
    "PagerDuty": "pagerduty://routing-key@api-key?dedup=shared&action=trigger",
    "Opsgenie": "opsgenie://api-key/@ann/@bob?alias=shared&action=new",
}


@pytest.fixture(params=URLS)
def pager(request, api, add_rule, monkeypatch):
    from apprise.plugins import opsgenie, pagerduty

    with pager_server() as server:
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", f"{server.url}/v2/enqueue")
        monkeypatch.setitem(opsgenie.OPSGENIE_API_LOOKUP, "us", f"{server.url}/v2/alerts")
        assert api.post("alert-channels/", {"name": "pager", "url": URLS[request.param]}).status_code == 201
        add_rule("metric", metric="load.1m", above=10)
        yield server


def set_load(value, host="db1"):
    report(host, [value], "load.1m")


def test_an_all_clear_closes_its_own_incident_and_opens_none(pager, firing):
    set_load(20)
    set_load(20, "db2")
    firing()
    set_load(1)
    firing()
    assert (list(pager.open.values()), len(pager.opened)) == (["[firing] Rule: db2"], 2)
    assert {len(request.get("responders", "ab")) for request in pager.opened} == {2}
    set_load(20)
    firing()
    assert (len(pager.open), len(pager.opened)) == (2, 3)


def test_an_all_clear_that_fails_is_not_counted_as_sent(pager, firing):
    set_load(20)
    firing()
    pager.is_down = True
    set_load(1)
    firing()
    assert Notification.objects.get(event="cleared").state == "waiting"
    assert "503" in Channel.objects.get().last_error
    pager.is_down = False
    firing()
    assert pager.open == {}


def test_downtime_does_not_keep_an_incident_open(api, pager, firing):
    set_load(20)
    firing()
    api.post("downtimes/", {"hosts": ["db1"], "comment": "mending it"})
    set_load(1)
    firing()
    assert (pager.open, len(pager.opened)) == ({}, 1)


def test_an_incident_whose_reply_was_lost_is_closed_although_its_retry_is_held(api, pager, firing):
    set_load(20)
    firing()
    Notification.objects.update(state="waiting")
    api.post("downtimes/", {"hosts": ["db1"], "comment": "mending it"})
    firing()
    assert (Notification.objects.get().state, len(pager.open)) == ("held", 1)
    set_load(1)
    firing()
    assert pager.open == {}


def test_deleting_a_pager_warns_of_its_open_incidents(api, pager, firing):
    set_load(20)
    firing()
    assert "1 open incident" in api.get(f"alert-channels/{Channel.objects.get().pk}/removal/").text


def test_a_test_opens_an_incident_that_closes_later(api, pager, firing):
    api.post(f"alert-channels/{Channel.objects.get().pk}/test/", {})
    tasks.evaluate()
    assert list(pager.open.values()) == ["BenchHub test"]
    firing()
    assert (pager.open, len(pager.opened)) == ({}, 1)


def test_a_long_message_is_cut_and_not_refused(pager, request):
    messenger.send(URLS[request.node.callspec.id], "title " * 50, "detail " * 500, "failure", "key")
    assert list(pager.open) == ["key"]


@pytest.mark.parametrize(
    "url",
    [
        "https://signals.firehydrant.com/v1/process/token",
        "https://api.incident.io/v2/alert_events/http/SOURCE?token=token",
        "https://api.squadcast.com/v2/incidents/api/token",
        "https://alert.victorops.com/integrations/generic/20131114/alert/token/route",
    ],
)
def test_the_other_pagers_are_given_the_incidents_key(url):
    service = messenger._load_service(url)
    assert hasattr(service, KEY_SETTINGS[messenger.service_of(url)])
    tie_to_incident(service, "benchhub-7", is_over=True)
    assert "benchhub-7" in service.url()
