"""YCSB and go-ycsb. Expected figures are those printed in the fixtures."""

import pytest

from tests.formats import uploads
from tests.formats.logs.reading import column, fixture, folder, read_files, run_of, runs_of, warned


def operations(run):
    return [(one.name, one.count, one.errors, one.latency_ms.get("p95")) for one in run.operations]


def test_the_summary_and_the_status_lines():
    run = run_of(fixture("ycsb/0.17-run.txt"))
    assert (run.tool_version, run.workload, run.concurrency, run.complete) == ("0.17.0", "workloada", 4, True)
    assert (run.throughput, run.throughput_unit) == (2654.5316647705727, "ops/s")
    assert operations(run) == [("READ", 6913, 0, 0.934), ("UPDATE", 7087, 0, 4.155)]
    assert column(run, "throughput")[:3] == [2339, 2723, 2668]
    assert "p95" not in run.latency_ms, "percentiles of two operations cannot be combined"


def test_failures_are_counted_for_each_operation_and_interval():
    run = run_of(fixture("ycsb/0.17-failures.txt"))
    assert operations(run) == [("READ", 2916, 158, 0.924), ("UPDATE", 2799, 127, 4.123)]
    assert column(run, "UPDATE:errors_per_s")[:2] == [56, 55]
    assert warned(run, "285 of 6,000 operations failed")


@pytest.mark.parametrize(
    ("name", "count", "last_ms"),
    [("0.17-histogram", 6000, 10.137), ("0.17-hdr-values", 30, 5.6), ("0.1-run", 10000, 9.1)],
)
def test_a_histogram_holds_every_operation(name, count, last_ms):
    histogram = run_of(fixture(f"ycsb/{name}.txt")).histogram
    assert sum(number for _, number in histogram) == count
    assert histogram[-1][0] == pytest.approx(last_ms, rel=0.02)


def test_a_time_series_of_latencies_is_no_histogram():
    assert run_of(fixture("ycsb/0.17-timeseries.txt")).histogram == ()


def test_the_json_exporter_and_a_failure_to_start():
    assert operations(run_of(fixture("ycsb/0.17-json.txt")))[0] == ("READ", 201, 0, 0.973)
    failed = run_of(fixture("ycsb/0.17-unknown-db.txt"))
    assert (failed.complete, "NoSuchDB" in failed.error) == (False, True)


def test_standard_output_and_error_are_joined():
    (run,) = read_files(folder("ycsb/0.17-streams")).runs
    assert (run.throughput, run.concurrency, len(run.series["t_s"])) == (2717.391304347826, 4, 3)


@pytest.mark.parametrize("version", ["ycsb/0.17", "go-ycsb/1.0.3"])
def test_a_load_phase_is_never_pooled_with_a_run_phase(version):
    both = fixture(f"{version}-load.txt") + fixture(f"{version}-run.txt")
    assert [run.workload for run in runs_of(both)] == ["workloada load", "workloada"]
    reading = uploads.read_files({"a/mixed.txt": both}, pattern="{variant}/{workload}.txt")
    assert [one.workload for one in reading.runs] == ["mixed load", "mixed"]


def test_go_ycsbs_cumulative_figures_become_those_of_each_interval():
    run = run_of(fixture("go-ycsb/no-total.txt"))
    assert (run.throughput, run.concurrency) == (1666.6, 16)
    assert column(run, "throughput") == [2000, 1000]
    assert column(run, "READ:latency_avg_ms") == [0.5, 0.8]
    assert not any("p99" in name for name in run.series)


@pytest.mark.parametrize(("name", "throughput"), [("run", 5468.8), ("table", 8108.6), ("json", 6268.3)])
def test_go_ycsbs_total_is_no_operation(name, throughput):
    run = run_of(fixture(f"go-ycsb/1.0.3-{name}.txt"))
    assert (run.throughput, [one.name for one in run.operations]) == (throughput, ["READ", "UPDATE"])


def test_go_ycsbs_errors():
    run = run_of(fixture("go-ycsb/1.0.3-errors.txt"))
    assert operations(run) == [("READ", 1520, 0, 0.714), ("UPDATE", 1339, 141, 0.941)]


def test_go_ycsbs_summary_counts_without_the_line_before_it():
    whole = fixture("go-ycsb/1.0.3-run.txt")
    pasted = run_of(whole.partition("12.800498187s\n")[2])
    assert (pasted.throughput, pasted.duration_s, pasted.complete) == (5468.8, 12.8, False)
    assert pasted.operations == run_of(whole).operations
    assert run_of(whole.partition("Run finished")[0]).throughput == 5444.8


def test_go_ycsbs_pasted_reports_are_told_apart_by_their_clocks():
    mixed = fixture("go-ycsb/no-total.txt").partition("30.01s\n")[2]
    load = mixed.splitlines(keepends=True)[0].replace("READ  ", "INSERT").replace("30.0", "10.0")
    runs = runs_of(mixed + load)
    assert [(run.throughput, run.workload) for run in runs] == [(1666.6, None), (833.3, "load")]
    assert warned(runs[0], "too low if any is missing")


def test_go_ycsbs_last_percentile_needs_no_line_end_if_the_maximum_shows_it_whole():
    text = fixture("go-ycsb/1.0.3-run.txt").rstrip()
    assert run_of(text).operations == run_of(text + "\n").operations
    assert "p99.99" not in run_of(text[:-1]).operations[-1].latency_ms


@pytest.mark.parametrize("name", ["histogram", "hdr-values"])
def test_a_histogram_that_adds_up_needs_no_last_line_end(name):
    text = fixture(f"ycsb/0.17-{name}.txt")
    assert run_of(text.rstrip()).histogram == run_of(text).histogram != ()
    assert run_of(text.rstrip().removesuffix(".0")[:-1]).histogram == ()
