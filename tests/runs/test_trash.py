from datetime import timedelta

import pytest
from django.utils import timezone

from apps.history.tasks import sweep as sweep_history
from apps.runs import tasks
from apps.runs.models import Experiment, KeptChunk, Run, StoredSeries, TrashEntry, Upload
from apps.runs.trash import emptying
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log

FILES = {
    f"{variant}_8.run{repeat}.txt": sysbench_log(rates(level, 30, seed=f"{variant}{repeat}"))
    for variant, level in (("main", 1000), ("new", 800))
    for repeat in (1, 2, 3)
}
VIEWS = (
    *("runs/", "experiments/study/boxes/", "experiments/study/figure/", "experiments/study/verdict/"),
    "experiments/study/export/runs.json",
)


@pytest.fixture
def ids(api):
    return [run["id"] for run in api.add_runs(FILES)]


def shown(api):
    return [api.get(path).getvalue() for path in VIEWS]


def listed(api, collection):
    return api.get(f"{collection}/").json()["results"]


def stored_rows():
    return [Run.stored.count(), *(model.objects.count() for model in (StoredSeries, KeptChunk, Upload))]


def test_deleted_runs_are_gone_everywhere_and_come_back_as_they_were(api, ids):
    api.patch(f"runs/{ids[0]}/", {"name": "mine"})
    before = shown(api)
    entry = api.post("trash/", {"runs": [ids[0], ids[3]]}).json()

    assert entry["description"] == "2 runs: 1 of main, 1 of new"
    assert [run["id"] for run in listed(api, "runs")] == [*ids[1:3], *ids[4:]]
    assert api.get("experiments/study/").json()["run_count"] == 4
    assert api.get("experiments/study/verdict/").json()["baseline"]["runs"] == 2
    for path in (f"runs/{ids[0]}/", f"runs/{ids[0]}/series/", f"runs/{ids[0]}/configuration/"):
        assert api.get(path).status_code == 404
    assert api.page(f"/runs/{ids[0]}/").status_code == 404

    assert api.post(f"trash/{entry['id']}/restore/", {}).json()["detail"] == "Restored 2 runs."
    assert (shown(api), listed(api, "trash")) == (before, [])


def test_an_experiment_takes_its_notes_and_links_along_and_brings_them_back(api, ids):
    api.post("notes/", {"experiment": "study", "text": "mine"})
    api.post("expiry-rules/", {"experiment": "study", "match": "pr=*", "keep_days": 3})
    link = api.post("shares/", {"experiment": "study"}).json()["url"]
    before = shown(api)
    assert api.post("trash/?dry_run", {"experiment": "study"}).json()["goes"] == [
        *("6 runs: 3 of main, 3 of new", "1 note", "1 share link", "1 expiry rule")
    ]

    assert api.delete("experiments/study/").status_code == 204
    assert [listed(api, name) for name in ("experiments", "runs", "notes", "shares", "expiry-rules")] == [
        []
    ] * 5
    assert Api().page(link).status_code == 404

    api.post(f"trash/{listed(api, 'trash')[0]['id']}/restore/", {})
    assert (shown(api), len(listed(api, "notes")), Api().page(link).status_code) == (before, 1, 200)


def test_a_deleted_experiments_name_starts_afresh_and_the_old_one_returns_beside_it(api, ids):
    link = api.post("shares/", {"experiment": "study"}).json()["url"]
    entry = api.post("trash/", {"experiment": "study"}).json()
    assert not set(ids) & {run["id"] for run in api.add_runs(FILES)}
    assert Api().page(link).status_code == 404
    assert api.post(f"trash/{entry['id']}/restore/", {}).json()["experiment"] == "study-2"
    assert [one["run_count"] for one in listed(api, "experiments")] == [6, 6]


def test_restoring_does_not_double_a_run_that_was_uploaded_again(api, ids):
    entry = api.post("trash/", {"runs": ids[:2]}).json()
    api.add_runs(dict(list(FILES.items())[:1]))
    assert (
        "left in the trash: 1 run of main" in api.post(f"trash/{entry['id']}/restore/", {}).json()["detail"]
    )
    assert api.post(f"trash/{entry['id']}/restore/", {}).status_code == 409
    assert Run.objects.count() == 6


def test_runs_cannot_return_before_their_experiment_and_go_for_good_with_it(api, ids):
    runs, whole = (api.post("trash/", body).json() for body in ({"runs": ids[:1]}, {"experiment": "study"}))
    assert "Restore it first" in api.post(f"trash/{runs['id']}/restore/", {}).json()["detail"]
    assert len(api.get(f"trash/{whole['id']}/removal/").json()["goes"]) == 2
    assert api.delete(f"trash/{whole['id']}/").status_code == 204
    assert (stored_rows(), Experiment.stored.count(), listed(api, "trash")) == ([0] * 4, 0, [])


def test_the_confirmation_names_what_goes_and_what_stays(api, ids):
    said = api.post("trash/?dry_run", {"runs": ids[3:]}).json()
    assert said["goes"] == ["All of the variant new", *(f"Run {pk}: new, 8 threads" for pk in ids[3:])]
    assert (said["stays"][0], Run.objects.count()) == ("3 runs of main", 6)


def test_the_trash_keeps_a_run_for_thirty_days(api, ids):
    api.post("trash/", {"runs": ids})
    for days, rows in ((29, [6, 6, 6, 1]), (31, [0] * 4)):
        TrashEntry.objects.update(deleted_at=timezone.now() - timedelta(days=days))
        tasks.sweep()
        assert stored_rows() == rows


def test_the_sweep_finishes_an_emptying_that_the_request_had_no_time_for(api, ids, monkeypatch):
    monkeypatch.setattr(emptying, "REQUEST_BUDGET_S", -1)
    entry = api.post("trash/", {"runs": ids}).json()
    assert api.post("trash/empty/", {}).status_code == 204
    assert (api.post(f"trash/{entry['id']}/restore/", {}).status_code, Run.stored.count()) == (404, 6)
    tasks.sweep()
    assert stored_rows() == [0] * 4


def test_an_uploader_moves_all_or_none_and_empties_only_its_own(api, ids):
    job = Api.with_role("uploader")
    own = job.add_run(sysbench_log(rates(5)))["id"]
    assert job.post("trash/", {"runs": [own, ids[0]]}).status_code == 403
    assert "no run 999999" in job.post("trash/", {"runs": [own, 999_999]}).json()["detail"]
    assert Run.objects.count() == 7
    job.delete(f"runs/{own}/")
    others = api.post("trash/", {"runs": ids[:1]}).json()
    assert job.delete(f"trash/{others['id']}/").status_code == 403
    job.post("trash/empty/", {})
    assert listed(api, "trash") == [others]


def test_expiry_counts_from_the_upload_and_from_a_restoring(api):
    api.add_run(sysbench_log(rates(5)), label="pr=1", started_at="2020-01-01T00:00:00Z")
    rule = {"experiment": "study", "match": "pr=*", "keep_days": 7}

    def runs_after_a_new_rule():
        api.post("expiry-rules/", rule)
        sweep_history()
        return Run.objects.count()

    assert runs_after_a_new_rule() == 1
    Run.objects.update(created_at=timezone.now() - timedelta(days=8))
    assert api.post("expiry-rules/?dry_run", rule).json()["goes"][0] == "Now: 1 run of run"
    assert runs_after_a_new_rule() == 0
    (entry,) = listed(api, "trash")
    assert entry["deleted_by"] == "the expiry rule pr=*"
    api.post(f"trash/{entry['id']}/restore/", {})
    assert runs_after_a_new_rule() == 1
