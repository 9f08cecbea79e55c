import pytest

from apps.runs.models import Run
from tests.support.logs import rates, sysbench_log

pytestmark = pytest.mark.any_database

LOADS = (1, 4, 8, 16, 32, 64)


def verdicts(reply, measure="throughput"):
    return [cell["verdict"] for cell in reply["cells"] if cell["measure"] == measure]


def test_it_says_where_the_contender_is_faster_and_by_how_much(results, verdict):
    results.noise = 0.004
    before = results.add("fsync", loads=LOADS)
    results.add("O_DIRECT", [1000] * 3 + [1120] * 3, loads=LOADS)
    reply = verdict("fsync", "O_DIRECT")
    assert reply["verdict"] == "improvement"
    assert reply["sentence"] == (
        "O_DIRECT is 5.7% faster than fsync (3 to 8%), in 4 of 6 cells. "
        "The gap is 12% from 16 threads up, and within 2% below."
    )
    cell = reply["cells"][5]
    assert (cell["concurrency"], cell["measure"]) == (64, "throughput")
    assert cell["ci_low"] < cell["ratio"] == pytest.approx(1.12, abs=0.01)
    assert cell["baseline_run_ids"] == [run.pk for run in before[-3:]]
    swapped = verdict("O_DIRECT", "fsync")
    assert swapped["verdict"] == "regression"
    assert swapped["cells"][5]["ci_high"] == pytest.approx(1 / cell["ci_low"])


def test_a_loss_in_one_cell_outweighs_gains_in_others(results, verdict):
    results.add("main", loads=LOADS)
    results.add("new", [900] + [1200] * 5, loads=LOADS)
    reply = verdict()
    assert reply["verdict"] == "regression"
    assert "slower" in reply["sentence"].partition("at 1 thread, but")[0]


def test_unchanged_means_that_every_interval_lies_within_the_threshold(results, verdict):
    results.noise = 0.02
    results.add("main", loads=LOADS)
    results.add("new", loads=LOADS)
    wide = verdict(threshold="15%")
    assert wide["verdict"] == "unchanged"
    assert all(0.85 <= cell["ci_low"] <= cell["ci_high"] <= 1.15 for cell in wide["cells"])
    narrow = verdict()
    assert narrow["verdict"] == "inconclusive"
    assert 0.05 < narrow["detectable_loss"] < 0.15
    assert "would have been detected" in narrow["sentence"]
    assert "more repeats a side" in narrow["sentence"]


def test_a_real_loss_below_the_threshold_is_no_regression(results, verdict):
    results.add("main", loads=LOADS)
    results.add("new", 950, loads=LOADS)
    assert verdict()["verdict"] == "regression"
    assert verdict(threshold=0.1)["verdict"] == "unchanged"


@pytest.mark.parametrize(("level", "expected"), [(800, "inconclusive"), (500, "regression")])
def test_one_run_a_side_calls_only_a_gross_change(results, verdict, level, expected):
    results.add("main", repeats=1)
    results.add("new", level, repeats=1)
    reply = verdict()
    assert reply["verdict"] == expected
    assert "only a large change is reported" in " ".join(reply["notes"])


def test_single_runs_that_swing_both_ways_are_taken_for_noise(results, verdict):
    results.add("main", loads=(1, 4), repeats=1)
    results.add("new", [490, 1520], loads=(1, 4), repeats=1)
    assert verdict()["verdict"] == "inconclusive"


def test_one_run_a_side_borrows_the_noise_of_earlier_variants(results, verdict):
    for version in range(6):
        results.add(f"v{version}", 1000 + 100 * version)
    results.add("main", repeats=1)
    results.add("new", 900, repeats=1)
    assert verdict()["verdict"] == "regression"


def test_higher_tail_latency_is_a_regression(results, verdict):
    results.add("main", loads=LOADS)
    results.add("new", loads=LOADS, p95=13)
    reply = verdict()
    assert verdicts(reply, "latency_p95_ms") == ["regression"] * 6
    assert reply["sentence"].startswith("new has 30% higher p95 latency")
    assert verdict(measure="throughput")["verdict"] == "unchanged"


def test_one_step_of_sysbenchs_rounding_is_not_called(results, verdict):
    results.noise = 0
    results.add("main", p95=0.05)
    results.add("new", p95=0.06)
    assert verdicts(verdict(), "latency_p95_ms") == ["inconclusive"]


@pytest.mark.parametrize(
    ("loads", "stalls", "expected"),
    [((8,), 6, "regression"), ((8,), 1, "inconclusive"), (LOADS, 1, "regression")],
)
def test_stalls_are_called_when_too_many_for_chance(results, verdict, loads, stalls, expected):
    results.add("main", loads=loads)
    results.add("new", loads=loads, stalls=stalls)
    assert verdict()["verdict"] == verdict(measure="stall_time")["verdict"] == expected


def test_rate_limited_runs_are_judged_on_latency(results, verdict):
    results.add("main", loads=LOADS, target_rate=1000)
    results.add("new", loads=LOADS, target_rate=1000, p95=8)
    reply = verdict()
    assert reply["verdict"] == "improvement"
    assert verdicts(reply) == []


def test_any_measure_can_be_judged_in_its_own_direction(results, verdict):
    def costing(cpu, read):
        costs = {"cpu_per_transaction": cpu, "disk_read_per_transaction": read}
        return {name: {"value": value, "unit": "", "lower_is_better": True} for name, value in costs.items()}

    results.add("main", measures=costing(2.0, 0))
    results.add("new", measures=costing(2.4, 0))
    assert verdict(measure="cpu_per_transaction")["sentence"].startswith("new has 20% higher cpu per")
    assert verdict(measure="disk_read_per_transaction")["verdict"] == "unchanged"


def test_incomplete_and_excluded_runs_are_left_out_and_named(results, verdict):
    results.add("main")
    results.add("new")
    (cut,) = results.add("new", 100, repeats=1, complete=False)
    (excluded,) = results.add("main", 5000, repeats=1, excluded="a backup ran")
    reply = verdict(threshold=0.05)
    assert reply["verdict"] == "unchanged"
    assert {entry["run_id"]: entry["reason"] for entry in reply["left_out"]} == {
        cut.pk: "incomplete",
        excluded.pk: "excluded: a backup ran",
    }
    assert "Left out: 1 run (incomplete)." in reply["notes"]


def test_the_sides_are_paired_within_each_batch(results, verdict):
    for number, luck in enumerate((1000, 1400, 700, 1150)):
        results.add("main", luck, loads=LOADS, repeats=1, batch=f"job-{number}")
        results.add("new", 0.94 * luck, loads=LOADS, repeats=1, batch=f"job-{number}")
    (lonely,) = results.add("new", 3000, repeats=1, batch="job-9")
    reply = verdict()
    assert verdicts(reply) == ["regression"] * 6
    assert reply["cells"][2]["ratio"] == pytest.approx(0.94, abs=0.01)
    assert reply["left_out"] == [{"run_id": lonely.pk, "reason": "no baseline in its batch"}]


def test_the_luck_of_another_batch_is_no_regression(results, verdict):
    results.add("main", loads=LOADS, batch="monday")
    results.add("new", 950, loads=LOADS, batch="tuesday")
    reply = verdict()
    assert reply["verdict"] == "inconclusive"
    assert "Run both sides in one batch." in " ".join(reply["notes"])


@pytest.mark.parametrize(
    "setups",
    [
        ({"options": {"scale": "1"}}, {"options": {"scale": "100"}}),
        ({"labels": {"nodes": "2"}}, {"labels": {"nodes": "4"}}),
    ],
)
def test_unlike_runs_get_cells_of_their_own(results, verdict, setups):
    for level, loss, setup in zip((1000, 5000), (1, 0.8), setups, strict=True):
        results.add("main", level, **setup)
        results.add("new", level * loss, **setup)
    assert verdicts(verdict(threshold=0.05)) == ["unchanged", "regression"]


@pytest.mark.parametrize(("name", "cells"), [("nodes", 3), ("round", 1), ("test_run", 1)])
def test_a_label_with_one_run_a_value_makes_cells_unless_it_only_counts(results, verdict, name, cells):
    for value in "123":
        results.add("main", repeats=1, labels={name: value})
        results.add("new", repeats=1, labels={name: value})
    assert len(verdicts(verdict())) == cells


@pytest.mark.parametrize(
    ("before", "after", "problems"), [((2, 4), (4,), 1), ((2,), (2, 4), 0), ((2, 4), (4, 8), 1)]
)
def test_a_sweep_that_the_other_side_has_one_value_of_is_not_pooled(
    results, verdict, before, after, problems
):
    for variant, sizes in (("main", before), ("new", after)):
        for nodes in sizes:
            results.add(variant, 500 * nodes, labels={"nodes": str(nodes)})
    reply = verdict(measure="throughput")
    assert [cell["ratio"] for cell in reply["cells"]] == [pytest.approx(1, abs=0.02)]
    assert reply["problems"] == ["The contender has no run at nodes=2, 8 threads."] * problems
    assert (
        reply["first_problem"]
        == f"{reply['contender']['title']} has no run at nodes=2, 8 threads." * problems
    )


def test_sides_may_share_some_of_their_runs(results, verdict):
    results.add("new", batch="first", labels={"os": "linux"})
    results.add("main", batch="second", labels={"os": "bsd"})
    results.add("main", batch="third", labels={"os": "linux"})
    assert verdict(contender="os=linux")["baseline"]["batches"] == ["second"]


def test_it_says_when_the_sides_are_not_set_up_alike(results, verdict):
    results.add("main", options={"hardware": "8 x Xeon"})
    results.add("new", 2000, options={"hardware": "64 x Epyc"})
    assert verdict()["sentence"].endswith("The sides differ in hardware.")


def test_it_agrees_with_the_boxes_on_uploaded_logs(api, verdict):
    for variant, level, warmup_s in (("main", 1000, 0), ("new", 800, 15)):
        logs = {f"{n}.txt": sysbench_log(rates(level, warmup_s=warmup_s, seed=level + n)) for n in range(2)}
        api.add_runs(logs, variant=variant)
    main, new = api.get("experiments/study/boxes/").json()["boxes"]
    cell = verdict()["cells"][0]
    assert cell["ratio"] == pytest.approx(0.8, abs=0.005)
    assert (cell["baseline"], cell["contender"]) == pytest.approx((main["result"], new["result"]), rel=1e-5)


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ({"baseline": "nope"}, "The variants are: main, new."),
        ({"contender": "branch=x"}, "No run has branch=x."),
        ({"contender": "=x"}, "key=value"),
        ({"threshold": "95"}, "such as 0.05 or 5%"),
        ({"threshold": "nan"}, "number is required"),
        ({"measure": "speed"}, "They have: throughput"),
        ({"contender_commit": "abc"}, "commit=abc"),
        ({"baseline": "new"}, "no run from before the contender's"),
    ],
)
def test_a_wrong_question_is_refused_with_its_cause(api, results, query, detail):
    results.add("main")
    results.add("new")
    reply = api.get("experiments/study/verdict/", **{"baseline": "main", "contender": "new"} | query)
    assert reply.status_code == 400
    assert detail in reply.json()["detail"]


def test_its_queries_do_not_grow_with_the_runs(results, verdict, django_assert_max_num_queries):
    results.add("main", loads=LOADS)
    results.add("new", loads=LOADS)
    Run.objects.update(batch="job")
    with django_assert_max_num_queries(6):
        verdict()


def test_cells_of_a_size_are_in_its_order(results, verdict):
    for variant in ("main", "new"):
        for size in ("2G", "512M", "16G"):
            results.add(variant, labels={"pool": size})
    cells = verdict("main", "new", measure="throughput")["cells"]
    assert [cell["setup"] for cell in cells] == ["pool=512M", "pool=2G", "pool=16G"]
