import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from apps.accounts.models import Installation
from apps.collectors.model import PollFailed
from apps.collectors.registry import open_probe
from apps.hosts.models import Host
from apps.telemetry.demo import add_example_hosts
from apps.telemetry.fleet import sparklines
from apps.telemetry.models import Source
from apps.telemetry.polling.outcomes import PollOutcome
from apps.telemetry.polling.recording import record
from tests.support.api import Api
from tests.telemetry.samples import database, machine, store


def text(api, path, **query):
    reply = api.page(path, **query)
    assert reply.status_code == 200
    return reply.content.decode()


def fail(source, detail):
    record(
        [
            PollOutcome(
                source, time.time(), PollFailed("privilege", detail, "GRANT PROCESS ON *.* TO monitor;")
            )
        ]
    )


def scraped(api):
    families = text_string_to_metric_families(text(api, "/metrics"))
    return {family.name: [(sample.labels, sample.value) for sample in family.samples] for family in families}


def test_empty_pages_say_what_to_do_next(api):
    assert "Paste the URL" in text(api, "/hosts/")
    assert "operator role" in text(Api.with_role("viewer"), "/hosts/")
    Host.objects.create(name="db1")
    assert "Add a source below" in text(api, "/hosts/db1/")


def test_the_fleet_puts_a_failing_host_first_with_its_error_as_text(api, host):
    store(machine(host), "mem.used", [3 * 2**29], time.time())
    fail(database(Host.objects.create(name="db2"), "a"), "<b>Denied</b>")
    page = text(api, "/hosts/")
    assert page.index(">db2<") < page.index("&lt;b&gt;Denied") < page.index(">db1<") < page.index("1.5 GiB")
    assert "GRANT PROCESS" in text(api, "/hosts/db2/")


def test_the_fleet_is_searched_by_name_or_tag(api, host):
    Host.objects.create(name="pg1", tags=["ssd"])
    for words in ("PG", "ssd"):
        page = text(api, "/hosts/", q=words)
        assert (">pg1<" in page, ">db1<" in page) == (True, False)


def test_a_sparkline_breaks_at_a_gap(host):
    store(machine(host), "cpu.busy_pct", [10, 20, None, 30, 40], time.time() - 41)
    cpu, *others = sparklines(host)
    assert (cpu.value, cpu.path.count("M"), others) == (40, 2, [None] * 3)


def test_a_viewer_sees_no_forms(host):
    source = machine(host)
    for path in ("/hosts/", "/hosts/db1/", f"/sources/{source.pk}/"):
        assert "source-form" not in text(Api.with_role("viewer"), path)


@pytest.mark.parametrize("path", ["/hosts/db2/", "/hosts/a%00/", "/sources/99/"])
def test_what_does_not_exist_is_not_found(api, path):
    assert api.page(path).status_code == 404


def test_prometheus_gets_present_readings_and_none_of_a_failing_source(api, host):
    working, failing = database(host, "a"), database(host, "b")
    for source in (working, failing):
        store(source, "mysql.threads_running", [3], time.time())
    fail(failing, "Denied.")
    found = scraped(api)
    labels = {"host": "db1", "source": str(working.pk), "kind": "mysql", "db_instance": "a"}
    assert found["benchhub_reading"] == [({**labels, "metric": "mysql.threads_running"}, 3)]
    assert {labels["db_instance"]: up for labels, up in found["benchhub_source_up"]} == {"a": 1, "b": 0}
    assert found["benchhub_uploads_pending"] == found["benchhub_pollers"] == [({}, 0)]


def test_prometheus_needs_a_token_unless_reading_is_public(db, settings):
    assert Api().page("/metrics").status_code == 401
    settings.BENCHHUB_PUBLIC_READ = True
    assert "benchhub_sources" in scraped(Api())


def test_the_demo_adds_this_machine_and_a_recorded_host_only_the_first_time(api):
    add_example_hosts()
    assert [source.kind for source in Source.objects.order_by("id")] == ["proc", "recording"]
    assert "This host is a recording" in api.page("/hosts/example-db-recording/").text
    probe = open_probe("recording://")
    assert probe.poll().metrics["mysql.queries_per_s"] > 0
    assert all(
        any(engine.lower() in name.lower() for name in probe.poll_slow().metrics)
        for engine in ("InnoDB", "Aria", "MyISAM")
    )
    Installation.objects.update(examples_offered=True)
    Host.objects.all().delete()
    add_example_hosts()
    assert not Host.objects.exists()
