import pytest

from tests.formats.logs.reading import column, fixture, folder, progress_line, read_files, runs_of, warned


def stdout(tps):
    return (
        "transaction type: <builtin: TPC-B (sort of)>\nscaling factor: 1\nnumber of clients: 4\n"
        f"duration: 10 s\nnumber of transactions actually processed: {tps * 10}\n"
        "latency average = 2.000 ms\nlatency stddev = 0.500 ms\n"
        f"tps = {tps}.000000 (without initial connection time)\n"
    )


def stderr(tps):
    return "starting vacuum...end.\n" + "".join(progress_line(t_s, tps) for t_s in range(1, 11))


def paths(files):
    return [run.paths for run in read_files(files).runs]


def test_standard_output_and_error_make_one_run():
    files = {name: fixture(f"pgbench/{name}") for name in ("15-split.err", "15-split.out")}
    (run,) = read_files(files).runs
    assert run.paths == ("15-split.out", "15-split.err")
    assert (run.throughput, run.intervals, run.complete, run.warnings) == (1313.183679, 4, True, ())


@pytest.mark.parametrize(
    "names",
    [("stdout.log", "stderr.log"), ("pgbench.stdout.txt", "pgbench.stderr.txt"), ("c4.txt", "c4.progress")],
)
def test_the_usual_pairs_of_names_are_known(names):
    assert paths(dict(zip(names, (stdout(900), stderr(900)), strict=True))) == [names]


def test_names_tell_hundreds_of_identical_runs_apart():
    files = {
        f"r{n}.{end}": text for n in range(300) for end, text in (("out", stdout(900)), ("err", stderr(900)))
    }
    assert paths(files) == [(f"r{n}.out", f"r{n}.err") for n in range(300)]


@pytest.mark.parametrize(
    "names", [("a/run.out", "b/run.err"), ("run-1.out", "run-2.err"), ("ndb.out", "galera.err")]
)
def test_names_of_different_runs_outweigh_equal_numbers(names):
    assert len(paths(dict(zip(names, (stdout(900), stderr(900)), strict=True)))) == 2


def test_numbers_that_disagree_outweigh_matching_names():
    runs = read_files({"run.out": stdout(900), "run.err": stderr(1000)}).runs
    assert [warned(run, "do not agree") for run in runs] == [True, True]


def test_unrelated_names_join_only_when_the_numbers_single_out_one_run():
    files = {"fast-disk.txt": stdout(2000), "slow-disk.txt": stdout(900), "console.txt": stderr(900)}
    assert paths(files) == [("fast-disk.txt",), ("slow-disk.txt", "console.txt")]
    assert len(paths(files | {"fast-disk.txt": stdout(900)})) == 3


def test_an_abort_in_standard_error_fails_the_joined_run():
    abort = "pgbench: error: client 1 script 0 aborted in command 4 query 0: ERROR:  gone\n"
    (run,) = read_files({"run.out": stdout(900), "run.err": stderr(900) + abort}).runs
    assert (run.complete, "client 1" in run.error) == (False, True)


def test_standard_error_without_progress_is_joined_and_not_a_problem():
    reading = read_files({"run.out": stdout(900), "run.err": "starting vacuum...end.\n"})
    assert ([run.paths for run in reading.runs], reading.problems) == ([("run.out", "run.err")], ())


def test_a_loop_that_appends_to_both_files_is_paired_in_order():
    runs = read_files({"all.out": stdout(900) + stdout(500), "all.err": stderr(900) + stderr(500)}).runs
    assert [(run.throughput, column(run, "throughput")[0]) for run in runs] == [(900, 900), (500, 500)]


def test_standard_error_printed_after_each_summary_goes_to_that_summary():
    runs = runs_of(stdout(900) + stderr(900) + stdout(500) + stderr(500))
    assert [(run.throughput, column(run, "throughput")[0]) for run in runs] == [(900, 900), (500, 500)]


@pytest.mark.parametrize(
    "name", ["9.5-aggregate", "12-aggregate", "14-aggregate", "18-aggregate", "15-transaction", "15-sampled"]
)
def test_logs_join_the_summary_that_counts_the_same_transactions(name):
    files = folder(f"pgbench/{name}-log")
    (run,) = read_files(files).runs
    assert (run.paths[0], set(run.paths), run.complete) == ("summary.txt", set(files), True)
    assert run.intervals >= 3


@pytest.mark.parametrize("name", ["15-transaction", "12-aggregate"])
def test_the_log_of_one_thread_does_not_join_the_summary_of_two(name):
    files = {path: text for path, text in folder(f"pgbench/{name}-log").items() if not path.endswith(".1")}
    assert len(paths(files)) == 2


def test_a_log_that_fits_two_summaries_joins_neither():
    files = folder("pgbench/15-transaction-log")
    files |= {"a.txt": files["summary.txt"], "b.txt": files.pop("summary.txt")}
    assert [run.complete for run in read_files(files).runs] == [False, True, True]


def test_standard_error_printed_before_the_banner_goes_to_that_run():
    (run,) = runs_of(fixture("pgbench/15-split.err") + fixture("pgbench/15-split.out"))
    assert (run.intervals, run.complete) == (4, True)
