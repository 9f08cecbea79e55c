from datetime import UTC, datetime

import pytest

from apps.formats.limits import Limits
from apps.formats.model import ParsedRun
from apps.formats.names.coverage import MAX_HOLES, CoverageCell, Hole, coverage
from apps.formats.names.patterns import check_pattern, match_path
from tests.formats.uploads import read_files, sysbench_log, tarred, zipped

LOG = sysbench_log(threads=64)
PATTERN = "{variant}/{workload}_{concurrency}.{repeat}.txt"


def variants(files, **options):
    return [run.variant for run in read_files(files, **options).runs]


@pytest.mark.parametrize(
    ("path", "variant"),
    [
        ("ndb_2_nodes_64.txt", "ndb_2_nodes"),
        ("ndb_2_nodes_064.txt", "ndb_2_nodes"),
        ("ndb_2_nodes_32.txt", "ndb_2_nodes_32"),
        ("ndb_64_nodes.txt", "ndb_64_nodes"),
        ("galera-64threads-ssd.log", "galera-ssd"),
        ("galera_c64_run2.log", "galera"),
        ("galera/run2.log", "galera"),
        ("results/run2.log", "run2"),
        ("mysql-8.0.64.txt", "mysql-8.0.64"),
        ("arm64.txt", "arm64"),
        ("galera/64.txt", "galera"),
        ("results/ndb_64.txt", "ndb"),
        ("results/a/x_64.txt", "a/x"),
        ("64.txt", "default"),
    ],
)
def test_a_path_gives_the_variant(path, variant):
    assert variants({path: LOG}) == [variant]


def test_a_number_in_the_name_of_a_sweep_is_not_its_concurrency():
    assert variants({"pg_16.txt": sysbench_log(8) + sysbench_log(16)}) == ["pg_16", "pg_16"]


@pytest.mark.parametrize(
    "files",
    [
        {"a/x_64.txt": LOG, "b/x_64.txt": LOG},
        {"results/x_64.txt": LOG, "logs/x_64.txt": LOG},
        {"a.zip": zipped({"x_64.txt": LOG}), "b.zip": zipped({"x_64.txt": LOG})},
        {"a.zip": zipped({"results/x_64.txt": LOG}), "b.zip": zipped({"results/x_64.txt": LOG})},
        [("x_64.txt", LOG), ("x_64.txt", LOG)],
        {"a/t.csv": "variant,tps\nx,1\n", "b/t.csv": "variant,tps\nx,1\n"},
    ],
)
def test_different_folders_never_pool(files):
    assert len(set(variants(files))) == 2


def test_a_folder_places_alike_dropped_packed_or_grown():
    folder = {"results/a/x_64.txt": LOG}
    grown = folder | {"results/b/x_64.txt": LOG}
    assert variants(folder) == variants({"one.zip": zipped(folder)}) == ["a/x"]
    assert variants(grown) == variants({"two.tgz": tarred(grown, "w:gz")}) == ["a/x", "b/x"]
    assert variants({"one.zip": zipped(folder), "notes.txt": "hello"}) == ["a/x"]


def test_a_pattern_gives_fields_and_labels():
    [run] = read_files({"study/mysql-8.0/oltp_read_write_64.2.txt": LOG}, pattern=PATTERN).runs
    assert (run.variant, run.workload, run.concurrency) == ("mysql-8.0", "oltp_read_write", 64)
    assert (run.labels, run.warnings) == ({"repeat": "2"}, ())


def test_folders_above_a_pattern_keep_equal_variants_apart():
    files = {"ssd/v/rw_64.1.txt": LOG, "hdd/v/rw_64.1.txt": LOG}
    assert variants(files, pattern=PATTERN) == ["ssd/v", "hdd/v"]
    assert variants(files, pattern="*/" + PATTERN) == ["v", "v"]


def test_a_pattern_without_a_variant_takes_it_from_the_folder():
    assert variants({"galera/rw_64.txt": LOG}, pattern="{workload}_{concurrency}.txt") == ["galera"]


def test_a_file_that_does_not_match_is_reported():
    reading = read_files({"v/rw_64.1.txt": LOG, "v/extra.txt": LOG}, pattern=PATTERN)
    assert len(reading.runs) == 1
    assert [(problem.path, problem.field) for problem in reading.problems] == [("v/extra.txt", "pattern")]


@pytest.mark.parametrize("options", [{"pattern": "{variant}_{concurrency}.txt"}, {"concurrency": 8}])
def test_the_printed_concurrency_wins_with_a_warning(options):
    [run] = read_files({"x_8.txt": LOG}, **options).runs
    assert run.concurrency == 64
    assert "concurrency of 8, but the file says 64" in run.warnings[0]


def test_upload_fields_win_over_the_pattern():
    start = datetime(2024, 5, 1, tzinfo=UTC)
    given = {"variant": "mine", "workload": "w", "labels": {"repeat": "9"}, "started_at": start}
    [run] = read_files({"v/rw_64.1.txt": LOG}, pattern=PATTERN, **given).runs
    assert {name: getattr(run, name) for name in given} == given


def test_the_given_start_is_not_claimed_for_later_runs_of_a_log():
    start = datetime(2024, 5, 1, tzinfo=UTC)
    assert [run.started_at for run in read_files({"x.txt": LOG * 2}, started_at=start).runs] == [start, None]


def test_one_name_does_not_pool_the_variants_of_a_table():
    assert variants({"t.csv": "variant,tps\na,1\nb,2\n"}, variant="v") == ["v/a", "v/b"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("results.txt", "no placeholder"),
        ("{variant.txt", "an unmatched {"),
        ("{}.txt", "not a name"),
        ("{a}{b}", "text between"),
        ("{a}/{a}", "twice"),
        ("{a}" + "x" * 1000, "longer"),
    ],
)
def test_a_bad_pattern_is_explained(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        check_pattern(pattern)


def test_a_pattern_with_countless_ways_to_fail_still_ends():
    assert match_path("_".join(f"{{p{n}}}" for n in range(20)) + ".log", "a_" * 400 + ".txt") is None


def test_long_names_are_shortened_and_stay_distinct():
    runs = read_files({f"{'v' * 300}{end}.txt": LOG for end in "ab"}).runs
    assert [len(run.variant) for run in runs] == [200, 200]
    assert runs[0].variant != runs[1].variant
    assert "shortened" in runs[0].warnings[0]


def test_too_many_runs_are_refused():
    reading = read_files({"a.txt": LOG * 3}, Limits(runs=2))
    assert reading.runs == ()
    assert reading.problems[0].detail == "a.txt takes the upload past the limit of 2 runs."


def run_at(variant, concurrency, complete=True):
    return ParsedRun("sysbench", variant=variant, concurrency=concurrency, complete=complete)


def test_coverage_counts_runs_and_finds_holes():
    found = coverage([run_at("v10", 8), run_at("v9", 16), run_at("v9", 8), run_at("v9", 8, complete=False)])
    assert found.cells == (
        CoverageCell("v9", None, 8, 2, 1),
        CoverageCell("v9", None, 16, 1, 0),
        CoverageCell("v10", None, 8, 1, 0),
    )
    assert found.holes == (Hole("v10", None, 16),)


def test_coverage_of_a_huge_sparse_grid_lists_only_the_first_holes():
    found = coverage(run_at(f"v{n}", n) for n in range(1, 5001))
    assert (len(found.holes), found.hole_count) == (MAX_HOLES, 5000 * 4999)
