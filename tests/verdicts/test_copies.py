"""A copy is not a repeat, and a bare header does not hold up a later build."""

import pytest

from tests.comparisons.figures import figure
from tests.formats.uploads import tarred
from tests.support.logs import rates, sysbench_log

pytestmark = pytest.mark.any_database

LEVELS = {"main": 1000, "new": 990}
HEADER = sysbench_log([], finished=False)


def gate(api, **query):
    return api.get("experiments/study/gate/", baseline="main", contender="new", **query).json()


def add(api, kind, **fields):
    if kind == "table":
        rows = "".join(f"{variant},8,{level}\n" for variant, level in LEVELS.items())
        return api.add_runs({"t.csv": f"variant,threads,tps\n{rows}"}, **fields)
    return api.add_runs(
        {f"{name}_8.txt": sysbench_log(rates(level)) for name, level in LEVELS.items()}, **fields
    )


@pytest.mark.parametrize("kind", ["log", "table"])
@pytest.mark.parametrize("field", ["label", "batch"])
def test_copies_under_other_fields_count_once_everywhere(api, kind, field):
    def figures():
        cell = gate(api, must_detect="10%")["cells"][0]
        boxes = api.get("experiments/study/boxes/").json()["boxes"]
        (trace,) = figure(api, chart="bars", x="variant", facet="none")["panels"][0]["traces"]
        drawn = [point["run_ids"] for point in trace["points"]]
        return [cell["ci_low"], cell["ci_high"], [box["run_ids"] for box in boxes], drawn]

    add(api, kind, **{field: "repeat=1"})
    before = figures()
    for number in (2, 3, 4):
        assert "copy" in add(api, kind, **{field: f"repeat={number}"})[0]["warnings"][-1]
    assert figures() == before
    reply = gate(api, must_detect="10%")
    assert (reply["exit_code"], len(reply["left_out"]) >= 3) == (2, True)


def test_a_copy_counts_once_its_original_is_excluded_or_filtered_away(api):
    first, second = (add(api, "log", label=f"site={site}") for site in "ab")

    def counted(**query):
        return [box["run_ids"] for box in api.get("experiments/study/boxes/", **query).json()["boxes"]]

    assert counted(label="site=b") == [[run["id"]] for run in second]
    api.patch(f"runs/{first[0]['id']}/", {"excluded": "wrong site"})
    assert counted() == [[second[0]["id"]], [first[1]["id"]]]


def test_a_stale_log_under_a_new_commit_is_no_step_of_the_history_and_is_named_in_the_verdict(api):
    for commit, seed in (("c1", 1), ("c2", 2), ("c3", 2)):
        api.add_run(sysbench_log(rates(1000, seed=seed)), variant="main", label=f"commit={commit}")
    series = api.get("experiments/study/history/").json()["series"][0]
    assert [point["commit"] for point in series["points"]] == ["c1", "c2"]
    assert "the same output as the baseline" in " ".join(
        api.get("experiments/study/verdict/").json()["notes"]
    )


@pytest.mark.parametrize(
    ("leftover", "later", "exit_code"),
    [
        ({}, {}, 0),
        ({"batch": "job"}, {"batch": "job"}, 0),
        ({"batch": "job", "label": "repeat=1"}, {"batch": "job", "label": "repeat=2"}, 2),
    ],
    ids=["another build", "its own file, grown", "another repeat of its job"],
)
def test_a_bare_header_does_not_hold_up_a_later_good_build(api, leftover, later, exit_code):
    logs = "".join(sysbench_log(rates(1000, seed=seed)) for seed in range(3))
    api.add_runs({"run.txt": logs}, variant="main", batch=later.get("batch", ""))
    api.add_run(HEADER, variant="new", **leftover)
    assert gate(api)["exit_code"] == 2
    api.add_run(sysbench_log(rates(1000, seed=7)), variant="new", **later)
    assert gate(api)["exit_code"] == exit_code


def test_the_page_names_pooled_archives_until_they_are_told_apart(api):
    for disk in ("ssd", "hdd"):
        (run,) = api.add_runs({f"{disk}.tgz": tarred({"mysql_8.txt": sysbench_log(rates(100, seed=disk))})})
    assert "Runs from hdd.tgz and ssd.tgz" in figure(api)["warnings"][0]
    assert "<td>hdd.tgz</td>" in api.page("/experiments/study/").text
    assert "hdd" not in api.page(api.post("shares/", {"experiment": "study"}).json()["url"]).text
    api.patch(f"runs/{run['id']}/", {"variant": "hdd"})
    assert figure(api)["warnings"] == []
