"""The first page."""

from datetime import timedelta

from django.utils import timezone

from apps.alerts.evaluation import evaluate_all
from apps.downtime.models import Window
from apps.hosts.models import Host
from apps.telemetry.models import Source
from tests.support.logs import rates, sysbench_log
from tests.support.results import Results


def topics(api):
    return {
        one.title: [item.name for item in one.items]
        for one in api.page("/").context["attention"]
        if one.items
    }


def test_a_new_installation_says_what_to_do_next(api):
    page = api.page("/").text
    assert all(text in page for text in ("Drop files or folders here", "curl -H", "Add a host"))
    assert topics(api) == {}


def test_it_names_what_is_firing_failing_and_in_downtime(api):
    for name in ("db1", "db2"):
        api.post("hosts/", {"name": name})
    source = api.post("sources/", {"host": "db1", "url": "proc://"}).json()
    long_ago = timezone.now() - timedelta(hours=1)
    Source.objects.filter(pk=source["id"]).update(
        created_at=long_ago, failing_since=long_ago, last_error="Gone."
    )
    assert (
        api.post("alert-rules/", {"name": "Down", "kind": "unreachable", "duration_s": 0}).status_code == 201
    )
    evaluate_all()
    end = timezone.now() + timedelta(hours=1)
    window = Window.objects.create(start=long_ago, end=end, planned_end=end)
    window.targets.create(host=Host.objects.get(name="db2"), name="db2")
    found = topics(api)
    assert (found["Hosts that need a look"], found["In downtime"]) == (["db1"], ["db2"])
    assert [name.startswith("Down: db1") for name in found["Firing"]] == [True]


def test_each_experiment_has_its_conclusion_and_a_small_chart(api):
    results = Results()
    for variant, level in (("main", 1000), ("new", 2000)):
        results.add(variant, level)
    Results("nights").nightly([1000, 500, 1000])
    charts = {kept.experiment.slug: kept.chart for kept in api.page("/").context["conclusions"].values()}
    assert [(bar["variant"], round(bar["length"], -1)) for bar in charts["study"]["bars"]] == [
        ("new", 100),
        ("main", 50),
    ]
    heights = [round(float(point.split(",")[1]), -1) for point in charts["nights"]["line"].split()]
    assert heights == [0, 50, 0]


def test_an_up_to_date_list_takes_few_queries(api, django_assert_max_num_queries):
    for slug in ("one", "two", "three"):
        api.add_run(sysbench_log(rates(20)), experiment=slug)
    api.page("/")
    with django_assert_max_num_queries(13):
        assert len(api.page("/").context["conclusions"]) == 3
