import logging
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.alerts import delivery, messenger, tasks
from apps.alerts.conditions import CONDITIONS
from apps.alerts.models import Channel, Notification
from tests.alerts.test_conditions import report
from tests.support.api import Api
from tests.support.inboxes import mail_server
from tests.support.programs import free_port

MARKUP = "<!channel> <b>db1"


@pytest.fixture(autouse=True)
def rule(add_rule):
    return add_rule("metric", metric="load.1m", above=10)


def set_load(value, host="db1"):
    report(host, [value], "load.1m")


def start_downtime(api):
    return f"downtimes/{api.post('downtimes/', {'hosts': ['db1'], 'comment': 'upgrade'}).json()['id']}/"


def test_an_alert_is_held_during_downtime_and_sent_if_it_outlasts_it(api, hook, firing):
    set_load(20)
    set_load(20, "db2")
    window = start_downtime(api)
    assert sorted(firing()) == ["db1", "db2"]
    assert hook.titles() == ["[firing] Rule: db2"]
    assert "held back for downtime" in api.page("/alerts/").text
    api.delete(window)
    firing()
    assert hook.titles()[1:] == ["[firing] Rule: db1"]


def test_an_alert_stays_held_when_its_host_is_renamed(api, hook, firing):
    set_load(20)
    start_downtime(api)
    assert firing()
    assert api.patch("hosts/db1/", {"name": "primary"}).status_code == 200
    assert firing()
    assert hook.received == []


def test_what_begins_and_ends_within_downtime_is_never_sent(api, hook, firing):
    set_load(20)
    window = start_downtime(api)
    assert firing()
    set_load(1)
    assert not firing()
    api.delete(window)
    firing()
    assert hook.received == []


def test_a_failed_message_is_retried_later_and_in_order(api, hook, firing):
    hook.status = 503
    set_load(20)
    firing()
    tasks.evaluate()
    assert Notification.objects.get().attempts == 1
    assert "503" in api.get("alert-channels/").json()["results"][0]["last_error"]
    set_load(1)
    firing()
    hook.status = 200
    for _ in range(3):
        firing()
    assert hook.titles() == ["[firing] Rule: db1", "[cleared] Rule: db1"]
    assert Channel.objects.get().last_error is None


def test_a_dead_channel_is_given_up_on_and_does_not_repeat_the_others(api, hook, firing, monkeypatch):
    monkeypatch.setattr(delivery, "MAX_ATTEMPTS", 2)
    api.post("alert-channels/", {"name": "dead", "url": f"json://127.0.0.1:{free_port()}/"})
    set_load(20)
    for _ in range(3):
        firing()
    assert len(hook.received) == 1
    assert set(Notification.objects.values_list("channel__name", "state", "attempts")) == {
        ("hook", "sent", 1),
        ("dead", "abandoned", 2),
    }


def test_a_channel_that_a_worker_holds_waits_until_the_claim_lapses(hook, firing):
    Channel.objects.update(claimed_until=timezone.now() + timedelta(seconds=30))
    set_load(20)
    firing()
    delivery.deliver(Channel.objects.get().pk)
    assert hook.received == []
    Channel.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    firing()
    assert len(hook.received) == 1


@pytest.mark.parametrize(
    "end", [lambda api, rule: api.patch(rule, {"enabled": False}), Api.delete], ids=["paused", "deleted"]
)
def test_ending_a_rule_clears_its_alerts(api, hook, firing, rule, end):
    set_load(20)
    firing()
    end(api, rule)
    assert (firing(), hook.titles()[1:]) == ([], ["[cleared] Rule: db1"])


def test_deleting_a_host_clears_the_alerts_of_the_rules_that_go_with_it(api, hook, firing, rule):
    set_load(20)
    api.patch(rule, {"host": "db1"})
    assert firing() == ["db1"]
    assert api.delete("hosts/db1/").status_code == 204
    assert (firing(), hook.titles()[1:]) == ([], ["[cleared] Rule: db1"])


def test_a_broken_rule_is_shown_and_the_others_go_on(api, add_rule, monkeypatch):
    add_rule("unreachable")
    monkeypatch.setitem(CONDITIONS, "metric", CONDITIONS["metric"].__class__(lambda *_: 1 / 0, str))
    tasks.evaluate()
    broken, other = api.get("alert-rules/").json()["results"]
    assert ("could not be evaluated" in broken["problem"], other["evaluated_at"] is not None) == (True, True)


def test_mail_arrives_with_a_link_and_names_as_text(api, firing, settings):
    settings.BENCHHUB_URL = "https://bench.example.org"
    with mail_server() as (port, inbox):
        url = f"mailto://127.0.0.1:{port}?from=benchhub@example.org&to=dba@example.org"
        assert api.post("alert-channels/", {"name": "mail", "url": url}).status_code == 201
        set_load(20, MARKUP)
        firing()
    (mail,) = inbox
    assert (mail["To"], mail["Subject"]) == ("dba@example.org", f"[firing] Rule: {MARKUP}")
    assert (
        "https://bench.example.org/hosts/%3C!channel%3E%20%3Cb%3Edb1/"
        in mail.get_body(["plain"]).get_content()
    )


def test_slack_gets_names_as_text(api, hook, firing, monkeypatch):
    Channel.objects.all().delete()
    monkeypatch.setattr(
        type(messenger._load_service("slack://T1/B2/c3")), "webhook_url", f"http://{hook.address}"
    )
    reply = api.post(
        "alert-channels/", {"name": "chat", "url": "https://hooks.slack.com/services/T0000/B0000/abcdef"}
    )
    assert reply.json()["service"] == "Slack"
    set_load(20, MARKUP)
    firing()
    assert "&lt;!channel&gt; &lt;b&gt;db1" in str(hook.received)
    assert "<!channel" not in str(hook.received)


def test_a_channels_url_appears_nowhere(api, hook, firing, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    logged = []
    monkeypatch.setattr(
        logging.getLogger().handlers[0], "emit", lambda record: logged.append(record.getMessage())
    )
    hook.status = 500
    api.post(
        "alert-channels/", {"name": "dead", "url": f"json://user:t0ps3cret@127.0.0.1:{free_port()}/t0ps3cret"}
    )
    set_load(20)
    firing()
    stored = [*Channel.objects.values("service", "last_error"), *AuditEntry.objects.values()]
    shown = [api.get("alert-channels/").text, api.get("alerts/").text, api.page("/alerts/").text, logged]
    assert logged
    assert all(channel.last_error for channel in Channel.objects.all())
    assert "t0ps3cret" not in str([stored, shown, [bytes(one.sealed_url) for one in Channel.objects.all()]])


@pytest.mark.parametrize(
    "url",
    [
        "t0ps3cret",
        "syslog://t0ps3cret",
        "slack://t0ps3cret/b/c?%74emplate=notes.txt",
        "https://example.org/t0ps3cret",
    ],
)
def test_a_url_that_is_no_network_service_is_refused_without_quoting_it(api, url):
    reply = api.post("alert-channels/", {"name": "x", "url": url})
    assert (reply.status_code, "t0ps3cret" in reply.text) == (400, False)


def test_a_test_message_goes_through_and_only_operators_manage(api, hook):
    address = f"alert-channels/{Channel.objects.get().pk}/"
    assert Api.with_role("uploader").post(f"{address}test/", {}).status_code == 403
    assert Api.with_role("operator").post(f"{address}test/", {}).status_code == 202
    assert hook.titles() == ["BenchHub test"]


def test_a_rules_only_channel_cannot_be_deleted_from_under_it(api, hook, rule):
    api.patch(rule, {"channel": "hook"})
    assert (
        "sends to this channel alone"
        in api.delete(f"alert-channels/{Channel.objects.get().pk}/").json()["detail"]
    )
