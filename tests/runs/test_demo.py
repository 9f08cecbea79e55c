import pytest

from apps.accounts.encryption import installation
from apps.runs.demo import queue_examples_once
from apps.runs.models import Experiment, Run
from tests.support.logs import rates, sysbench_log


@pytest.fixture(autouse=True)
def started(db):
    installation()


def test_the_examples_have_two_variants_several_concurrencies_and_a_real_stall():
    queue_examples_once()
    for tool in ("sysbench", "pgbench"):
        runs = Run.objects.filter(tool=tool, complete=True).exclude(experiment__slug="binlog-rotation")
        assert len({run.variant for run in runs}) == 2
        assert len({run.concurrency for run in runs}) >= 3
    assert {run.stalled for run in Run.objects.filter(variant="blocking")} == {True}


def test_one_example_has_telemetry_that_explains_its_stalls(api):
    queue_examples_once()
    run = api.get(f"runs/{Run.objects.get(experiment__slug='binlog-rotation').pk}/").json()
    stalls = [finding for finding in run["findings"] if finding["kind"] == "stall"]
    assert [stall["causes"][0]["cause"] for stall in stalls].count("dirty-page-writeback") >= 5
    assert "rotated" in stalls[0]["explanation"]["sentence"]


def test_deleted_examples_stay_deleted(api):
    queue_examples_once()
    for experiment in Experiment.objects.all():
        api.delete(f"experiments/{experiment.slug}/")
    queue_examples_once()
    assert not Experiment.objects.exists()


def test_an_installation_in_use_gets_no_examples(api):
    api.add_run(sysbench_log(rates(9)))
    queue_examples_once()
    assert Experiment.objects.count() == 1
