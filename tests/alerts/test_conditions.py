import time
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.alerts.links import page_of
from apps.alerts.models import Alert
from apps.downtime.models import Window
from apps.hosts.models import Host
from apps.telemetry.models import Source
from apps.telemetry.pushes import take_push
from tests.support.logs import rates, sysbench_log

FULL = "mysql.storage.innodb_tablespace_utilization_perc"


def report(name, values, metric=FULL, tags=()):
    """A sample a minute, the last one now. None is a missed poll."""
    host = Host.objects.get_or_create(name=name, defaults={"tags": list(tags)})[0]
    times = [time.time() - 60 * ago for ago in reversed(range(len(values)))]
    take_push(
        host, 60, [(t, {metric: value}) for t, value in zip(times, values, strict=True) if value is not None]
    )


@pytest.mark.parametrize(
    ("values", "fires"),
    [
        ([95] * 12, True),
        ([50] * 5 + [95] * 12, True),
        ([95] * 5 + [None] * 2 + [95] * 5, True),
        ([95] * 10, False),
        ([95] * 6 + [90] + [95] * 6, False),
        ([95] + [None] * 10 + [95], False),
        ([95] * 12 + [None] * 10, False),
    ],
    ids=["all along", "lately", "missed polls", "not yet", "interrupted", "around an outage", "stale"],
)
def test_a_metric_must_stay_beyond_the_limit_for_the_duration(add_rule, firing, values, fires):
    add_rule("metric", metric=FULL, above=90, duration_s=600)
    report("db1", values)
    assert firing() == ["db1"] * fires


def test_a_metric_fires_once_stays_while_unknown_and_clears_once(add_rule, firing, hook):
    add_rule("metric", metric=FULL, above=90, duration_s=600)
    report("db1", [95] * 12)
    assert firing() == firing() == ["db1"]
    Source.objects.update(failing_since=timezone.now())
    assert firing() == ["db1"]
    Source.objects.update(failing_since=None)
    report("db1", [40])
    assert firing() == firing() == []
    assert hook.titles() == ["[firing] Rule: db1", "[cleared] Rule: db1"]
    assert "is 95%, and has been above 90% for 10 min." in hook.received[0]["message"]
    assert "is 40%." in hook.received[1]["message"]


def test_a_rule_covers_its_host_or_tag_and_every_device_of_a_quantity(add_rule, firing, api):
    report("db1", [1], "disk.busy_pct:sda", tags=["ssd"])
    report("db2", [1], "disk.busy_pct:sdb")
    address = add_rule("metric", metric="disk.busy_pct", below=5, tag="ssd")
    assert firing() == ["db1"]
    api.patch(address, {"tag": None, "host": "db2"})
    assert firing() == ["db2"]


def test_a_rule_on_a_misspelt_metric_says_so(add_rule, firing, api):
    report("db1", [95])
    address = add_rule("metric", metric="mem.Drity", above=1)
    assert firing() == []
    assert "reports the metric" in api.get(address).json()["problem"]


def test_an_unreachable_source_fires_after_the_duration(add_rule, firing, hook):
    add_rule("unreachable", duration_s=60)
    report("db1", [1])
    Source.objects.update(failing_since=timezone.now(), last_error="The connection was refused.")
    assert firing() == []
    Source.objects.update(failing_since=timezone.now() - timedelta(seconds=61))
    assert firing() == ["db1 (benchhub agent)"]
    Source.objects.update(failing_since=None)
    assert firing() == []
    assert [message["message"].splitlines()[0] for message in hook.received] == [
        "The connection was refused.",
        "It is being read again.",
    ]


def test_an_agent_that_falls_silent_is_unreachable(add_rule, firing):
    add_rule("unreachable", duration_s=60)
    report("db1", [1] + [None] * 10)
    assert firing() == ["db1 (benchhub agent)"]


def test_stalls_fire_once_an_upload_and_clear_when_the_cells_run_calmly(add_rule, firing, hook, api):
    def upload(seed, stalls):
        return api.add_runs(
            {
                f"{name}_8.txt": sysbench_log(rates(100, stalls=spans, seed=seed))
                for name, spans in stalls.items()
            }
        )

    upload(0, {"before the rule": [(20, 30)]})
    add_rule("stall", experiment="study", duration_s=3)
    upload(1, {"a": [(20, 25)], "b": [(20, 30)], "brief": [(20, 22)]})
    api.add_run(sysbench_log(rates(100, stalls=[(20, 30)])), experiment="other")
    assert firing() == ["study: b, 8 threads"]
    assert "stalled for 10 s at 20 s. 1 other run of the upload" in hook.received[0]["message"]
    upload(2, {"b": []})
    assert len(firing()) == 1
    upload(3, {"a": []})
    assert (firing(), len(hook.received)) == ([], 2)


def test_a_dismissed_stall_clears(add_rule, firing, api):
    add_rule("stall")
    run = api.add_run(sysbench_log(rates(100, stalls=[(20, 30)])))
    assert firing()
    api.post(f"runs/{run['id']}/reviews/", {"kind": "stall", "start_s": 20, "end_s": 30, "dismissed": True})
    assert not firing()


def test_a_deleted_experiment_is_its_rules_problem_and_its_alerts_link_to_nothing(add_rule, firing, api):
    rule = add_rule("stall", experiment="study")
    page = f"/runs/{api.add_run(sysbench_log(rates(100, stalls=[(20, 30)])))['id']}/"

    def state():
        firing()
        paths = {alert["path"] for alert in api.get("alerts/").json()["results"]}
        return api.get(rule).json()["problem"], paths, page in api.page("/alerts/").text

    assert state() == (None, {page}, True)
    entry = api.post("trash/", {"experiment": "study"}).json()["id"]
    assert state() == ("The experiment study is in the trash.", {None}, False)
    api.post(f"trash/{entry}/restore/", {})
    assert state() == (None, {page}, True)
    api.delete("experiments/study/")
    api.post("trash/empty/", {})
    assert state() == ("There is no experiment study.", {None}, False)


def test_a_change_points_alert_links_to_the_history_only_while_there_is_one(api):
    api.add_run(sysbench_log(rates(100)))
    alert = Alert(path=f"{reverse('history', args=['study'])}?line=main#change-1")
    assert page_of(alert) == alert.path
    api.delete("experiments/study/")
    assert page_of(alert) is None


def test_a_failed_window_is_not_silenced_by_itself(add_rule, firing, hook, api):
    add_rule("failed-window")
    api.post("hosts/", {"name": "db1"})
    window = api.post("downtimes/", {"hosts": ["db1"], "comment": "upgrade"}).json()
    assert firing() == []
    Window.objects.update(failed_at=timezone.now(), reason="Opsview does not know db1.")
    assert firing() == [f"window {window['id']} on db1"]
    assert hook.received[0]["message"].startswith("Opsview does not know db1.")
    api.delete(f"downtimes/{window['id']}/")
    assert (firing(), len(hook.received)) == ([], 2)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"kind": "metric", "above": 1}, "metric"),
        ({"kind": "metric", "metric": "load.1m"}, "above"),
        ({"kind": "metric", "metric": "load.1m", "above": "nan"}, "above"),
        ({"kind": "metric", "metric": "load.1m", "above": 1, "below": 2}, "below"),
        ({"kind": "stall", "above": 0}, "above"),
        ({"kind": "unreachable", "host": "nowhere"}, "host"),
        ({"kind": "weather"}, "kind"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(api, fields, named):
    assert api.post("alert-rules/", {"name": "Rule", **fields}).json()["fields"] == [named]
