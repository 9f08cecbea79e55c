import pytest

from apps.accounts.models import User
from apps.runs import editing, tasks
from apps.runs.models import KeptChunk, Run, StoredSeries, Upload
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log

PER_SECOND = rates(1000, seconds=120, stalls=[(40, 44), (80, 90)])
LOG = sysbench_log(PER_SECOND)
SECOND_STALL = {"kind": "stall", "start_s": 80, "end_s": 90}


@pytest.fixture
def address(api):
    return f"runs/{api.add_run(LOG, variant='a')['id']}/"


def test_a_run_is_renamed_relabelled_and_moved(api, address):
    edits = {
        "name": "Night 1",
        "variant": "b",
        "labels": {"nodes": "4"},
        "workload": "ro",
        "experiment": "new",
    }
    assert api.patch(address, edits).json().items() >= edits.items()
    listed = {
        one["slug"]: (one["run_count"], one["variants"]) for one in api.get("experiments/").json()["results"]
    }
    assert listed == {"study": (0, []), "new": (1, ["b"])}


def test_results_cannot_be_edited(api, address):
    assert api.patch(address, {"throughput": 1}).json()["fields"] == ["throughput"]


def test_a_variant_keeps_its_colour_as_others_come_and_go(api):
    runs = {variant: api.add_run(LOG, variant=variant) for variant in "mz"}
    api.delete(f"runs/{runs['m']['id']}/")
    for variant in "ab":
        api.add_run(LOG, variant=variant)
    assert api.get("experiments/study/").json()["colours"] == {"z": 1, "a": 0, "b": 2}


def test_deleting_a_files_last_run_deletes_the_file(api):
    first, second = api.add_runs({"a.txt": LOG + sysbench_log(rates(5))})
    assert api.delete(f"runs/{first['id']}/").status_code == 204
    api.post("trash/empty/", {})
    assert KeptChunk.objects.exists()
    api.delete(f"runs/{second['id']}/")
    api.post("trash/empty/", {})
    assert [model.objects.count() for model in (Run, StoredSeries, KeptChunk, Upload)] == [0, 0, 0, 0]
    assert api.upload({"a.txt": LOG}, experiment="study").status_code == 201


def test_short_of_an_admin_only_the_uploader_deletes(api):
    owner = User.objects.create(username="owner", role="uploader")
    job, outsider, in_person = Api.with_role("uploader", owner), Api.with_role("operator"), Api()
    in_person.client.force_login(owner)
    addresses = [f"runs/{job.add_run(LOG, variant=variant)['id']}/" for variant in "abc"]
    assert (
        outsider.delete(addresses[0]).status_code == outsider.delete("experiments/study/").status_code == 403
    )
    assert (job.delete(addresses[0]).status_code, in_person.delete(addresses[1]).status_code) == (204, 204)
    assert api.delete("experiments/study/").status_code == 204
    assert not Run.objects.exists()


def test_the_cut_can_be_moved_and_given_back(api, address):
    automatic = api.get(address).json()["steady"]
    moved = api.patch(address, {"steady_start_s": 90, "steady_end_s": 110}).json()
    assert moved["steady_throughput"] == pytest.approx(sum(PER_SECOND[90:110]) / 20)
    assert api.patch(address, {"steady_start_s": None, "steady_end_s": None}).json()["steady"] == automatic


@pytest.mark.parametrize(
    "cut", [{"steady_start_s": 500}, {"steady_start_s": 50, "steady_end_s": 40}, {"steady_end_s": 0}]
)
def test_a_cut_that_leaves_nothing_is_refused(api, address, cut):
    assert "whole interval" in api.patch(address, cut).json()["detail"]


def test_a_dismissed_finding_counts_in_no_figure_until_it_is_restored(api, address):
    dismissed = api.post(
        f"{address}reviews/", {**SECOND_STALL, "dismissed": True, "note": "my backup"}
    ).json()
    assert (dismissed["stability"]["stalls"], dismissed["stability"]["longest_stall_s"]) == (1, 4)
    assert api.post(f"{address}reviews/", SECOND_STALL).json()["stability"]["longest_stall_s"] == 10


def test_only_a_finding_can_be_reviewed(api, address):
    assert (
        api.post(f"{address}reviews/", {"kind": "stall", "start_s": 1, "end_s": 2, "note": "?"}).status_code
        == 400
    )


def test_reviews_and_the_cut_survive_a_newer_analysis(api, address):
    api.patch(address, {"steady_start_s": 10})
    before = api.post(f"{address}reviews/", {**SECOND_STALL, "dismissed": True, "note": "my backup"}).json()
    Run.objects.update(analysis_version=0, findings=[], steady=None)
    tasks.sweep()
    assert api.get(address).json() == before


def test_an_experiments_sensitivity_applies_to_old_and_new_runs(api, monkeypatch):
    shallow = [rate * (0.86 if 100 <= second < 104 else 1) for second, rate in enumerate(rates(1000, 200))]

    def dips():
        return [
            sum(f["kind"] == "dip" for f in run["findings"]) for run in api.get("runs/").json()["results"]
        ]

    api.post("experiments/", {"slug": "study", "sensitivity": "low"})
    api.add_run(sysbench_log(shallow), variant="a")
    assert dips() == [0]
    monkeypatch.setattr(editing, "REQUEST_BUDGET_S", 0)
    api.patch("experiments/study/", {"sensitivity": "high"})
    assert "being analysed again" in api.page("/experiments/study/").text
    tasks.sweep()
    api.add_run(sysbench_log(shallow), variant="b")
    assert dips() == [1, 1]
