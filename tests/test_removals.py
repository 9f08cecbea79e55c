"""What a confirmation says of a removal, beside what the removal then does."""

import time
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.accounts.tokens import issue_token
from apps.alerts.models import Alert, Rule
from apps.alerts.tasks import evaluate
from apps.runs.models import HistoryFetch, KeptRecording
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log
from tests.support.routes import routes

WEEKLY = {"start": "2099-02-01T22:00", "time_zone": "UTC", "repeat": "weekly"}
# The rows that go with each model's own. Its confirmation names those that a user would miss.
CASCADES = {
    "hosts.Host": {"telemetry.Source", "telemetry.FastPolling", "alerts.Rule", "downtime.Recurrence_hosts"},
    "telemetry.Source": {
        *("telemetry.Stream", "telemetry.VariableSet", "runs.HistoryFetch"),
        *("telemetry.Trial", "telemetry.UnansweredPoll", "telemetry.LateSamples", "telemetry.StatementCount"),
        "telemetry.SessionSighting",
    },
    "accounts.User": {"accounts.Token"},
    "alerts.Channel": {"alerts.Notification"},
    "alerts.Rule": set(),
    "downtime.OpsviewServer": {"downtime.Booking"},
    "comparisons.Note": set(),
    "comparisons.SavedView": set(),
}


def add(api, path, **body):
    reply = api.post(path, body)
    assert reply.status_code in (200, 201, 202), reply.content
    return reply.json()


def removal(api, path):
    reply = api.get(f"{path}removal/")
    assert reply.status_code == 200, reply.content
    assert reply.json().keys() == {"question", "goes", "stays"}
    return reply.json()


@pytest.fixture
def source(api):
    """An agent on db1, with two metrics."""
    add(api, "hosts/", name="db1", tags=["ssd"])
    samples = [{"t": time.time(), "metrics": {"load.1m": 9, "mem.Dirty": 1}}]
    return add(api, "hosts/db1/samples/", interval_s=60, samples=samples)["source"]


@pytest.mark.parametrize("label", CASCADES)
def test_nothing_new_is_deleted_along_without_a_word(label):
    relations = apps.get_model(label)._meta.get_fields(include_hidden=True)
    cascading = [one for one in relations if getattr(one, "on_delete", None) is models.CASCADE]
    assert {one.related_model._meta.label for one in cascading} == CASCADES[label]


def test_whatever_a_page_deletes_can_be_asked_about_first():
    deletable = {route.path for route in routes() if "delete" in route.methods}
    asked = {route.path.removesuffix("removal/") for route in routes() if route.path.endswith("/removal/")}
    # Runs and experiments are asked about with POST trash/?dry_run, and no page deletes a live run.
    assert {path.split("/")[3] for path in deletable - asked} <= {"runs", "experiments", "live-runs"}


def test_a_host_takes_its_rules_its_sources_and_its_place_in_repeating_downtime(api, source):
    add(api, "hosts/", name="db2")
    add(api, "alert-rules/", name="Load", kind="metric", metric="load.1m", above=1, host="db1")
    add(api, "alert-rules/", name="Any SSD", kind="unreachable", tag="ssd")
    add(api, "alert-rules/", name="Elsewhere", kind="unreachable", host="db2")
    add(api, "downtimes/", hosts=["db1"], comment="Backup", **WEEKLY)
    add(api, "downtimes/", hosts=["db2"], tag="ssd", comment="Patching", **WEEKLY)
    evaluate()

    told = removal(api, "hosts/db1/")
    assert told["question"] == "Remove the host db1 for good?"
    today = timezone.now().date()
    assert {line.replace(str(today - timedelta(days=1)), str(today)) for line in told["goes"]} == {
        "The host db1, tagged ssd",
        f"The source benchhub agent, with all its samples (2 metrics of {today})",
        "The alert rule “Load”: load.1m above 1, on db1",
        "1 firing alert, with an all-clear: “Load” for db1",
        "The only host of the weekly downtime “Backup”, which makes no more windows",
        "Its place in the weekly downtime “Patching”",
    }
    assert set(told["stays"]) == {
        "1 alert rule not tied to this host: “Any SSD”",
        "The weekly downtime “Patching”, for db2",
        "2 windows in force or planned for it: “Backup” and “Patching”",
    }

    assert api.delete("hosts/db1/").status_code == 204
    evaluate()
    assert {rule.name for rule in Rule.objects.all()} == {"Any SSD", "Elsewhere"}
    assert not Alert.objects.filter(cleared_at=None)
    assert len(api.get("downtimes/").json()["results"]) == 2
    assert "none left" in api.page("/downtime/").text


def test_a_source_leaves_what_runs_have_kept_of_it(api, source):
    kept, waiting = (api.add_run(sysbench_log(rates(level)))["id"] for level in (100, 200))
    KeptRecording.objects.create(run_id=kept, source=source, about={}, columns=b"")
    HistoryFetch.objects.create(run_id=waiting, source_id=source, due_at=timezone.now())
    for path in (f"sources/{source}/", "hosts/db1/"):
        told = removal(api, path)
        assert "The telemetry that is still to be fetched for 1 run in study" in told["goes"]
        assert "The telemetry that is kept with 1 run in study" in told["stays"]
    assert "The host db1, which will have no source" in removal(api, f"sources/{source}/")["stays"]


def test_a_user_takes_the_tokens_and_leaves_runs_notes_links_and_downtime(api, source):
    user = User.objects.create(username="ann", role="operator")
    token, secret = issue_token("ann", "operator", user)
    theirs = Api(secret)
    theirs.add_run(sysbench_log(rates(100)))
    add(theirs, "notes/", experiment="study", text="Cold cache.")
    add(theirs, "shares/", experiment="study")
    add(theirs, "downtimes/", hosts=["db1"], comment="Firmware")

    told = removal(api, f"users/{user.pk}/")
    assert told["goes"] == ["The account ann, with the operator role", "1 active token: “ann”"]
    both = {"1 share link to study, still open", "1 downtime window: “Firmware”"}
    assert set(told["stays"]) > both | {"1 run in study, which only an admin can then delete"}
    told = removal(theirs, f"tokens/{token.pk}/")
    assert "last used on" in told["goes"][0]
    assert set(told["stays"]) > both | {"1 run in study, uploaded with it"}
    assert Api.with_role("operator").get(f"tokens/{token.pk}/removal/").status_code == 404


def test_what_would_be_refused_is_refused_before_it_is_confirmed(api):
    admin = User.objects.create(username="root", role="admin")
    channel = add(api, "alert-channels/", name="pager", url="json://127.0.0.1:1/")["id"]
    for name in ("One", "Two"):
        add(api, "alert-rules/", name=name, kind="stall", channel="pager")
    for path, cause in {
        f"users/{admin.pk}/": "last admin",
        f"alert-channels/{channel}/": "The rules “One” and “Two” send to this channel alone",
    }.items():
        for reply in (api.get(f"{path}removal/"), api.delete(path)):
            assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)


def test_the_last_channel_leaves_its_rules_with_nowhere_to_send(api):
    channel = add(api, "alert-channels/", name="pager", url="json://127.0.0.1:1/")["id"]
    add(api, "alert-rules/", name="Stalls", kind="stall")
    path = f"alert-channels/{channel}/"
    assert removal(api, path)["stays"] == ["1 rule, with no channel left to send to: “Stalls”"]
    add(api, "alert-channels/", name="mail", url="json://127.0.0.1:1/")
    assert removal(api, path)["stays"] == ["1 rule, still sending to mail: “Stalls”"]


def test_a_note_a_view_and_a_link_are_named(api):
    api.add_run(sysbench_log(rates(100)))
    note = add(api, "notes/", experiment="study", text="Cold\ncache. " + "word " * 100)
    (goes,) = removal(api, f"notes/{note['id']}/")["goes"]
    assert "102 words: “Cold cache. word" in goes
    assert goes.endswith("…”")
    views = [add(api, "views/", experiment="study", name=f"v{n}", query="") for n in range(13)]
    assert removal(api, f"views/{views[0]['id']}/")["stays"][1].endswith("“v10” and 2 more")
    links = [add(api, "shares/", experiment="study", name=name) for name in ("vendor", "press")]
    told = removal(api, f"shares/{links[0]['id']}/")
    assert told["question"] == "Revoke the link for “vendor” for good?"
    assert "1 other open link: the link for “press”" in told["stays"]
