"""What a study varied, worked out from its paths."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace
from itertools import product

import pytest

from apps.formats.design.memory import NamingMemory
from apps.formats.model import ParsedRun
from apps.formats.names.coverage import Hole, coverage
from apps.formats.names.patterns import match_path
from apps.formats.names.run_naming import name_runs
from apps.formats.options import ReadOptions


def grid(template, c=(8, 64), **values):
    """Runs whose paths fill the template. `c` is the concurrency that they print."""
    rows = (dict(zip(["c", *values], row, strict=True)) for row in product(c, *values.values()))
    return [ParsedRun("sysbench", paths=(template.format(**row),), concurrency=row["c"]) for row in rows]


def placed(runs, **options):
    return [item.run for item in name_runs(runs, ReadOptions(**options)).placed]


def design_of(runs):
    found = defaultdict(set)
    for run in runs:
        for name, value in {
            "variant": run.variant,
            "workload": run.workload,
            "batch": run.batch,
            **run.labels,
        }.items():
            found[name] |= {value} - {None}
    return {name: " ".join(sorted(values)) for name, values in found.items() if values}


class Experiment:
    """Keeps the naming between uploads, as JSON."""

    def __init__(self):
        self.naming, self.variants = {}, set()

    def upload(self, runs, **options):
        found = name_runs(runs, ReadOptions(naming=self.naming, variants=self.variants, **options))
        self.naming = json.loads(json.dumps(found.naming))
        self.variants |= {item.run.variant for item in found.placed}
        return [item.run for item in found.placed]


CASES = [
    (grid("{v}_{c}.txt", v=["ndb_2_nodes", "ndb_4_nodes"]), {"variant": "ndb_2_nodes ndb_4_nodes"}),
    (grid("{v}_{c}.txt", v=["big_cache", "first_try"]), {"variant": "big_cache first_try"}),
    (grid("march/{v}_{c}.txt", v=["ndb", "galera"]), {"variant": "galera ndb"}),
    (grid("march/galera_{c}.txt"), {"variant": "galera"}),
    (grid("main/oltp_{c}.txt"), {"variant": "main/oltp"}),
    (grid("results/{v}/galera_{c}.txt", v=["ssd", "hdd"]), {"variant": "hdd/galera ssd/galera"}),
    (grid("{v}/run_{c}.txt", v="ab"), {"variant": "a b"}),
    (grid("pg_{v}.txt", c=[16], v=[15, 16]), {"variant": "pg_15 pg_16"}),
    (
        grid("{v}_{c}.txt", v=["read-committed", "repeatable-read"]),
        {"variant": "read-committed repeatable-read"},
    ),
    (grid("a/iter{n}_{c}.txt", n=[1000, 5000]), {"variant": "iter1000 iter5000"}),
    (grid("{v}_{c}_{n}.txt", v="ab", n="12"), {"variant": "a b", "n": "1 2"}),
    (
        grid("job-{j}/{v}/{c}/out.txt", v="ab", j=[4711, 4712]),
        {"variant": "a b", "batch": "4711 4712"},
    ),
    (
        grid("night-2026-03-0{d}/{v}_{c}.txt", v="ab", d="12"),
        {"variant": "a b", "batch": "2026-03-01 2026-03-02"},
    ),
    (
        grid("{v}/{c}.txt", v=["a-2026-03-01", "b-2026-03-02"]),
        {"variant": "a b", "date": "2026-03-01 2026-03-02"},
    ),
    (
        grid("wal_{n}/t{c}.txt", n=[1 << 30, 3 << 29, 7 << 28]),
        {"variant": "wal_1073741824 wal_1610612736 wal_1879048192"},
    ),
    (grid("{v}/t{c}.txt", v=["4827193", "9134567", "a3f9c21"]), {"variant": "4827193 9134567 a3f9c21"}),
    (grid("io_threads_{n}/t{c}.txt", n=[8, 64]), {"variant": "io_threads_64 io_threads_8"}),
    (
        grid("{v}_10182021_{n}/t{c}.txt", v="ab", n=[1225, 1719]),
        {"variant": "a b", "batch": "10182021_1225 10182021_1719"},
    ),
    (grid("{v}_{c}_{n}.txt", c=[8], v="ab", n="123"), {"variant": "a b", "n": "1 2 3"}),
    (grid("{v}/t{c}.txt", v=["c6g", "c7g"]), {"variant": "c6g c7g"}),
    (grid("galera/oltp_{c}.txt"), {"variant": "galera/oltp"}),
    (grid("march/galera/t{c}.txt"), {"variant": "galera"}),
    (grid("{v}/batch{n}/{c}.txt", v="ab", n=[10, 50]), {"variant": "a b", "batch_size": "10 50"}),
    (grid("lab/mysql_sync{n}_{c}.txt", n="01"), {"variant": "sync0 sync1", "sync": "0 1"}),
    (grid("galera/BP{n}/{c}.txt", n=[10, 20]), {"variant": "galera", "bp": "10 20"}),
    (
        grid(
            "logs/db-{v}/8.4.9-9/try{r}_Tier{t}_{c}th.sysbench.txt",
            v=["non-lto", "lto"],
            r="12",
            t=["2G", "32G"],
        ),
        {"variant": "lto non-lto", "repeat": "1 2", "tier": "2G 32G"},
    ),
    (
        grid("{v}/bp{n}/{c}.txt", v=["mariadb/11.4.10-MariaDB-deb12", "mysql/8.4.8"], n="12"),
        {"variant": "mariadb/11.4.10 mysql/8.4.8", "bp": "1 2"},
    ),
    (
        grid("res-{v}/db.BP{n}/thr{c}/res.txt", v=["log-sync0", "log-sync1", "nolog-sync0"], n=[60, 80]),
        {"variant": "log-sync0 log-sync1 nolog-sync0", "bp": "60 80"},
    ),
    (
        grid(
            "dop64/x.{v}_rel/o.{w}.dop{c}",
            v=["my57", "my80"],
            w=["hot-points.n1", "scan.n1", "scan.n9", "insert.n1"],
        ),
        {"variant": "my57 my80", "workload": "hot-points.n1 insert.n1 scan.n1 scan.n9"},
    ),
    (
        grid("{v}_{w}_{c}_run{r}.log", v=["pg", "pg_tuned"], w=["select-only", "tpcb-like"], r="12"),
        {"variant": "pg pg_tuned", "workload": "select-only tpcb-like", "repeat": "1 2"},
    ),
    (
        grid("{w}_{v}_t{c}.txt", v=["innodb", "rocksdb"], w=["hot-points", "range-scan", "insert-heavy"]),
        {"variant": "innodb rocksdb", "workload": "hot-points insert-heavy range-scan"},
    ),
    (
        grid("{v}/bp1/{c}.txt", v="ab") + grid("a/bp1/io7000-{c}.txt"),
        {"variant": "a a/io7000 b", "bp": "1"},
    ),
]


@pytest.mark.parametrize(("runs", "expected"), CASES, ids=[runs[0].paths[0] for runs, _ in CASES])
def test_a_layout_gives_its_design_and_a_pattern_that_does_the_same(runs, expected):
    found = name_runs(runs, ReadOptions())
    assert design_of(item.run for item in found.placed) == expected
    assert design_of(placed(runs, pattern=found.design.pattern)) == expected


def test_a_log_that_stops_before_its_concurrency_takes_its_place_in_the_sweep():
    crashed = ParsedRun("sysbench", paths=("a_128.txt",))
    assert [(run.variant, run.concurrency) for run in placed([*grid("a_{c}.txt"), crashed])][-1] == ("a", 128)


def test_a_given_variant_leaves_the_labels_to_the_paths():
    runs = grid("x/Tier{t}_{c}.txt", t=["2G", "4G"])
    assert design_of(placed(runs, variant="mine")) == {"variant": "mine", "tier": "2G 4G"}


def test_a_folder_named_as_the_experiment_only_wraps_it():
    assert design_of(placed(grid("pgo-2/galera_{c}.txt", c=[8]), experiment="pgo-2")) == {"variant": "galera"}


def test_tables_with_the_same_rows_stay_apart():
    rows = [ParsedRun("table", paths=(f"{disk}.csv",), variant="a") for disk in ("ssd", "hdd")]
    assert [run.variant for run in placed(rows)] == ["ssd/a", "hdd/a"]


def test_an_experiment_of_the_first_release_goes_on_naming_by_whole_paths():
    runs = grid("march/{v}/Tier2G_{c}_run1.txt", v="ab")
    assert design_of(placed(runs, naming=None)) == {"variant": "march/a/Tier2G march/b/Tier2G", "repeat": "1"}


def test_later_uploads_agree():
    experiment, layout = Experiment(), "lab/db-{v}/8.4/foo{n}_{c}th.txt"
    experiment.upload(grid(layout, v="ab", n="12"))
    assert design_of(experiment.upload(grid(layout, c=[4], v="ac", n="3"))) == {"variant": "a c", "foo": "3"}
    inside = grid(layout.removeprefix("lab/"), c=[2], v="b", n="1")
    assert design_of(experiment.upload(inside)) == {"variant": "b", "foo": "1"}
    newer = grid(layout.replace("8.4", "9.0"), v="a", n="1")
    assert design_of(experiment.upload(newer)) == {"variant": "a/9.0", "foo": "1"}


def test_another_folder_is_not_pooled_with_the_first():
    experiment = Experiment()
    assert design_of(experiment.upload(grid("ssd/{v}_{c}.txt", v="ab"))) == {"variant": "a b"}
    assert design_of(experiment.upload(grid("hdd/{v}_{c}.txt", v="ac"))) == {"variant": "hdd/a hdd/c"}


def test_files_that_lack_a_dropped_word_are_not_pooled_with_those_that_have_it():
    experiment = Experiment()
    assert design_of(experiment.upload(grid("{v}-lto/bp1_{c}.txt", v="ab")))["variant"] == "a b"
    for _ in range(2):
        assert design_of(experiment.upload(grid("a/bp1_{c}.txt")))["variant"] == "a without lto"


def test_workloads_may_come_one_at_a_time():
    experiment = Experiment()
    experiment.upload(grid("{v}/{w}_{c}.txt", v="ab", w=["point-query", "update-index"]))
    assert design_of(experiment.upload(grid("a/scan_{c}.txt"))) == {"variant": "a", "workload": "scan"}


def test_a_script_that_the_runs_state_keeps_their_name_for_it():
    experiment = Experiment()
    for word, stated, workload in (("rw", "x", "x"), ("ro", "y", "y"), ("wo", "y", "wo")):
        runs = [replace(run, workload=stated) for run in grid("{v}/{w}_{c}.txt", v="ab", w=[word])]
        assert design_of(experiment.upload(runs)) == {"variant": "a b", "workload": workload}


def test_a_label_that_was_renamed_in_the_preview_keeps_its_name_in_other_layouts():
    experiment = Experiment()
    experiment.upload(
        grid("{v}/bp{n}_{c}.txt", v="ab", n="12"), pattern="{variant}/bp{pool}_{concurrency}.txt"
    )
    assert design_of(experiment.upload(grid("a/bp1_run2_{c}.txt"))) == {
        "variant": "a",
        "pool": "1",
        "repeat": "2",
    }


def test_a_pattern_is_remembered_for_its_own_folder():
    experiment = Experiment()
    experiment.upload(grid("lab/{v}-x1.{c}", v="ab"), pattern="{variant}-x{disks}.{concurrency}")
    assert design_of(experiment.upload(grid("lab/c-x2.{c}"))) == {"variant": "c", "disks": "2"}
    assert {run.variant for run in experiment.upload(grid("cloud/a-x1.{c}"))}.isdisjoint("abc")


def test_two_uploads_at_once_are_merged_unless_they_gave_one_name_to_two_variants():
    def memory(folder, variants):
        return NamingMemory.load(name_runs(grid(folder + "/{v}_{c}.txt", v=variants), ReadOptions()).naming)

    assert memory("ssd", "ab").merged(memory("ssd", "bc")).names.keys() >= {"ssd/a", "ssd/b", "ssd/c"}
    assert memory("ssd", "ab").merged(memory("hdd", "ab")) is None


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("{variant}/{variant}-*-{variant}.txt", "ssd/a-64-b.txt", {"variant": "ssd/a-b"}),
        ("{variant}-{batch:date}.txt", "a-b-2026-03-01.txt", {"variant": "a-b", "batch": "2026-03-01"}),
        ("BP{bp:number}_{variant}.txt", "BP1G_a_b.txt", {"bp": "1G", "variant": "a_b"}),
        ("{variant:version}*/x.txt", "8.4.7-7/x.txt", {"variant": "8.4.7"}),
        ("{variant=bpi}.txt", "bpi32.txt", {"variant": "bpi32", "bpi": "32"}),
        ("{variant}_r{repeat}.txt | {variant}.txt", "a.txt", {"variant": "a"}),
    ],
)
def test_a_pattern_takes_parts_types_and_alternatives(pattern, path, fields):
    assert match_path(pattern, path)[0] == fields


def test_coverage_is_by_swept_label_and_an_uneven_sweep_has_no_holes():
    runs = grid("{v}/bp{n}/{c}.txt", c=[8], v="abc", n="12")[:-1] + grid("a/bp3/{c}.txt", c=[8])
    assert coverage(placed(runs)).holes == (Hole("c", None, 8, "bp=2"),)


VARIANTS = (
    ["mysql", "mariadb", "percona"],
    ["mysql-5.7", "mysql-8.0", "mysql-8.4"],
    ["pg15", "pg16"],
    ["stock", "stock_patched", "stock_patched_lto"],
    ["ndb_2_nodes", "galera"],
    ["8.0.36", "8.4.0", "9.1.0"],
    ["ps-non-pgo", "ps-pgo"],
)
FORMS = {
    "concurrency": ("{}th", "c{}", "threads{}", "threads_{}", "{}threads", "t{}", "clients={}"),
    "repeat": ("run{}", "try{}", "rep-{}", "round_{}"),
    "date": ("2026-03-{}", "202603{}_0915", "2026-03-{}-09-15", "job47{}"),
    "size": ("Tier{}G", "BP{}", "scale_{}", "pool={}G", "shards{}"),
    "knob": ("io{}", "bpi{}", "spin{}"),
    "workload": ("{}",),
    "variant": ("{}",),
}


def any_study(chance):
    """Runs with what they truly are, laid out in one of many ways, with some missing."""
    values = {"variant": chance.choice(VARIANTS), "concurrency": chance.sample([1, 2, 8, 16, 64], 2)}
    further = {
        "repeat": [1, 2],
        "date": [11, 12],
        "size": [2, 16],
        "knob": [8, 7000],
        "workload": chance.choice([["oltp_read_only", "oltp_update_index"], ["ro", "rw"], ["tpcb", "tpcc"]]),
    }
    values |= {name: further[name] for name in chance.sample(sorted(further), chance.randint(0, 4))}
    pieces = [chance.choice(FORMS[name]).replace("{}", f"{{{name}}}") for name in values]
    pieces += chance.sample(["sysbench", "ubuntu", "x86-lab", "final"], chance.randint(0, 2))
    chance.shuffle(pieces)
    template = pieces[0] + "".join(chance.choice("//_-") + piece for piece in pieces[1:])
    template = chance.choice(["", "results/", "my-study/"]) + template + chance.choice([".txt", "/out.log"])
    rows = [dict(zip(values, row, strict=True)) for row in product(*values.values())]
    rows = [row for row in rows if len(rows) < 20 or chance.random() > 0.05]
    return [
        (ParsedRun("sysbench", paths=(template.format(**row),), concurrency=row["concurrency"]), row)
        for row in rows
    ]


def cell_of(run):
    labels = sorted(pair for pair in run.labels.items() if pair[0] not in ("repeat", "date", "job"))
    return run.variant, run.workload, run.concurrency, *labels


def true_cell(row):
    return tuple(value for name, value in row.items() if name not in ("repeat", "date"))


def word_count(name):
    return len(re.split("[-_/]", name))


def is_one_to_one(pairs):
    pairs = set(pairs)
    return len(pairs) == len({first for first, _ in pairs}) == len({second for _, second in pairs})


@pytest.mark.parametrize("seed", range(4))
def test_generated_studies_are_recovered(seed):
    chance = random.Random(seed)
    for _ in range(15):
        runs, rows = zip(*any_study(chance), strict=True)
        pairs = list(zip(placed(runs), rows, strict=True))
        path = runs[0].paths[0]
        assert is_one_to_one((cell_of(run), true_cell(row)) for run, row in pairs), path
        assert is_one_to_one((run.variant, row["variant"]) for run, row in pairs), path
        assert all(run.workload == row.get("workload") for run, row in pairs), path
        assert all(word_count(run.variant) <= word_count(row["variant"]) + 2 for run, row in pairs), path


@pytest.mark.parametrize("seed", range(4))
def test_generated_studies_are_never_wrongly_pooled_however_they_arrive(seed):
    chance = random.Random(seed)
    for _ in range(15):
        study, experiment, truths = any_study(chance), Experiment(), defaultdict(set)
        chance.shuffle(study)
        cuts = sorted(chance.sample(range(1, len(study)), 2))
        for part in (study[: cuts[0]], study[cuts[0] : cuts[1]], study[cuts[1] :]):
            runs, rows = zip(*part, strict=True)
            for run, row in zip(experiment.upload(runs), rows, strict=True):
                truths[cell_of(run)].add(true_cell(row))
        assert all(len(found) == 1 for found in truths.values()), study[0][0].paths[0]


@pytest.mark.parametrize(
    ("run", "load", "variants"),
    [
        ("{v}/run_workload{w}_{n}.txt", "{v}/load_workload{w}.txt", {"x", "y"}),
        ("{v}/run/workload{w}-run{n}.txt", "{v}/load/workload{w}.txt", {"x", "y"}),
        ("{v}_{w}_run{n}.txt", "{v}_{w}_load{n}.txt", {"x", "y"}),
        ("run_workload{w}_{v}_{n}0.txt", "load_workload{w}_{v}_{n}0.txt", {"x_10", "x_20", "y_10", "y_20"}),
    ],
)
def test_a_phase_in_the_path_names_no_variant(run, load, variants):
    runs = {
        (path := template.format(v=v, w=w, n=n)): ParsedRun(
            "ycsb", paths=(path,), workload=f"workload{w}{ending}", options={"phase": phase}
        )
        for template, phase, ending in ((run, "run", ""), (load, "load", " load"))
        for v, w, n in product("xy", "ab", (1, 2))
    }
    found = placed(list(runs.values()))
    assert {one.variant for one in found} == variants
    assert [one.workload for one in found] == [one.workload for one in runs.values()]
