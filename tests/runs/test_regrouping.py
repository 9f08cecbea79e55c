"""Regrouping stored runs, the uploads that follow, and Undo."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.comparisons.models import SavedView
from apps.history.expiry import apply_due_rules
from apps.history.models import ChangePoint, ExpiryRule
from apps.history.tasks import sweep as sweep_history
from apps.runs.importing.reimport import reimport_all
from apps.runs.models import Experiment, RegroupedRun, Run, Upload
from apps.runs.regrouping import applying, tasks, writing
from tests.support.logs import rates, sysbench_log

ROUTE = "experiments/study/regroupings/"
PATTERN = "{variant}/pool{pool}_{concurrency}.txt"
NAMES = ("variant", "workload", "concurrency", "labels", "batch")


def logs(*paths):
    return {path: sysbench_log(rates(100, seconds=2, seed=path)) for path in paths}


STUDY = logs("my/pool2G_8.txt", "my/pool8G_8.txt", "pg/pool2G_8.txt", "pg/pool8G_8.txt")


def regroup(api, action, status=201, **body):
    reply = api.post(ROUTE, {"action": action, **body})
    assert reply.status_code == status, reply.content
    return reply.json()


def preview(api, action, **body):
    return regroup(api, action, 200, dry_run=True, **body)["preview"]


def warnings(api, action, **body):
    return {one["code"]: one["detail"] for one in preview(api, action, **body)["warnings"]}


def undo(api, regrouping, status=200):
    reply = api.post(f"{ROUTE}{regrouping['id']}/undo/", {})
    assert reply.status_code == status, reply.content
    return reply.json()


def shown(*columns, slug="study"):
    runs = Run.objects.filter(experiment__slug=slug).order_by("id")
    return list(runs.values_list(*columns or ("variant", "labels"), flat=len(columns) == 1))


def everything():
    runs = list(Run.stored.order_by("id").values(*NAMES, "origin", "as_read"))
    return runs, list(Experiment.objects.order_by("id").values("colours", "baseline", "keywords"))


def experiment():
    return Experiment.objects.get(slug="study")


TABLES = {
    "eu/bench.csv": "engine,threads,nodes,tps\nmy,8,2,100.5\npg,8,2,200.5\n",
    "us/bench.csv": "engine,threads,nodes,tps\nmy,8,2,300.5\npg,8,2,400.5\n",
}


@pytest.mark.parametrize(
    ("files", "fields", "pattern"),
    [
        (STUDY, {"label": "os=linux"}, "{variant}/pool{ram}_*.txt"),
        (STUDY, {"pattern": "{server}/{variant}_{n}.txt", "label": "pool=all"}, PATTERN),
        (logs("ssd/my/x.txt", "hdd/my/x.txt"), {"batch": "b1"}, "{variant}/{workload}.txt"),
        (STUDY, {"variant": "given"}, "{server}/pool{pool}_*.txt"),
        (TABLES, {"variant_column": "engine"}, "{site}/{workload}.csv"),
        (TABLES, {"variant_column": "engine", "pattern": "{site}/{workload}.csv"}, "{variant}/*.csv"),
        ({"eu/a.csv": "variant,threads,tps\nmy,8,100.5\n"}, {}, "{site}/*.csv"),
        ({"eu/a.csv": "threads,tps\n8,100.5\n16,170.5\n"}, {}, "{site}/*.csv"),
    ],
)
def test_a_pattern_names_runs_as_an_upload_would_and_undo_restores_them(api, files, fields, pattern):
    api.add_runs(files, **fields)
    api.add_runs(files, experiment="fresh", **fields | {"pattern": pattern})
    before = everything()
    regrouping = regroup(api, "pattern", pattern=pattern)
    assert shown(*NAMES, "origin") == shown(*NAMES, "origin", slug="fresh")
    after = everything()
    assert api.upload(files, experiment="study", **fields).json()["status"] == "duplicate"
    assert (reimport_all("study").added, everything()) == (0, after)
    undo(api, regrouping)
    assert everything() == before
    assert not RegroupedRun.objects.exists()


@pytest.mark.parametrize("fields", [{}, {"pattern": "{variant}/x_run{repeat}.txt"}])
def test_the_labels_that_the_first_release_took_from_paths_are_replaced_too(api, fields):
    Experiment.objects.create(slug="study", naming=None)
    api.add_runs(logs("a/x_run1.txt", "a/x_run2.txt"), label="os=linux", **fields)
    for run in Run.objects.all():
        run.as_read.pop("path_labels", None)
        run.save()
    before = everything()
    regrouping = regroup(api, "pattern", pattern="{variant}/x_run{round}.txt")
    assert shown() == [("a", {"os": "linux", "round": number}) for number in "12"]
    undo(api, regrouping)
    assert everything() == before


def test_a_batch_from_the_path_is_undone_and_an_uploads_own_wins(api):
    fields = {"pattern": "*/{variant}.txt"}
    api.add_runs(logs("mon/a.txt"), **fields)
    regrouping = regroup(api, "pattern", pattern="{batch}/{variant}.{kind}")
    api.add_runs(logs("tue/a.txt"), **fields)
    api.add_runs(logs("wed/a.txt"), batch="job", **fields)
    assert shown("batch") == ["mon", "tue", "job"]
    undo(api, regrouping)
    assert shown("batch", "labels") == [(None, {}), (None, {}), ("job", {})]


def test_a_preview_counts_and_changes_nothing_and_unmatched_runs_and_edits_stay(api):
    first, *_, stray = api.add_runs(STUDY | logs("warm-up.txt"), pattern="{variant}.txt")
    api.patch(f"runs/{first['id']}/", {"variant": "mine", "labels": {"pool": "3G", "note": "x"}})
    before = everything()
    found = preview(api, "pattern", pattern=PATTERN)
    assert everything() == before
    assert (found["run_count"], found["unmatched"]) == (3, [{"id": stray["id"], "path": "warm-up.txt"}])
    assert {cell["variant"] for cell in found["after"]["cells"]} == {"mine", "my", "pg", "warm-up"}
    assert [one["code"] for one in found["warnings"]] == ["edited"]
    regroup(api, "pattern", pattern=PATTERN)
    assert shown()[:2] == [("mine", {"pool": "3G", "note": "x"}), ("my", {"pool": "8G"})]
    assert shown()[-1] == ("warm-up", {})


def test_pooling_is_said_but_losing_a_repeat_number_is_none(api):
    api.add_runs(logs("a/1/x1.txt", "a/2/x1.txt", "a/2/x2.txt"), pattern="{variant}/{nodes}/x{repeat}.txt")
    assert warnings(api, "pattern", pattern="{variant}/{nodes}/*.txt") == {}
    assert "pools 3 runs" in warnings(api, "pattern", pattern="{variant}/*/*.txt")["pooled"]
    assert "pooled" in warnings(api, "rename-label", label="nodes", name="round")


def test_a_rename_keeps_the_colour_and_a_job_that_sends_the_old_name_joins_it_until_undo(api):
    api.add_runs(STUDY, pattern=PATTERN)
    api.patch("experiments/study/", {"baseline": "pg"})
    regrouping = regroup(api, "rename-variant", variant="pg", name="a-postgres")
    assert (experiment().colours, experiment().baseline) == ({"my": 0, "a-postgres": 1}, "a-postgres")
    assert api.add_runs(logs("old.txt"), variant="pg")[0]["variant"] == "a-postgres"
    assert api.get(ROUTE).json()["results"][0]["run_count"] == 2
    assert undo(api, regrouping)["undone"] == {"run_count": 3, "edited_count": 0, "warnings": []}
    assert (experiment().colours, experiment().baseline) == ({"my": 0, "pg": 1}, "pg")
    assert api.add_runs(logs("new.txt"), variant="pg")[0]["variant"] == "pg"
    trail = AuditEntry.objects.filter(subject="study").order_by("id").values_list("action", flat=True)
    assert list(trail) == ["experiment.regrouped", "regrouping.undone"]


def test_a_merge_is_said_and_undo_parts_the_runs_again_later_ones_too(api):
    api.add_runs(STUDY, pattern=PATTERN)
    assert warnings(api, "rename-variant", variant="my", name="pg").keys() == {"merged", "pooled"}
    regrouping = regroup(api, "rename-variant", variant="my", name="pg")
    assert experiment().colours == {"pg": 1}
    api.add_runs(logs("my/pool4G_8.txt", "pg/pool4G_8.txt"), pattern=PATTERN)
    undo(api, regrouping)
    assert shown("variant") == ["my", "my", "pg", "pg", "my", "pg"]
    assert experiment().colours == {"my": 0, "pg": 1}


def test_a_grown_folder_follows_every_step_and_they_are_undone_in_turn(api):
    fields = {"pattern": "{variant}/{file}.txt"}
    api.add_runs(STUDY, **fields)
    steps = [
        regroup(api, "pattern", pattern=PATTERN),
        regroup(api, "rename-label", label="pool", name="memory"),
        regroup(api, "swap", label="memory", name="server"),
    ]
    api.add_runs(STUDY | logs("my/pool4G_8.txt"), **fields)
    assert shown()[3:] == [("8G", {"server": "pg"}), ("4G", {"server": "my"})]
    assert "later regrouping first" in undo(api, steps[0], 409)["detail"]
    for last in [("my", {"memory": "4G"}), ("my", {"pool": "4G"}), ("my", {"file": "pool4G_8"})]:
        undo(api, step := steps.pop())
        assert shown()[-1] == last
    undo(api, step, 409)


def test_a_second_pattern_replaces_the_labels_of_the_first_under_whatever_name(api):
    api.add_runs(STUDY, pattern=PATTERN, label="os=linux")
    regroup(api, "rename-label", label="pool", name="memory")
    regroup(api, "rename-label", label="os", name="system")
    regroup(api, "pattern", pattern="{server}/{variant}_*.txt")
    api.add_runs(logs("pg/pool4G_8.txt"), pattern=PATTERN, label="os=linux")
    assert shown()[3:] == [(name, {"system": "linux", "server": "pg"}) for name in ("pool8G", "pool4G")]


def test_a_grown_folder_joins_a_renamed_variant_though_its_name_has_gained_a_folder(api):
    fields = {"pattern": "{variant}/r{repeat}.txt"}
    api.add_runs(logs("ssd/my/r1.txt"), **fields)
    regrouping = regroup(api, "rename-variant", variant="my", name="8.4")
    api.add_runs(logs("ssd/my/r1.txt", "ssd/my/r2.txt", "hdd/my/r1.txt"), **fields)
    assert sorted(shown("variant")) == ["8.4", "8.4", "hdd/my"]
    undo(api, regrouping)
    assert sorted(shown("variant")) == ["hdd/my", "my", "my"]


def test_a_later_uploads_fields_win_over_a_pattern_unless_it_was_applied_to_replace_them(api):
    api.add_runs(STUDY, variant="wrong")
    regroup(api, "pattern", pattern=PATTERN)
    for size, (fields, expected) in enumerate(
        [
            ({"variant": "wrong"}, ("my", {"pool": "0G"})),
            ({"variant": "patched", "label": "pool=9G"}, ("patched", {"pool": "9G"})),
            ({"pattern": "{host}/{variant}_*.txt"}, ("pool2G", {"host": "my"})),
        ]
    ):
        api.add_runs(logs(f"my/pool{size}G_16.txt"), **fields)
        assert shown()[-1] == expected


def test_undo_leaves_edits_alone_and_the_trash_and_moved_runs_keep_in_step(api):
    table = {"t.csv": "variant,threads,pool,tps\n" + "".join(f"my,8,{n}G,{n}00.5\n" for n in range(1, 5))}
    edited, noted, trashed, moved = (f"runs/{run['id']}/" for run in api.add_runs(table))
    api.delete(trashed)
    api.patch(moved, {"experiment": "other"})
    regrouping = regroup(api, "swap", label="pool", name="server")
    api.post(f"trash/{api.get('trash/').json()['results'][0]['id']}/restore/", {})
    assert (shown("variant"), shown(slug="other")) == (["1G", "2G", "3G"], [("my", {"pool": "4G"})])
    assert api.upload(table, experiment="study").json()["status"] == "duplicate"
    api.patch(edited, {"variant": "small"})
    api.patch(noted, {"labels": {"server": "my", "note": "x"}})
    assert undo(api, regrouping)["undone"]["edited_count"] == 1
    assert shown() == [
        ("small", {"server": "my"}),
        ("my", {"note": "x", "pool": "2G"}),
        ("my", {"pool": "3G"}),
    ]


@pytest.mark.parametrize(
    ("body", "query", "expected"),
    [
        (
            {"action": "rename-variant", "variant": "my", "name": "8.4"},
            "baseline=my&contender=variant%3Dmy,pool%3D2G&filter=variant%3Dmy&hide=my&time.base=line%3Dmy",
            "baseline=8.4&contender=variant%3D8.4,pool%3D2G&filter=variant%3D8.4&hide=8.4&time.base=line%3D8.4",
        ),
        (
            {"action": "rename-label", "label": "pool", "name": "host"},
            "x=pool&time.facet=pool&filter=pool%3D2G&label=pool%3D2G&pool=pool",
            "x=label.host&time.facet=label.host&filter=label.host%3D2G&label=host%3D2G&pool=host",
        ),
        (
            {"action": "swap", "label": "pool", "name": "server"},
            "x=pool&series=variant&baseline=my&filter=pool%3D2G",
            "x=variant&series=server&baseline=server%3Dmy&filter=variant%3D2G",
        ),
        ({"action": "pattern", "pattern": "{variant}/pool{ram}_*.txt"}, "x=pool", "x=ram"),
    ],
)
def test_saved_views_follow_and_so_does_one_saved_since(api, body, query, expected):
    api.add_runs(STUDY, pattern=PATTERN)
    SavedView.objects.create(experiment=experiment(), name="Earlier", query=query)
    regrouping = regroup(api, **body)
    assert (regrouping["preview"]["follows"], SavedView.objects.get().query) == (
        ["the view “Earlier”"],
        expected,
    )
    SavedView.objects.create(experiment=experiment(), name="Since", query=expected)
    undo(api, regrouping)
    assert [view.query for view in SavedView.objects.all()] == [query, query]


def test_a_reviewed_change_point_follows_and_is_not_found_again(api):
    rows = [
        f"main,8,c{day},2026-01-{day:02}T01:00Z,{1000 - 300 * (day > 8) + day % 3}" for day in range(1, 15)
    ]
    api.add_runs({"nights.csv": "\n".join(["variant,threads,commit,started_at,tps", *rows])})
    sweep_history()
    ChangePoint.objects.update(state="dismissed")
    regroup(api, "rename-variant", variant="main", name="trunk")
    sweep_history()
    assert list(ChangePoint.objects.values_list("line", "state")) == [("trunk", "dismissed")]


@pytest.mark.parametrize(
    ("match", "name", "expected", "is_said"),
    [
        ("variant!=my", "8.4[a,b]", "variant!=8.4[[]a?b]", False),
        ("variant=my", "pg", "variant=my", False),
        ("variant=pr-*", "pr-1", "variant=pr-*", True),
    ],
)
def test_an_expiry_rule_follows_but_never_widens_unsaid(api, match, name, expected, is_said):
    api.add_runs(STUDY, pattern=PATTERN)
    ExpiryRule.objects.create(experiment=experiment(), match=match, keep_days=1)
    said = regroup(api, "rename-variant", variant="my", name=name)["preview"]["warnings"]
    assert (ExpiryRule.objects.get().match, any(one["code"] == "expiry" for one in said)) == (
        expected,
        is_said,
    )


@pytest.mark.parametrize("successor", ["sweep", "upload"])
def test_one_that_stops_half_way_is_finished_and_expires_nothing_meanwhile(api, monkeypatch, successor):
    api.add_runs(STUDY, pattern=PATTERN)
    Run.objects.update(created_at=timezone.now() - timedelta(days=9))
    ExpiryRule.objects.create(experiment=experiment(), match="variant!=my,variant!=pg", keep_days=1)
    monkeypatch.setattr(writing, "RUNS_AT_ONCE", 1)
    monkeypatch.setattr(applying, "REQUEST_BUDGET_S", -1)
    assert not regroup(api, "rename-variant", variant="my", name="8.4")["finished"]
    apply_due_rules()
    assert shown("variant") == ["8.4", "my", "pg", "pg"]
    assert experiment().is_being_regrouped
    if successor == "sweep":
        tasks.sweep()
    else:
        assert api.upload(STUDY, experiment="study", pattern=PATTERN).json()["status"] == "duplicate"
    apply_due_rules()
    assert shown("variant") == ["8.4", "8.4", "pg", "pg"]
    assert api.get(ROUTE).json()["results"][0]["finished"]


def test_what_cannot_be_done_is_refused_with_its_cause_and_changes_nothing(api):
    api.add_runs(STUDY, pattern=PATTERN, label="os=linux")
    before = everything()
    for body, field in [
        ({"action": "pattern", "pattern": "{variant"}, "pattern"),
        ({"action": "pattern", "pattern": "{variant}.nothing"}, "pattern"),
        ({"action": "pattern", "pattern": PATTERN, "name": "x"}, "name"),
        ({"action": "rename-variant", "variant": "none", "name": "x"}, "variant"),
        ({"action": "rename-variant", "variant": "my", "name": "a\nb"}, "name"),
        ({"action": "rename-label", "label": "none", "name": "x"}, "label"),
        ({"action": "rename-label", "label": "pool", "name": "os"}, "name"),
        ({"action": "rename-label", "label": "pool", "name": "a=b"}, "name"),
        ({"action": "swap", "label": "pool", "name": "variant"}, "name"),
        ({"action": "swap", "label": "pool"}, "name"),
    ]:
        assert regroup(api, status=400, **body)["fields"] == [field]
    rename = {"action": "rename-variant", "variant": "my", "name": "x"}
    assert api.post(f"{ROUTE}?dry_run", rename).status_code == 400
    Upload.objects.create(status=Upload.Status.IMPORTING, fields={"experiment": "study"})
    assert "being imported" in regroup(api, status=409, **rename)["detail"]
    assert everything() == before


def test_regroupings_go_to_the_trash_with_their_experiment(api):
    api.add_runs(STUDY, pattern=PATTERN)
    regroup(api, "rename-variant", variant="my", name="8.4")
    api.delete("experiments/study/")
    assert api.get(ROUTE).status_code == 404
    assert api.add_runs(logs("new.txt"), variant="my")[0]["variant"] == "my"
    api.post("trash/empty/", {})
    assert (Experiment.stored.count(), RegroupedRun.objects.count()) == (1, 0)
