"""A live run is hidden while its run is in the trash, and goes for good with it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.live.models import LiveRun, Piece
from apps.runs import tasks
from apps.runs.models import TrashEntry, Upload
from tests.live.test_live_runs import FIRST_REPORT, LOG, Client, sweep_when_due


def is_shown(api, client):
    pk = client.announced.json()["id"]
    ways = {
        pk in [live["id"] for live in api.get("live-runs/").json()["results"]],
        api.get(client.path).status_code != 404,
        api.get(f"{client.path}series/").status_code != 404,
        api.page(f"/live/{pk}/").status_code != 404,
    }
    (answer,) = ways
    return answer


def trash(api, **what):
    reply = api.post("trash/", what)
    assert reply.status_code == 201, reply.content
    return f"trash/{reply.json()['id']}/"


def vanished(api):
    client = Client(api)
    client.report(LOG, stop=FIRST_REPORT + 10)
    sweep_when_due()
    sweep_when_due()
    return client, api.get(client.path).json()["runs"][0]["id"]


@pytest.mark.parametrize("whole", [False, True], ids=["run", "experiment"])
@pytest.mark.parametrize("expires", [False, True], ids=["emptied", "expired"])
def test_it_follows_its_run_into_the_trash_back_and_out_for_good(api, whole, expires):
    client, other = Client(api), Client(api, experiment="other")
    (run,) = client.finish(LOG)["runs"]
    other.finish(LOG)
    what = {"experiment": "study"} if whole else {"runs": [run["id"]]}
    entry = trash(api, **what)
    sweep_when_due()
    assert (is_shown(api, client), is_shown(api, other)) == (False, True)
    api.post(f"{entry}restore/", {})
    assert is_shown(api, client)

    trash(api, **what)
    if expires:
        TrashEntry.objects.update(deleted_at=timezone.now() - timedelta(days=31))
        tasks.sweep()
    else:
        api.post("trash/empty/", {})
    assert [live.experiment for live in LiveRun.objects.all()] == ["other"]


def test_one_that_gave_no_run_follows_its_experiment_and_not_an_older_one_of_that_name(api):
    api.add_run("\n".join(LOG))
    older = Client(api, "make")
    older.finish(["no rule to make target"], 2)
    trash(api, experiment="study")
    newer = Client(api, "make")
    newer.finish(["still no rule"], 2)
    assert (is_shown(api, older), is_shown(api, newer)) == (False, True)
    api.post("trash/empty/", {})
    assert (LiveRun.objects.count(), is_shown(api, newer)) == (1, True)
    assert "still no rule" in Piece.objects.get().text


def test_it_follows_a_run_that_was_moved(api):
    client = Client(api)
    (run,) = client.finish(LOG)["runs"]
    assert api.patch(f"runs/{run['id']}/", {"experiment": "other"}).status_code == 200
    api.delete(trash(api, experiment="study"))
    assert is_shown(api, client)
    trash(api, experiment="other")
    assert not is_shown(api, client)


def test_it_follows_a_run_that_its_earlier_upload_stored(api):
    client, run = vanished(api)
    client.report()
    sweep_when_due()
    sweep_when_due()
    assert LiveRun.objects.get().upload.status == "duplicate"
    entry = trash(api, runs=[run])
    assert not is_shown(api, client)
    api.delete(entry)
    assert (LiveRun.objects.count(), Piece.objects.count()) == (0, 0)


def test_a_running_command_outlasts_its_experiment(api):
    api.add_run("\n".join(LOG))
    client = Client(api)
    client.report(LOG, stop=FIRST_REPORT + 3)
    api.delete(trash(api, experiment="study"))
    assert is_shown(api, client)
    assert client.finish(LOG)["runs"][0]["intervals"] == 30


def test_a_client_that_comes_back_after_its_partial_run_was_deleted_loses_nothing(api):
    client, run = vanished(api)
    trash(api, runs=[run])
    assert client.finish(LOG, start=FIRST_REPORT + 10)["runs"][0]["intervals"] == 30
    api.post("trash/empty/", {})
    assert is_shown(api, client)


def test_one_whose_upload_is_gone_is_hidden_and_swept_up(api):
    client = Client(api, "make")
    client.finish(["no rule to make target"], 2)
    Upload.objects.all().delete()
    LiveRun.objects.update(due_at=None)
    assert not is_shown(api, client)
    sweep_when_due()
    assert (LiveRun.objects.count(), Piece.objects.count()) == (0, 0)
