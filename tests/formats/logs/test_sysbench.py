import re

import pytest

from tests.formats.logs.reading import (
    SYSBENCH_HEADER,
    column,
    fixture,
    read_files,
    run_of,
    runs_of,
    sysbench_line,
    warned,
)

TYPED_RATES = [380.5, 410.25, 409.25]


def read(name):
    return run_of(fixture(f"sysbench/{name}.txt"))


def test_an_oltp_run_gives_its_summary_and_every_column():
    run = read("1.0-oltp")
    assert (run.tool, run.tool_version, run.concurrency, run.complete) == ("sysbench", "1.0.20", 2, True)
    assert (run.throughput, run.throughput_unit, run.duration_s) == (383.52, "tps", 4.0072)
    assert run.latency_ms == {"min": 1.12, "avg": 5.2, "max": 1005.3, "p95": 7.84}
    assert column(run, "t_s") == [1, 2, 3, 4]
    assert column(run, "throughput") == [646.39, 85.03, 355.94, 447.04]
    parts = run.series["reads_per_s"] + run.series["writes_per_s"] + run.series["other_per_s"]
    assert parts == pytest.approx(run.series["qps"], abs=0.02)
    assert (run.workload, run.started_at, run.warnings) == (None, None, ())


@pytest.mark.parametrize(
    ("name", "latency_column"),
    [
        ("0.4.12.10-oltp", "latency_p99_ms"),
        ("0.5-a", None),
        ("0.5-b", None),
        ("0.5-c", "latency_p95_ms"),
        ("0.5-d", "latency_p95_ms"),
        ("0.5-e", "latency_p95_ms"),
        ("0.5-microseconds", "latency_p95_ms"),
        ("1.1-oltp", "latency_p95_ms"),
    ],
)
def test_every_interval_layout_gives_the_same_run(name, latency_column):
    run = read(name)
    assert (run.throughput, run.concurrency, run.duration_s, run.complete) == (399.98, 8, 30.0015, True)
    assert column(run, "throughput") == TYPED_RATES
    assert run.measures["qps"].value == 7999.6
    assert run.measures["errors"].value == 3
    latencies = {name: column(run, name) for name in run.series if name.startswith("latency")}
    assert latencies == ({latency_column: [41.25] * 3} if latency_column else {})
    assert run.warnings == ()


@pytest.mark.parametrize(("name", "average_ms"), [("0.4.12-oltp", 19.99), ("0.4.8-seconds", 20.0)])
def test_version_0_4_has_only_a_summary(name, average_ms):
    run = read(name)
    assert (run.throughput, run.latency_ms["avg"], run.series, run.complete) == (
        399.98,
        average_ms,
        None,
        True,
    )


@pytest.mark.parametrize(
    ("name", "workload", "throughput", "unit"),
    [
        ("0.4.12-cpu", "cpu", 399.98, "eps"),
        ("0.4.12-memory", "memory", 399.98, "MiB/s"),
        ("0.5-fileio", "fileio", 799.96 / 1024, "MiB/s"),
        ("1.0-cpu", "cpu", 2819.65, "eps"),
        ("1.0-memory", "memory", 3634.74, "MiB/s"),
        ("1.0-fileio", "fileio", 861.22, "MiB/s"),
        ("1.0-threads", None, 235.9558, "eps"),
        ("1.0-mutex", None, 4.2382, "eps"),
        ("1.1-fileio", "fileio", 6.25, "MiB/s"),
    ],
)
def test_the_other_tests_have_their_own_units(name, workload, throughput, unit):
    run = read(name)
    assert (run.workload, run.throughput, run.throughput_unit) == (workload, throughput, unit)
    assert (run.complete, run.warnings) == (True, ())


def test_fileio_adds_up_reads_and_writes():
    run = read("1.1-fileio")
    assert column(run, "throughput") == [6.25] * 3
    assert run.measures["iops"].value == 400
    assert run.options["file-test-mode"] == "rndrw"


@pytest.mark.parametrize(("hook", "first_tps"), [("csv", 647.13), ("json", 1046.1), ("default", 882.14)])
def test_hooks_take_their_percentile_from_the_summary(hook, first_tps):
    run = read(f"1.0-hook-{hook}")
    assert (run.intervals, column(run, "throughput")[0], run.warnings) == (4, first_tps, ())
    assert "latency_p95_ms" in run.series


@pytest.mark.parametrize(("hook", "tps"), [("csv", 651.54), ("json", 578.71)])
def test_a_cumulative_hook_is_the_summary_and_not_an_interval(hook, tps):
    run = read(f"1.0-hook-{hook}-total")
    assert (run.throughput, run.intervals, run.complete) == (tps, 4, True)
    assert "latency_percentile_ms" in run.series


def test_a_last_hook_row_without_threads_is_an_interval_if_it_is_not_the_mean():
    run = run_of(
        "1,2,100.00,9.00,9.00,0.00,0.00,5.00,0.00,0.00\n2,0,3.00,1.00,1.00,0.00,0.00,5.00,0.00,0.00\n"
    )
    assert (column(run, "throughput"), run.complete) == ([100, 3], False)


def test_json_reports_need_neither_brackets_nor_line_breaks():
    reports = re.findall(r'\{\n    "time".*?\n  \}', fixture("sysbench/1.0-hook-json.txt"), re.DOTALL)
    run = run_of("".join(" ".join(report.split()) + ",\n" for report in reports))
    assert column(run, "throughput") == [1046.1, 1210.29, 909.0, 1087.04]


def test_the_histogram_gives_further_percentiles():
    run = read("1.0-histogram")
    assert sum(count for _, count in run.histogram) == run.measures["events"].value
    assert [run.latency_ms[name] for name in ("p50", "p99", "p99.9")] == [0.104, 1.93, 5.47]
    assert "latency_p99_ms" in run.series


def test_queue_lines_are_a_column_and_not_intervals():
    run = read("1.0-rate")
    assert (run.target_rate, run.intervals) == (100, 4)
    assert None not in column(run, "queue_length")


def test_checkpoints_add_up_to_one_run():
    run = read("1.0-checkpoints")
    assert run.measures["transactions"].value == 1204 + 2027 + 710
    assert run.throughput == pytest.approx((1204 + 2027 + 710) / 6.0054, rel=1e-3)
    assert (run.intervals, run.complete, run.latency_ms) == (
        6,
        True,
        {"min": 0.87, "avg": 3.05, "max": 13.26},
    )


def test_a_stall_keeps_its_zeros_and_has_no_latency():
    run = read("1.0-stall")
    assert column(run, "throughput")[2:4] == [0, 0]
    assert column(run, "latency_p95_ms")[2:4] == [None, None]


def test_a_disabled_percentile_is_absent():
    run = read("1.0-no-percentile")
    assert set(run.latency_ms) == {"min", "avg", "max"}
    assert not any(name.startswith("latency") for name in run.series)


def test_a_percentile_of_zero_below_the_minimum_is_left_out():
    run = run_of(re.sub(r"(95th percentile: +)\S+", r"\g<1>0.00", fixture("sysbench/1.0-oltp.txt")))
    assert "p95" not in run.latency_ms
    assert warned(run, "below its minimum")


def test_a_forced_shutdown_is_complete():
    run = read("1.0-forced-shutdown")
    assert (run.complete, run.error, run.measures["unfinished"].value) == (True, None, 2)


def test_a_summary_after_a_fatal_error_is_not_complete():
    fatal = "FATAL: The event queue is full.\n"
    run = run_of(fixture("sysbench/1.0-oltp.txt").replace("SQL statistics:", fatal + "SQL statistics:"))
    assert (run.complete, run.error, run.throughput) == (False, fatal.strip(), 383.52)


def test_failed_attempts_are_kept_and_prepare_is_not_a_run():
    names = ("prepare", "cannot-connect", "queue-full", "oltp", "cpu")
    runs = runs_of("".join(fixture(f"sysbench/1.0-{name}.txt") for name in names))
    assert [(run.position, run.complete) for run in runs] == [(0, False), (1, False), (2, True), (3, True)]
    assert 'database "absent" does not exist' in runs[0].error
    assert (runs[0].concurrency, runs[0].throughput) == (2, None)
    assert "queue is full" in runs[1].error


def test_zero_transactions_with_queries_are_reported_with_a_warning():
    run = run_of(fixture("sysbench/0.4.12-oltp.txt").replace("12000  (399.98", "0      (0.00"))
    assert run.throughput == 0
    assert warned(run, "compare this workload by qps")


def test_without_a_summary_the_mean_is_weighted_by_time():
    lines = sysbench_line(1, 100) + sysbench_line(2, 100) + sysbench_line(3, 100) + sysbench_line(6, 20)
    run = run_of(SYSBENCH_HEADER + lines)
    assert (run.throughput, run.duration_s, run.complete) == (60, 6, False)
    assert warned(run, "Reports are missing in 1 place")


def test_an_excerpt_does_not_stretch_its_first_interval_back_to_zero():
    run = run_of(sysbench_line(510, 10) + sysbench_line(520, 30))
    assert (run.series_start_s, run.throughput, run.concurrency) == (500, 20, 4)


def test_bare_interval_lines_are_split_where_time_goes_back():
    runs = runs_of("".join(sysbench_line(t_s, 50) for t_s in (1, 2, 3, 1, 2)))
    assert [run.intervals for run in runs] == [3, 2]


def test_a_run_killed_in_mid_line_does_not_swallow_the_next():
    killed = SYSBENCH_HEADER + sysbench_line(1, 50) + "[ 2s ] thds: 4 tps: 5"
    first, second = runs_of(killed + fixture("sysbench/1.0-oltp.txt"))
    assert column(first, "throughput") == [50]
    assert (second.tool_version, second.throughput) == ("1.0.20", 383.52)


def test_prepare_alone_is_a_problem_that_says_so():
    reading = read_files({"load.txt": fixture("sysbench/1.0-prepare.txt")})
    assert (reading.runs, reading.unrecognised) == ((), ())
    assert "load.txt holds sysbench output but no run (`prepare`" in reading.problems[0].detail


def test_an_impossible_side_figure_does_not_cost_the_interval():
    wrapped = sysbench_line(2, 100).replace("/400.00/", "/18446744073709551616.00/")
    run = run_of(SYSBENCH_HEADER + sysbench_line(1, 100) + wrapped)
    assert (column(run, "throughput"), column(run, "writes_per_s")) == ([100, 100], [400, None])
    assert warned(run, "Line 9 holds an impossible value")


def test_an_impossible_latency_in_the_summary_is_left_out():
    run = run_of(re.sub(r"min: +\S+", "min: 18446744073709.55", fixture("sysbench/1.0-oltp.txt")))
    assert "min" not in run.latency_ms
    assert warned(run, "impossible min latency")


def test_the_999th_percentile_of_a_fork_is_p99_9():
    run = run_of(fixture("sysbench/1.0-oltp.txt").replace("95th", "999th"))
    assert run.latency_ms["p99.9"] == 7.84


def test_a_hook_row_without_threads_after_an_sql_error_is_an_interval():
    row = "{},{},50.00,100.00,70.00,20.00,10.00,3.00,0.00,0.00\n"
    run = run_of(
        SYSBENCH_HEADER + row.format(1, 4) + "FATAL: `thread_run' function failed\n" + row.format(2, 0)
    )
    assert column(run, "t_s") == [1, 2]
    assert not warned(run, "printed a summary")


def test_each_summary_that_grep_left_keeps_its_threads():
    text = "".join(f"Number of threads: {n}\n transactions: {n}00 ({n}0.00 per sec.)\n" for n in (1, 2, 4))
    assert [(run.concurrency, run.throughput) for run in runs_of(text)] == [(1, 10), (2, 20), (4, 40)]


def test_a_failed_attempt_without_a_banner_does_not_spoil_the_next_run():
    retry = fixture("sysbench/1.0-oltp.txt").partition("options:\n")[2]
    runs = runs_of("Number of threads: 8\nFATAL: unable to connect\n" + retry)
    assert [(run.concurrency, run.complete) for run in runs] == [(8, False), (2, True)]


def test_two_reports_on_one_line_are_not_silently_one():
    run = run_of(SYSBENCH_HEADER + sysbench_line(1, 100).replace("\n", " ") + sysbench_line(2, 100))
    assert warned(run, "Line 8 could be read only in part")


def test_prose_with_a_few_commas_is_passed_over_at_once():
    assert runs_of("sysbench\n" + ",".join(["word " * 100] * 5) + "\n") == ()
