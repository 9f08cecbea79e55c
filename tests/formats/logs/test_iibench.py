from datetime import UTC, datetime

import pytest

from tests.formats.logs.reading import column, fixture, run_of, runs_of, warned


def read(name):
    return run_of(fixture(f"iibench/{name}"))


@pytest.mark.parametrize("count", [7, 8, 9])
def test_lines_by_rows_are_as_long_as_they_took(count):
    run = read(f"py-{count}-columns.txt")
    assert (column(run, "t_s"), column(run, "throughput")) == ([2, 4.5, 17], [500, 400, 80])
    assert column(run, "rows") == [1000, 2000, 3000]
    assert (run.tool, run.throughput, run.throughput_unit, run.complete) == ("iibench", 176.5, "rows/s", True)


@pytest.mark.parametrize("count", [10, 12, 17])
def test_lines_by_time_give_the_interval_rate_and_the_totals(count):
    run = read(f"py-{count}-columns.txt")
    assert (column(run, "throughput"), column(run, "rows")) == ([5000, 2000, 5000], [5000, 7000, 12000])
    assert (column(run, "latency_max_ms"), run.latency_ms) == ([2.1, 412.5, 1.9], {"max": 412.5})
    assert (run.throughput, run.concurrency, run.complete, run.warnings) == (3990.5, None, True, ())
    assert "qps" not in run.series


@pytest.mark.parametrize(
    "name",
    [
        "java-console.txt",
        "java-console-german.txt",
        "java-console-mongodb.txt",
        "java.tsv",
        "java-german-qps.tsv",
    ],
)
def test_the_java_forms_agree_in_any_locale(name):
    run = read(name)
    assert (column(run, "t_s"), column(run, "throughput")) == ([10, 20, 30], [20000, 10000, 24000])
    assert (run.throughput, column(run, "rows")[-1], column(run, "qps")) == (18000, 540000, [20] * 3)
    assert (run.concurrency, run.complete) == ((4, True) if "console" in name else (None, False))


def test_thousands_may_be_grouped_by_spaces():
    run = run_of(fixture("iibench/java-console-german.txt").replace(".", "\u202f"))
    assert column(run, "throughput") == [20000, 10000, 24000]


def test_the_mongodb_port_tells_its_start():
    assert read("java-console-mongodb.txt").started_at == datetime(2016, 3, 1, 11, tzinfo=UTC)


def test_java_lines_within_one_second_are_placed_by_their_cumulative_rate():
    rows = "1000\t0\t2500.00\t2500.00\n2000\t0\t2500.00\t2500.00\n3000\t1\t2000.00\t1428.57\n"
    assert column(run_of("tot_inserts\telap_secs\tcum_ips\tint_ips\n" + rows), "t_s") == [0.4, 0.8, 1.5]


def test_each_header_begins_a_run():
    runs = runs_of(fixture("iibench/py-12-columns.txt") + fixture("iibench/py-9-columns.txt"))
    assert [run.throughput for run in runs] == [3990.5, 176.5]


def test_a_row_with_a_missing_cell_is_reported_and_not_shifted():
    run = run_of(fixture("iibench/py-12-columns.txt").replace("2.0\t2000\t", "2.0\t"))
    assert column(run, "throughput") == [5000, 5000]
    assert warned(run, "Line 3 looks like data")


def test_totals_after_the_inserter_died_are_not_believed():
    text = fixture("iibench/py-12-columns.txt").replace("12000 rows", "900000 rows")
    run = run_of(text.replace("Totals:", "MySQLdb.OperationalError: (2006, 'gone away')\nTotals:"))
    assert (run.complete, run.throughput, "gone away" in run.error) == (False, 4000, True)


def test_an_empty_cell_is_not_mistaken_for_the_shorter_last_row():
    run = run_of(fixture("iibench/java.tsv").replace("\t15000.00\t", "\t\t"))
    assert (column(run, "throughput"), warned(run, "Line 3 looks like data")) == ([20000, 24000], True)


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_tsv_that_a_spreadsheet_saved_again_reads_the_same(separator):
    rows = [line.split("\t") for line in fixture("iibench/java.tsv").upper().splitlines()]
    run = run_of("".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    assert (column(run, "throughput"), run.throughput) == ([20000, 10000, 24000], 18000)


def test_an_excerpt_of_the_java_console_does_not_begin_at_zero():
    line = "Thread[Thread-2,5,main]{:,} inserts : {} seconds : cum ips=1,000.00 : int ips=900.00\n"
    run = run_of("".join(line.format(t_s * 1000, t_s) for t_s in (500, 510, 520)))
    assert run.series_start_s == 490
