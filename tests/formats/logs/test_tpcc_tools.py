"""HammerDB, go-tpc and tpcc-mysql. Expected figures are those printed in the fixtures."""

import numpy as np
import pytest

from tests.formats.logs.reading import column, fixture, folder, read_files, results, run_of, runs_of, warned


def headline(run):
    return run.concurrency, run.throughput, run.throughput_unit, run.complete


@pytest.mark.parametrize(
    ("name", "expected", "tpm"),
    [
        ("2-old-wording", (4, 15200, "NOPM", True), 46100),
        ("3-etprof", (1, 9900, "NOPM", True), 29800),
        ("4-console", (2, 38000, "NOPM", True), 88000),
        ("4-job", (2, 38000, "NOPM", True), 88000),
        ("4-failed-user", (2, 21000, "NOPM", False), 48500),
    ],
)
def test_hammerdb_gives_nopm_in_every_wording(name, expected, tpm):
    run = run_of(fixture(f"hammerdb/{name}.txt"))
    assert (headline(run), run.measures["tpm"].value) == (expected, tpm)


def test_hammerdbs_counter_is_tpm_and_leaves_out_the_ramp_up():
    text = fixture("hammerdb/4-console.txt")
    run = run_of(text)
    assert (column(run, "tpm")[:2], column(run, "t_s")[-1]) == ([95022, 97320], 120)
    assert run.series["throughput"].mean() == pytest.approx(38000, rel=1e-4)
    assert warned(run, "gives TPM")
    unfinished = run_of(text.partition("Vuser 1:Test complete")[0])
    assert (unfinished.throughput_unit, unfinished.complete) == ("tpm", False)


def test_hammerdbs_three_logs_are_joined_run_by_run():
    first, second = read_files(folder("hammerdb/4-logs")).runs
    assert [headline(first), headline(second)] == [(2, 20000, "NOPM", True), (4, 30000, "NOPM", True)]
    assert [len(run.series["t_s"]) for run in (first, second)] == [12, 12]
    assert [(one.name, one.latency_ms["p95"]) for one in second.operations[:2]] == [
        ("NEWORD", 12.4),
        ("PAYMENT", 5.6),
    ]


@pytest.mark.parametrize(("tpm", "runs"), [(46000, 1), (9000, 2)])
def test_a_counter_joins_a_console_without_times_only_if_it_shows_that_work(tpm, runs):
    counter = "Hammerdb Transaction Counter Log @ Wed May 01 12:00:00 UTC 2024\n" + "".join(
        f"{tpm} MSSQLServer tpm @ Wed May 01 12:0{at // 6}:{at % 6}0 UTC 2024\n" for at in range(19)
    )
    console = (
        "Vuser 1:Beginning rampup time of 1 minutes\nVuser 1:Timing test period of 2 in minutes\n"
        "Vuser 1:TEST RESULT : System achieved 15200 NOPM from 46100 SQL Server TPM\n"
    )
    found = runs_of(console + counter)
    assert (len(found), found[0].throughput, len(found[-1].series["t_s"])) == (
        runs,
        15200,
        [12, 19][runs - 1],
    )


def test_failed_virtual_users_fail_the_run():
    assert "Lost connection" in run_of(fixture("hammerdb/4-failed-user.txt")).error
    refused = run_of(fixture("hammerdb/4-refused.txt"))
    assert (refused.throughput, "Access denied" in refused.error) == (None, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (fixture("hammerdb/4-build.txt"), "schema build"),
        (fixture("hammerdb/4-logs/hdbxtprofile.log"), "only HammerDB's time profile"),
        (fixture("go-tpc/1.0.7-prepare.txt"), "`prepare`"),
    ],
    ids=["build", "profile", "prepare"],
)
def test_what_is_no_run_says_what_it_is(text, words):
    reading = read_files({"run.txt": text})
    assert (reading.runs, words in reading.problems[0].detail) == ((), True)


def test_go_tpc_has_a_rate_and_latencies_for_each_transaction():
    run = run_of(fixture("go-tpc/1.0.7-run.txt"))
    assert (headline(run), run.warnings) == ((4, 12114.5, "tpmC", True), ())
    assert column(run, "throughput") == column(run, "NEW_ORDER:throughput") == [10800, 11700, 11820, 13560]
    payment = run.operations[1]
    assert (payment.name, payment.count, payment.errors, payment.latency_ms["p95"]) == (
        "PAYMENT",
        930,
        1,
        13.1,
    )
    assert len(run.operations) == 5


def test_go_tpcs_table_and_json_read_alike():
    table, json = (run_of(fixture(f"go-tpc/{style}.txt")) for style in ("table", "json"))
    assert headline(table) == headline(json) == (16, 2700, "tpmC", True)
    assert table.operations == json.operations


def test_go_tpcs_silence_during_a_stall_becomes_idle_intervals():
    """The server was stopped for six seconds, from about the fifth."""
    run = run_of(fixture("go-tpc/1.0.7-stall.txt"))
    assert run.series["t_s"][run.series["throughput"] == 0].tolist() == [6, 7, 8, 9, 10]
    assert warned(run, "filled in")


def test_go_tpcs_errors():
    ignored, fatal = (
        run_of(fixture(f"go-tpc/1.0.7-{name}.txt")) for name in ("ignored-errors", "thread-gives-up")
    )
    assert (ignored.complete, ignored.measures["failed"].value) == (True, 27)
    assert warned(ignored, "27 of 2,114")
    assert (fatal.complete, "invalid connection" in fatal.error) == (False, True)


@pytest.mark.parametrize(
    ("name", "tpmc", "first", "intervals"),
    [("first", 17780, 17820, 3), ("old", 17796, 17760, 5), ("percona", 16400, 17520, 12)],
)
def test_each_form_of_tpcc_mysql(name, tpmc, first, intervals):
    run = run_of(fixture(f"tpcc-mysql/{name}.txt"))
    assert headline(run) == (8, tpmc, "tpmC", True)
    assert (column(run, "throughput")[0], len(run.series["t_s"])) == (first, intervals)
    assert np.mean(run.series["throughput"]) == pytest.approx(tpmc, rel=0.01)
    assert [one.name for one in run.operations][:2] == ["New-Order", "Payment"]


def test_a_failed_constraint_check_is_named():
    run = run_of(fixture("tpcc-mysql/percona.txt"))
    assert run.measures["failed_checks"].value == 1
    assert warned(run, "constraint checks: New-Order")


def test_one_file_may_hold_the_runs_of_all_three_twice():
    names = ("hammerdb/2-old-wording.txt", "go-tpc/1.0.7-run.txt", "tpcc-mysql/old.txt")
    runs = runs_of("".join(map(fixture, names)) * 2)
    assert [run.throughput for run in runs] == [15200, 12114.5, 17796] * 2


def test_go_tpc_latencies_that_contradict_their_sum_are_left_out():
    run = run_of(
        "[Summary] NEW_ORDER - Takes(s): 60.0, Count: 1000, TPM: 1000.0, Sum(ms): 200000.0, Avg(ms): 0.3, "
        "50th(ms): 0.5, 90th(ms): 0.5, 95th(ms): 0.5, 99th(ms): 0.5, 99.9th(ms): 0.5, Max(ms): 0.5\n"
    )
    assert (run.throughput, run.latency_ms) == (1000, {"avg": 200})
    assert any("contradict their sum" in warning for warning in run.warnings)


@pytest.mark.parametrize(("queries", "workload"), [(1, "ch"), (0, "tpcc")])
def test_go_tpc_with_analytical_queries_is_another_workload(queries, workload):
    run = run_of(
        f"Finished: 8 OLTP workers, {queries} OLAP workers\n"
        "[Summary] NEW_ORDER - Takes(s): 60.0, Count: 1000, TPM: 1000.0\n"
    )
    assert (run.workload, run.throughput) == (workload, 1000)


def test_a_profile_printed_after_its_run_stays_with_it_among_other_files():
    profile = fixture("hammerdb/4-logs/hdbxtprofile.log")
    text = fixture("hammerdb/4-console.txt") + profile
    runs = read_files({"a.txt": text, "b.txt": text.replace("38000", "39000")}).runs
    assert [(run.paths, len(run.operations)) for run in runs] == [(("a.txt",), 5), (("b.txt",), 5)]


def test_tpcc_mysql_without_percent_signs_and_with_its_result_on_one_line():
    text = fixture("tpcc-mysql/percona.txt")
    changed = text.replace("95%:", "95:").replace("99%:", "99:").replace("<TpmC>\n", "<TpmC>")
    assert results(run_of(changed)) == results(run_of(text))


def test_hammerdbs_warehouses_are_the_total_and_not_one_users_share():
    said = "Vuser 2:Assigned 2 WIDs = 1 3 based on VU count 2, Warehouses = 2 out of 4\nVuser 2:Processing"
    assert (
        run_of(fixture("hammerdb/4-console.txt").replace("Vuser 2:Processing", said)).options["warehouses"]
        == "4"
    )


def test_tpcc_mysqls_results_count_without_the_lines_before_them():
    text = fixture("tpcc-mysql/percona.txt")
    first, second = runs_of(2 * text[text.index("<Raw Results>") :])
    assert first.operations == second.operations == run_of(text).operations
