import pytest

from apps.comparisons.study.baselines import default_baseline
from apps.formats.names.label_kinds import is_setting
from tests.comparisons.figures import add_csv, exported, figure
from tests.support.logs import rates, sysbench_log

pytestmark = pytest.mark.any_database

LOADS = (1, 4, 16, 64, 128, 256)


@pytest.fixture
def conclusion(api):
    def ask(**query):
        reply = api.get("experiments/study/conclusion/", **query)
        assert reply.status_code == 200, reply.content
        return reply.json()

    return ask


def ranks(reply):
    return [(one["rank"], one["variant"]) for one in reply["ranking"]]


def test_a_broad_loss_fails_the_gate_though_no_cell_proves_it(results, verdict, api):
    results.noise = 0.04
    loads = range(1, 25)
    results.add("main", loads=loads, repeats=1)
    results.add("new", 890, loads=loads, repeats=1)
    reply = verdict()
    assert {cell["verdict"] for cell in reply["cells"] if cell["main"]} == {"inconclusive"}
    assert (reply["verdict"], reply["overall"]["verdict"]) == ("regression", "regression")
    assert reply["overall"]["ci_low"] < 0.89 < reply["overall"]["ci_high"] < 0.95
    gate = api.get("experiments/study/gate/", baseline="main", contender="new").json()
    assert (gate["exit_code"], gate["sentence"]) == (1, reply["sentence"])
    assert [check["name"] for check in gate["checks"] if check["outcome"] == "failed"] == [
        "throughput overall"
    ]


def test_the_overall_is_given_for_each_value_that_varies(results, verdict):
    for tier, gain in {"2G": 1.04, "32G": 1.2}.items():
        results.add("main", loads=(4, 16), labels={"tier": tier})
        results.add("new", 1000 * gain, loads=(4, 16), labels={"tier": tier})
    reply = verdict()
    by = {(one["dimension"], one["value"]): one["ratio"] for one in reply["by"]}
    middle = (1.04 * 1.2) ** 0.5
    expected = {("tier", "2G"): 1.04, ("tier", "32G"): 1.2, ("concurrency", "4"): middle}
    assert by == pytest.approx(expected | {("concurrency", "16"): middle}, abs=0.01)
    assert [reply["overall"][name] for name in ("cells", "better", "worse")] == [4, 4, 0]
    assert "Most with tier 32G (+20%), least with tier 2G" in reply["sentence"]


def test_a_crossing_is_said_as_one(results, verdict):
    results.add("main", loads=LOADS)
    results.add("new", [1200] * 4 + [700] * 2, loads=LOADS)
    reply = verdict()
    assert (reply["headline"], reply["verdict"]) == ("mixed", "regression")
    assert reply["sentence"].startswith("new is faster than main up to 64 threads")


def test_a_trade_off_is_said_as_one(results, verdict):
    results.add("main", loads=LOADS, stalls=25)
    results.add("new", 940, loads=LOADS)
    reply = verdict()
    assert reply["headline"] == "trade-off"
    assert "slower than main" in reply["sentence"].partition(", but never stalls; main stalls 17%")[0]
    stalls = [cell for cell in reply["cells"] if cell["measure"] == "stall_time"]
    assert {(cell["ratio"], cell["ci_low"]) for cell in stalls} == {(0, None)}


def test_one_cell_that_stalls_less_does_not_make_a_slower_side_an_improvement(results, verdict):
    results.noise = 0.03
    results.add("main", loads=LOADS[:1], repeats=1, stalls=60)
    results.add("main", loads=LOADS[1:], repeats=1)
    results.add("new", 960, loads=LOADS, repeats=1)
    reply = verdict()
    assert "improvement" in {cell["verdict"] for cell in reply["cells"]}
    assert "improvement" not in (reply["verdict"], reply["headline"])


def test_the_sentence_leads_with_the_result_and_not_with_a_missing_cell(results, verdict):
    results.add("main", loads=LOADS)
    results.add("new", 1300, loads=LOADS[:-1])
    sentence = verdict()["sentence"]
    assert sentence.startswith("new is 30% faster than main")
    assert sentence.endswith("new has no run at 256 threads.")


def test_cells_that_were_never_run_are_one_problem(results, verdict):
    results.add("main", loads=(1, 2, 4, 8))
    results.add("new", 1300, loads=(1, 2))
    reply = verdict()
    assert reply["problems"] == [
        "The contender has no run in 2 of the baseline's 4 cells: 4 threads and 8 threads."
    ]
    assert reply["unshared_cells"] == 2


def test_a_lone_pair_is_cautious_until_it_is_given_the_noise(results, verdict):
    results.add("main", repeats=1)
    results.add("new", 880, repeats=1)
    assumed, given = verdict(), verdict(noise="1%")
    assert (assumed["verdict"], assumed["overall"]["basis"]) == ("inconclusive", "assumed")
    assert assumed["overall"]["ci_high"] > 1.1
    assert (given["verdict"], given["overall"]["basis"]) == ("regression", "given")
    assert "The noise (1.0% a run) is the value that you gave." in given["notes"]


def test_long_calm_runs_narrow_a_lone_pairs_interval_but_prove_nothing(api, verdict):
    api.add_run(sysbench_log(rates(1000, 300)), variant="main")
    api.add_run(sysbench_log(rates(850, 300, seed=1)), variant="new")
    reply = verdict(measure="throughput")
    (cell,) = reply["cells"]
    assert (reply["verdict"], cell["basis"]) == ("inconclusive", "within")
    assert 0.93 < cell["ci_low"] / cell["ratio"] < cell["ci_high"] / cell["ratio"] < 1.07
    assert reply["sentence"].startswith("new seems 15% slower than main")
    gate = api.get("experiments/study/gate/", baseline="new", contender="main", must_detect="10%")
    assert gate.json()["exit_code"] == 2


def test_other_variants_tell_the_noise_of_a_few_cells(results, verdict):
    for variant, level in {"main": 1000, "new": 880}.items():
        results.add(variant, level, loads=LOADS[:3], repeats=1)
    alone = verdict()
    for variant in "abc":
        results.add(variant, 950, loads=LOADS[:3], repeats=1)
    helped = verdict()
    assert (alone["verdict"], alone["overall"]["basis"]) == ("inconclusive", "assumed")
    assert (helped["verdict"], helped["overall"]["basis"]) == ("regression", "scatter")
    assert helped["overall"]["ratio"] == alone["overall"]["ratio"]


def test_variants_are_ranked_and_ties_called_ties(results, conclusion, verdict):
    for variant, level in {"pgo-a": 1100, "plain": 1000, "debug": 500, "pgo-b": 1102}.items():
        results.add(variant, level, loads=LOADS)
    reply = conclusion()
    assert (reply["baseline"], ranks(reply)) == (
        "plain",
        [(1, "pgo-b"), (1, "pgo-a"), (3, "plain"), (4, "debug")],
    )
    assert reply["sentence"].startswith(
        "pgo-b and pgo-a are the fastest of 4, and alike: pgo-b is 10% faster"
    )
    overall = verdict("plain", "debug")["overall"]
    assert all(
        reply["ranking"][-1][name] == overall[name] for name in ("ratio", "ci_low", "ci_high", "verdict")
    )
    assert conclusion(baseline="debug")["ranking"][0]["ratio"] == pytest.approx(2.2, abs=0.02)


def test_variants_that_differ_by_chance_have_no_winner(results, conclusion):
    results.noise = 0.03
    for variant in "abcdef":
        results.add(variant, loads=LOADS)
    reply = conclusion()
    assert {rank for rank, _ in ranks(reply)} == {1}
    assert reply["sentence"].startswith("No clear difference overall among 6 variants")


def test_the_lowest_latency_ranks_first(results, conclusion):
    for variant, p95 in {"main": 10, "quick": 5, "slow": 20}.items():
        results.add(variant, p95=p95)
    reply = conclusion(measure="latency_p95_ms")
    assert ranks(reply) == [(1, "quick"), (2, "main"), (3, "slow")]
    assert reply["sentence"].startswith("quick has the lowest p95 latency of 3")


def test_a_baseline_that_stalls_a_little_is_named_between_the_others(results, conclusion):
    for variant, stalls in (("main", 1), ("rough", 9), ("smooth", 0)):
        results.add(variant, stalls=stalls)
    assert "rough stalls 6% of the time, main 0.7%, and smooth never." in conclusion()["sentence"]


def test_it_says_who_wins_where_who_collapses_and_who_stalls(results, conclusion):
    results.add("main", [100, 400, 900, 1000, 1100, 1200], loads=LOADS)
    results.add("eager", [150, 600, 1300, 1500, 1500, 750], loads=LOADS, stalls=6)
    results.add("slow", [90, 300, 700, 800, 900, 1000], loads=LOADS)
    reply = conclusion()
    assert [one["variant"] for one in reply["winners"]] == ["eager"] * 5 + ["main"]
    (eager,), (main,), _ = (one["peaks"] for one in reply["ranking"])
    assert (eager["collapses_at"], eager["loss"]) == (256, pytest.approx(0.5, abs=0.01))
    assert (main["concurrency"], main["still_rising"], main["collapses_at"]) == (256, True, None)
    for said in (
        "main leads at 256 threads.",
        "eager loses 50% of its peak at 256",
        "eager stalls 4% of the time",
    ):
        assert said in reply["sentence"]


def test_a_variant_with_no_cell_in_common_is_not_ranked(results, conclusion):
    for variant, level, load in [("main", 1000, 8), ("a", 1200, 8), ("b", 900, 8), ("apart", 9000, 64)]:
        results.add(variant, level, loads=[load])
    reply = conclusion()
    assert ranks(reply) == [(1, "a"), (2, "main"), (3, "b"), (None, "apart")]
    assert "apart has no cell in common with main." in reply["sentence"]


@pytest.mark.parametrize(
    ("variants", "baseline"),
    [
        (["patched", "main"], "main"),
        (["tuned", "mysql-default", "other"], "mysql-default"),
        (["8.0.44", "5.7.44", "8.0.9"], "5.7.44"),
        (["mysql-8.0.10", "mysql-8.0.9"], "mysql-8.0.9"),
        (["zfs", "ext4", "xfs"], "zfs"),
        (["non-default", "default-cfg"], "default-cfg"),
    ],
)
def test_the_default_baseline_is_the_one_that_a_person_would_pick(variants, baseline):
    assert default_baseline(variants) == baseline


def test_the_chosen_baseline_is_kept_and_serves_the_whole_page(results, conclusion, api):
    for variant, level in {"main": 1000, "a": 1200, "b": 900}.items():
        results.add(variant, level)
    assert api.patch("experiments/study/", {"baseline": "b"}).status_code == 200
    assert conclusion()["baseline"] == api.get("experiments/study/verdict/").json()["baseline"]["name"] == "b"
    assert figure(api, show="ratio")["view"]["base"] == ["variant=b"]


@pytest.mark.parametrize("variants", [2, 3])
def test_the_list_the_page_and_the_exports_carry_the_same_sentence(results, conclusion, api, variants):
    for number in range(variants):
        results.add(f"v{number}", 1000 + 200 * number)
    sentence = conclusion()["sentence"]
    assert sentence.startswith(f"v{variants - 1} is ")
    for text in (
        api.page("/").text,
        api.page("/experiments/study/").text,
        exported(api, "report.html").decode(),
        exported(api, "summary.md").decode().replace("\\", ""),
        api.get("experiments/study/boxes/").json()["summary"],
    ):
        assert sentence in text


def test_an_unknown_baseline_is_named(results, api):
    results.add("main")
    results.add("new")
    reply = api.get("experiments/study/conclusion/", baseline="mian")
    assert (reply.status_code, "mian" in reply.text) == (400, True)


def test_every_query_of_a_table_is_judged(api, verdict, conclusion):
    times = {"main": (10, 20, 5), "new": (8, 60, 15), "other": (11, 22, 5.5)}
    rows = [
        (variant, *(round(time * luck, 3) for time in row))
        for variant, row in times.items()
        for luck in (0.99, 1.002, 1.01)
    ]
    add_csv(api, "variant,Q1,Q2,Q3", *rows)
    reply = verdict()
    assert [cell["verdict"] for cell in reply["cells"]] == ["improvement", "regression", "regression"]
    assert (reply["verdict"], reply["headline"]) == ("regression", "mixed")
    assert reply["overall"]["ratio"] == pytest.approx((0.8 * 3 * 3) ** (1 / 3))
    assert "(Q1)" in reply["sentence"]
    ranked = conclusion()
    assert ranks(ranked) == [(1, "main"), (2, "other"), (3, "new")]
    assert [one["variant"] for one in ranked["winners"]] == ["new", "main", "main"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"level": 1100, "p95": 100}, "But new has 10 times the p95 latency of main."),
        ({"level": 3000, "options": {"scale": "1"}}, "The variants differ in scale."),
        ({"level": [1500] * 3 + [667] * 3}, "new is faster than main up to 16 threads"),
    ],
)
def test_the_ranking_keeps_what_is_to_be_said_against_a_variant(results, conclusion, fields, said):
    for variant in ("main", "other"):
        results.add(variant, loads=LOADS, options={"scale": "100"})
    results.add("new", loads=LOADS, **fields)
    assert said in conclusion()["sentence"]


def test_variants_that_ran_different_cells_are_ordered_by_those_that_they_share(results, conclusion):
    results.add("main", [100, 200, 300], loads=LOADS[:3])
    results.add("a", 150, loads=LOADS[:1])
    results.add("b", [190, 220, 330], loads=LOADS[:3])
    assert ranks(conclusion()) == [(1, "b"), (2, "a"), (3, "main")]


def test_stalls_in_every_run_are_said_even_if_too_few_to_prove(results, verdict):
    results.add("main", loads=LOADS[:2], repeats=2)
    results.add("new", loads=LOADS[:2], repeats=2, stalls=2)
    reply = verdict(threshold="5%")
    assert "regression" not in {cell["verdict"] for cell in reply["cells"]}
    assert reply["headline"] == "inconclusive"
    assert "new stalls 1.3% of the time; main never stalls." in reply["sentence"]


def test_a_setting_that_only_one_side_has_is_held_against_the_other_side(results, verdict, api):
    results.add("main")
    for nodes, level in {"2": 800, "8": 3000}.items():
        results.add("new", level, labels={"nodes": nodes})
    judged = {cell["setup"]: cell["ratio"] for cell in verdict()["cells"] if cell["main"]}
    assert judged == pytest.approx({"nodes=2": 0.8, "nodes=8": 3}, rel=0.02)
    traces = figure(api, chart="bars", show="ratio")["panels"][0]["traces"]
    drawn = sorted(point["y"] for trace in traces for point in trace["points"])
    assert drawn == pytest.approx([judged["nodes=2"], 1, judged["nodes=8"]])


def test_a_third_variant_that_sweeps_a_label_leaves_a_pairs_ratio_drawn(results, verdict, api):
    for variant, size, level in [
        ("main", "1G", 1000),
        ("new", "2G", 800),
        ("z", "1G", 900),
        ("z", "2G", 900),
    ]:
        results.add(variant, level, labels={"bp": size})
    panels = figure(api, chart="table", show="ratio")["panels"]
    drawn = [point["y"] for panel in panels for trace in panel["traces"] for point in trace["points"]]
    assert pytest.approx(verdict()["overall"]["ratio"]) in drawn


def test_sides_in_different_units_are_said_to_be(results, verdict):
    results.add("main")
    results.add("new", throughput_unit="qps")
    assert "new's runs at 8 threads have qps, and the baseline's tps" in verdict()["sentence"]


def test_the_kept_baseline_follows_a_rename(results, conclusion, api):
    results.add("main")
    runs = results.add("b", 900)
    api.patch("experiments/study/", {"baseline": "b"})
    for run in runs:
        api.patch(f"runs/{run.pk}/", {"variant": "renamed"})
    assert conclusion()["baseline"] == "renamed"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("build", "gcc12", True),
        ("build", "O2", True),
        ("build", "1742", False),
        ("file", "100G", True),
        ("file", "a.txt", False),
        ("synchronous_commit", "off", True),
        ("innodb_flush_log_at_trx_commit", "2", True),
        ("server_commit", "3fa9c1e", False),
    ],
)
def test_a_name_that_mostly_counts_may_hold_a_setting(name, value, expected):
    assert is_setting(name, value) == expected
