import pytest

from apps.runs.importing.reimport import reimport_all
from apps.runs.models import KeptFile, KeptRecording
from tests.recordings.reading import LOG, STARTED_AT, inspected, sample

FILES = {"run.txt": LOG, "iostat.txt": sample("iostat-t"), "meminfo.txt": sample("meminfo")}
EXPLAINED = ("findings", "telemetry", "measures")
START = {"started_at": STARTED_AT.isoformat()}


def explained(run):
    return {name: run[name] for name in EXPLAINED}


def origins(run):
    return [recording["origin"] for recording in run["telemetry"]["recordings"]]


@pytest.mark.parametrize("dry_run", ["true", "false"])
def test_the_server_says_what_inspect_says(api, tmp_path, dry_run):
    (run,) = api.upload(FILES, dry_run=dry_run, **START).json()["runs"]

    assert origins(run) == ["iostat.txt", "meminfo.txt"]
    assert explained(run) == explained(inspected(tmp_path, FILES, started_at=STARTED_AT)[0])


def test_the_stored_recordings_give_the_same_again_and_go_with_the_run(api):
    (run,) = api.add_runs(FILES, **START)

    assert explained(api.patch(f"runs/{run['id']}/", {"clock_offsets": {}}).json()) == explained(run)
    reimport_all()
    assert explained(api.get(f"runs/{run['id']}/").json()) == explained(run)
    api.delete(f"runs/{run['id']}/")
    api.post("trash/empty/", {})
    assert not KeptRecording.objects.exists()


def test_uploading_the_log_again_with_telemetry_adds_it_to_the_run(api):
    run = api.add_run(LOG, **START)
    shorter = sample("meminfo")[:30_000]
    api.add_runs({**FILES, "meminfo.txt": shorter}, **START)

    (again,) = api.add_runs(FILES, **START)

    assert (again["id"], origins(again)) == (run["id"], ["iostat.txt", "meminfo.txt"])
    assert again["telemetry"]["recordings"][1]["covered"] == 1
    assert api.upload(FILES, experiment="study", **START).status_code == 200
    reimport_all()
    assert explained(api.get(f"runs/{run['id']}/").json()) == explained(again)
    api.delete(f"runs/{run['id']}/")
    api.post("trash/empty/", {})
    assert not KeptFile.objects.exists()


@pytest.mark.parametrize("offsets", [{"a": "NaN"}, {"a": 1e9}, {"\0": 1}, [1], None])
def test_a_bad_offset_is_refused(api, offsets):
    reply = api.patch(f"runs/{api.add_run(LOG)['id']}/", {"clock_offsets": offsets})

    assert reply.status_code == 400
    assert "clock_offsets" in reply.json()["detail"]
