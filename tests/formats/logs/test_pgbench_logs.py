from datetime import UTC, datetime

import numpy as np
import pytest

from tests.formats.logs.reading import column, folder, read_files, run_of, warned

EPOCH_S = 1_700_000_000


def logs_of(name):
    return {path: text for path, text in folder(f"pgbench/{name}").items() if path != "summary.txt"}


def row(client, number, latency_us, end_s, *extras):
    seconds, micros = divmod(round(end_s * 1e6), 1_000_000)
    return " ".join(map(str, (client, number, latency_us, 0, EPOCH_S + seconds, micros, *extras))) + "\n"


def total(run):
    return float(np.diff(run.series["t_s"], prepend=0) @ run.series["throughput"])


def test_the_files_of_all_threads_make_one_run():
    (run,) = read_files(logs_of("15-transaction-log")).runs
    assert len(run.paths) == 2
    assert total(run) == pytest.approx(296, abs=0.01)
    assert (run.latency_ms["avg"], run.complete, run.concurrency) == (2.296, False, None)


def test_percentiles_are_latencies_that_occurred_in_that_second():
    first = [row(0, number, 1000 * number, number / 200 + 0.1) for number in range(1, 101)]
    run = run_of("".join([row(0, 0, 0, 0), *first, row(0, 101, 7000, 2)]))
    assert column(run, "throughput") == [101, 1]
    assert column(run, "latency_p50_ms") == [50, 7]
    assert column(run, "latency_p99_ms") == [99, 7]
    assert column(run, "latency_max_ms") == [100, 7]
    assert run.started_at == datetime.fromtimestamp(EPOCH_S, UTC)


def test_seconds_without_rows_are_a_stall():
    run = run_of(row(0, 1, 500_000, 0.5) + row(0, 2, 3_400_000, 3.9))
    assert column(run, "throughput")[:3] == [1, 0, 0]
    assert column(run, "latency_avg_ms") == [500, None, None, 3400]


def test_failed_and_skipped_transactions_are_not_throughput():
    rows = [row(0, 1, 900, 0.0009, 40, 0), row(0, 2, "skipped", 0.2, 0, 0), row(0, 3, "deadlock", 0.4, 0, 1)]
    run = run_of("".join([*rows, row(0, 4, 700, 1, 60, 2)]))
    assert [column(run, name) for name in ("throughput", "skipped", "failed", "lag_ms")] == [
        [2],
        [1],
        [1],
        [0.05],
    ]


@pytest.mark.parametrize(
    ("name", "meaning"), [("15-transaction-log", "lag_ms"), ("15-failures-log", "retries")]
)
def test_only_the_summary_settles_a_seventh_column(name, meaning):
    (alone,) = read_files(logs_of(name)).runs
    (joined,) = read_files(folder(f"pgbench/{name}")).runs
    assert meaning not in alone.series
    assert warned(alone, "seventh column")
    assert meaning in joined.series


def test_the_retries_of_failed_transactions_count_as_in_the_summary():
    (run,) = read_files(folder("pgbench/15-failures-log")).runs
    assert run.series["retries"].sum() == run.measures["retries"].value == 84


def test_a_sampled_log_scales_up_its_retries_but_not_its_lag():
    run = run_of("".join(row(0, 10 * number, 900, number / 10, 50, 1) for number in range(10)))
    assert (column(run, "retries"), column(run, "lag_ms")) == ([100], [0.05])


def test_a_sampled_log_is_scaled_up_with_a_warning():
    (run,) = read_files(logs_of("15-sampled-log")).runs
    assert run.throughput == pytest.approx(970, rel=0.05)
    assert warned(run, "--sampling-rate")


def test_a_missing_thread_is_reported():
    files = {"pgbench_log.7": row(0, 1, 9, 1), "pgbench_log.7.2": row(2, 1, 9, 1)}
    assert warned(read_files(files).runs[0], "2 of at least 3")


def test_other_processes_directories_and_times_are_other_runs():
    files = {
        "a/pgbench_log.7": row(0, 1, 9, 1),
        "a/pgbench_log.8": row(1, 1, 9, 1),
        "b/pgbench_log.7.1": row(1, 1, 9, 1),
        "a/pgbench_log.7.1": row(1, 1, 9, 5000),
    }
    assert [run.paths for run in read_files(files).runs] == [(path,) for path in files]


def test_a_damaged_time_neither_fills_memory_nor_passes_unremarked():
    run = run_of(row(0, 1, 9, 1) + row(0, 2, 9, 2) + row(0, 3, 9, 30_000_000))
    assert run.intervals < 10
    assert warned(run, "no transaction took that long")


def test_an_impossible_row_is_reported_by_its_line():
    run = run_of(row(0, 1, 9, 1) + row(0, 2, 9, 1.5) + f"0 3 9 0 {EPOCH_S} 7777777\n" + row(0, 3, 9, 2))
    assert run.measures["transactions"].value == 3
    assert warned(run, "Line 3 holds an impossible value")


def test_aggregates_add_up_counts_and_weigh_latencies():
    (run,) = read_files(logs_of("12-aggregate-log")).runs
    assert column(run, "throughput") == [46 + 43, 118 + 97, 104 + 92, 102 + 90]
    assert column(run, "latency_avg_ms")[0] == round((119336 + 93182) / (46 + 43) / 1000, 3)
    assert (column(run, "latency_max_ms")[0], column(run, "skipped")) == (8.932, [0, 1, 0, 2])


def test_the_length_of_an_aggregate_interval_comes_from_its_rows():
    files = logs_of("18-aggregate-log")
    (run,) = read_files(files).runs
    counts = [int(text.splitlines()[1].split()[1]) for text in files.values()]
    assert (column(run, "t_s")[:2], column(run, "throughput")[1]) == ([2, 4], sum(counts) / 2)
    assert "lag_ms" not in run.series


def test_an_empty_aggregate_interval_has_no_latency():
    run = run_of(f"{EPOCH_S} 2 30 500 10 20\n{EPOCH_S + 1} 0 0 0 0 0\n{EPOCH_S + 2} 1 9 81 9 9\n")
    assert (column(run, "throughput"), column(run, "latency_min_ms")) == ([2, 0, 1], [0.01, None, 0.009])
