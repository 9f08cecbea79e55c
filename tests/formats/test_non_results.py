"""What lies beside results never becomes a run, and is no fault unless it is all there is."""

import json
import random
from dataclasses import replace

import pytest

from apps.formats import logs
from apps.formats.files.documents import FileProblem
from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.model import Measure
from tests.formats.uploads import read_files, sysbench_log
from tests.recordings import reading as with_telemetry

LOG = {"run.txt": sysbench_log()}
EPOCH = 1_780_000_000


def table(header, row, count=60):
    chance = random.Random(1)
    return "\n".join([header, *(row(n, chance.randint(400, 900)) for n in range(1, count + 1)), ""])


def clock(second):
    return f"10:{second // 60:02}:{second % 60:02}"


POSTGRES_LOG = (
    "2024-03-01 10:00:00.000 UTC [77] LOG:  checkpoint complete: wrote 5100 buffers (3.1%), 0 removed, "
    "30 recycled; write=20.100 s, sync=0.010 s, total=20.200 s\n"
    "\tpages: 0 removed, 5000 remain, 4000 scanned\n\ttuples: 700 removed, 90000 remain, 12 dead\n"
) * 3
NON_RESULTS = [
    ("shell-script", "run.sh", "for t in 8 16; do sysbench --threads=$t run; done\n"),
    ("shell-script", "go", "#!/usr/bin/env bash\necho threads,tps\necho 8,100\n"),
    ("script", "plot.py", "threads,tps = 8,100\n"),
    ("note", "README-ssd.md", "| variant | tps |\n|---|---|\n| a | 1 |\n"),
    ("note", "README", "We used\nsysbench 1.0.20 (using bundled LuaJIT 2.1.0-beta2)\n"),
    ("note", "report.md", "We ran this once more on the new disks, too.\n" * 5 + "\nthreads,tps\n8,500\n"),
    ("server-log", "pg.log", POSTGRES_LOG),
    (
        "server-log",
        "pg.csv",
        '2024-03-01 10:00:00 UTC,,,77,,1,,0,LOG,00000,"checkpoint starting: time"\n' * 3,
    ),
    ("server-log", "db.err", "2024-03-01T10:00:00.1Z 0 [Note] [MY-1] InnoDB: pool, size=8G, 8 instances\n"),
    ("server-log", "slow.txt", "# Query_time: 1.2  Lock_time: 0.1\nSELECT time, tps FROM t;\n1, 2\n"),
    ("load-log", "load.txt", "sysbench 1.0.20 (using LuaJIT)\n\nCreating table 'sbtest1'...\n"),
    ("load-log", "init.txt", "dropping old tables...\ncreating tables...\n100 of 100 tuples (100%) done\n"),
    ("monitor-output", "a.txt", "----system---- ----total-usage----\n time |usr sys\n10:00:01| 9 1\n"),
    ("monitor-output", "b.txt", "Linux 6.1 (db1) 03/01/24 _x86_64_ (8 CPU)\n\n10:00:01 tps rtps\n"),
    ("status-dump", "c.txt", "Variable_name\tValue\nUptime\t100\nCom_select\t5\n"),
    ("status-dump", "d.txt", "2024-03-01 10:00:00 INNODB MONITOR OUTPUT\n1.0 reads/s, 2.0 writes/s\n"),
    ("empty", "e.txt", ""),
    ("binary", "chart.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256))),
    ("lone-configuration", "old/my.cnf", "[mysqld]\nsync_binlog=1\n"),
    ("unread-tool", "disk.txt", "job: (groupid=0, jobs=1): err= 0: pid=7\n  read: IOPS=9k, BW=35MiB/s\n"),
    ("other-text", "df.txt", "Filesystem  Size  Used Avail Use%\n/dev/sda1   20G   5G   15G  25%\n"),
    ("other-text", "app.log", 'started, "a, 1\nthen, 2, 3\nthen, 3, 4\nthen, 5, 6\n'),
    ("other-text", "cut.json", '{"name": "study", "files": [1, '),
]
# Each is refused even alone, until it is given these fields.
LOOKALIKES = {
    "transactions": (
        table("timestamp,type,latency_ms", lambda n, x: f"{EPOCH + n // 9},{'ab'[n % 2]},{x}"),
        {"layout": "runs"},
    ),
    "few transactions": (
        table("txn_id,client,time_us", lambda n, x: f"{n},{n % 2 + 1},{x}", 6),
        {"layout": "runs"},
    ),
    "bare latencies": (table("thread,latency_us", lambda n, x: f"{n % 2 + 1},{x}"), {"layout": "runs"}),
    "each statement": (table("text,time_ms", lambda n, x: f"get key {n},{x}", 150), {"layout": "runs"}),
    "threads' operations": (
        table("thread,op,latency_ms", lambda n, x: f"{n % 8},{'rw'[x % 2]},{x}", 30),
        {"layout": "runs"},
    ),
    "three operations": ("thread,op,latency_ms\n1,read,2.5\n2,read,3.1\n1,write,9\n", {"layout": "runs"}),
    "repeated operations": (
        table("thread,op,latency_ms", lambda n, x: f"{2 ** (n % 3)},read,{x}", 9),
        {"layout": "runs"},
    ),
    "slow queries": (table("id,query,duration_ms", lambda n, x: f"{x},q{n},{x}", 5), {"layout": "runs"}),
    "slow statements": (
        table("db,query,time_s", lambda n, x: f"shop,SELECT * FROM t WHERE id = {x},{n}.5", 5),
        {"layout": "runs"},
    ),
    "hosts": ("host,threads,disk_iops\ndb1,16,3000\ndb2,32,6000\n", {"measure": "disk_iops"}),
    "ticks": (table("tick,tps", lambda n, x: f"{n},{x}", 10), {"time_column": "tick"}),
    "histogram": (table("latency_ms,count", lambda n, x: f"{n},{x}", 9), {"measure": "latency_ms"}),
    "gains": ("workload,qps gain\nread,12.5\nwrite,3.5\n", {"measure": "qps gain"}),
    "bare rates": (table("tps", lambda n, x: f"{x}"), {"layout": "runs"}),
    "unnamed clock": (table("Zeit,tps", lambda n, x: f"{n * 5},{x}", 15), {"time_column": "Zeit"}),
    "grid of ratios": ("threads,5.7,8.0\n8,1.00,0.88\n16,1.00,0.93\n", {"measure": "tps"}),
    "column of ratios": ("version,qps\n5.6,1.00\n5.7,0.92\n8.0,0.81\n", {"measure": "qps"}),
    "percentages": ("Relative to 5.6\nvariant,tps\n5.6,100\n5.7,92\n", {"measure": "tps"}),
    "named ratios": ("variant,speedup\na,1.2\nb,0.9\n", {"measure": "speedup", "better": "higher"}),
    "unix times": (f"variant,NOPM\na,{EPOCH}\nb,{EPOCH + 900}\n", {"measure": "NOPM"}),
    "shifted header": (f"NOPM,TPM\n{EPOCH},500\n{EPOCH + 9},600\n", {"measure": "TPM"}),
    "statements": (
        "query,calls,total_time_ms\nSELECT a,5,9.5\nSELECT b,7,3.5\n",
        {"measure": "total_time_ms"},
    ),
    "process list": (
        "Id\tUser\tHost\tdb\tCommand\tTime\tState\n5\troot\tdb1\ttest\tQuery\t12\tinit\n",
        {"measure": "Time"},
    ),
    "line of figures": ("READ, Count=5, Max=9\nREAD, 1, 2\nSCAN, 3, 4\n", {"measure": "tps"}),
}
# Each is results when alone. Beside logs it needs these fields.
WEAK_TABLES = {
    "sizes": ("table,size_mb\nsbtest1,240\nsbtest2,250\n", {"measure": "size_mb"}),
    "steps": ("step,time_s\nload,240\nanalyze,3\n", {"measure": "time_s"}),
    "plan": ("variant,threads,time\na,8,600\nb,16,600\n", {"measure": "time"}),
    "volume": (
        json.dumps({"Volumes": [{"VolumeId": "vol-1", "Size": 100, "Iops": 3000, "Throughput": 125}]}),
        {"measure": "Throughput"},
    ),
    "bare volume": (json.dumps({"type": "gp3", "iops": 3000, "throughput": 125}), {"measure": "throughput"}),
    "instances": ("name,vcpus,threads,throughput\nr5,2,4,593\nm5,4,8,1187\n", {"measure": "throughput"}),
    "variants' disks": ("variant,region,iops,throughput\na,us,3000,125\n", {"measure": "throughput"}),
    "networks": ("name,throughput_mbps\nr5,4750\nm5,650\n", {"measure": "throughput_mbps"}),
    "timed plan": ("variant,threads,duration_s\na,8,300\nb,16,90\n", {"measure": "duration_s"}),
    "rated plan": ("test,threads,minutes,tps\nro,8,5,1000\nrw,8,5,2500\n", {"measure": "tps"}),
    "short series": (table("n,tps", lambda n, x: f"{n},{x}", 10), {"time_column": "n"}),
    "disks": ("device,MB/s\nsda,240\nsdb,250\n", {"measure": "MB/s"}),
    "grid": ("threads,5.7,8.0\n8,900,800\n", {"measure": "tps"}),
}


@pytest.mark.parametrize(("kind", "name", "content"), NON_RESULTS, ids=[name for _, name, _ in NON_RESULTS])
def test_a_non_result_is_skipped_beside_a_run_and_an_error_alone(kind, name, content):
    beside = read_files(LOG | {name: content}, pattern="{variant}.txt", layout="runs")
    assert ([run.paths for run in beside.runs], beside.problems) == ([("run.txt",)], ())
    assert [(one.kind, one.paths, one.field) for one in beside.skipped] == [(kind, (name,), None)]

    alone = read_files({name: content})
    assert (alone.runs, alone.skipped) == ((), ())
    assert [(type(problem), problem.path) for problem in alone.problems] == [(FileProblem, name)]


def test_each_kind_is_one_line():
    reading = read_files(LOG | {"README": "Hello.\n"} | {f"{n}.sh": "true\n" for n in range(48)})
    assert [kind.detail for kind in reading.skipped] == [
        "48 shell scripts skipped.",
        "1 note skipped: README.",
    ]


def test_empty_files_are_named_however_many_there_are():
    (kind,) = read_files(LOG | {f"{n}.txt": "" for n in range(5)}).skipped
    assert kind.detail == "5 empty files skipped: 0.txt, 1.txt, 2.txt and 2 more."


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("threads,5.7,8.0\n8,900,800\n", "measure", "tps"),
        ("threads,mysql,mariadb\n8,900,800\n", "layout", "grid"),
        ("variant,8,16\na,900,800\n", "concurrency_column", "header"),
        ("tick,tps\n1,900\n2,800\n3,850\n", "time_column", "tick"),
    ],
)
def test_the_line_for_a_doubtful_table_has_its_name_and_a_value_that_imports_it(text, field, value):
    assert read_files(LOG | {"t.csv": text}).skipped[0].detail == (
        "1 table that may not hold results skipped: t.csv. "
        f"To import it, set `{field}`, for example to “{value}”."
    )
    assert read_files(LOG | {"t.csv": text}, **{field: value}).runs[-1].paths == ("t.csv",)


@pytest.mark.parametrize(
    "content",
    [
        "sysbench 1.0.20 (using LuaJIT)\n\n",
        "sysbench 1.0.20 (using LuaJIT)\n\nCreating table 'sbtest1'...\nFATAL: error 1114: table is full\n",
        "variant,threads,tps\n",
        "time,tps\n2024-03-01 10:00:00,\n2024-03-01 10:00:01,\n",
        "variant;tps\na;1.234\n",
        "variant,threads,reads/s,writes/s\na,8,1,2\n",
        '[{"tps": 1}, {"tps"',
        b"\x1f\x8b\x08\x00" + bytes(range(99)),
        b"\0" * 5000,
        "FATAL: unable to connect to MySQL server, aborting...\nFATAL: error 2003: Can't connect\n",
        "FATAL: `thread_init' function failed: oltp_common.lua:83: failed\nstack traceback:\n\tin main\n",
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n",
        "variant,threads,tps\na,8,ERROR\nb,8,n/a\n",
        "variant,threads,duration_s,tps\na,8,61,ERROR\n",
        "query,engine,time_s\nQ1,a,timeout\n",
        "Results of May\nvariant,tps\na,failed\n",
        '[{"variant": "a", "tps": null}]',
        '[{"variant": "a", "threads": 8, "tps": null}]',
    ],
    ids=range(18),
)
def test_a_damaged_result_stays_a_problem(content):
    reading = read_files(LOG | {"other": content})
    assert ([problem.path for problem in reading.problems], reading.skipped) == (["other"], ())


GARBAGE = random.Random(1).randbytes(3000)
GRID_OF_LOGS = dict.fromkeys(("a/ro_8.txt", "a/rw_8.txt", "b/ro_8.txt", "b/ro_16.txt"), sysbench_log())


@pytest.mark.parametrize(
    ("name", "content"),
    [("b/rw_32.txt", "lorem ipsum\n"), ("c/ro_8.txt", "lorem ipsum\n"), ("a/other.txt", GARBAGE)],
    ids=range(3),
)
def test_garbage_named_like_the_results_is_a_problem(name, content):
    reading = read_files(GRID_OF_LOGS | {name: content})
    assert ([problem.path for problem in reading.problems], reading.skipped) == ([name], ())


def test_what_was_saved_with_each_log_is_no_damage():
    files = {f"uname/{name}": "Linux db1\n" for name in GRID_OF_LOGS}
    files |= {"a/uname_8.txt": "Linux\n", "a/ro_8.err": "Hello\n", "a/ro_8.perf": GARBAGE, "a/ro_4.txt": ""}
    files["a/chart.png"] = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 1\n"
    reading = read_files(GRID_OF_LOGS | files)
    assert (len(reading.runs), reading.problems, len(reading.non_results)) == (4, (), len(files))


def test_a_file_too_large_for_a_table_is_a_problem_only_if_it_names_results():
    files = {"a.csv": table("variant,tps", lambda n, x: f"a,{x}"), "b.txt": "trace\n" * 99, "c": POSTGRES_LOG}
    reading = read_files(LOG | files, replace(DEFAULT_LIMITS, table_bytes=100))
    assert [problem.path for problem in reading.problems] == ["a.csv"]
    assert [kind.kind for kind in reading.skipped] == ["server-log", "other-text"]


@pytest.mark.parametrize("name", [*LOOKALIKES, *WEAK_TABLES])
def test_a_doubtful_table_is_skipped_with_the_field_that_imports_it(name):
    text, fields = (LOOKALIKES | WEAK_TABLES)[name]
    field = next(iter(fields))
    beside = read_files(LOG | {"t.csv": text})
    assert (len(beside.runs), beside.problems) == (1, ())
    assert [(one.kind, one.field) for one in beside.skipped] == [("doubtful-table", field)]
    assert f"`{field}`" in beside.skipped[0].detail
    assert [preview.path for preview in beside.tables] == ["t.csv"]

    asked = read_files(LOG | {"t.csv": text}, **fields)
    assert (len(asked.runs) > 1, asked.problems, asked.skipped) == (True, (), ())

    alone = read_files({"t.csv": text})
    assert [problem.field for problem in alone.problems] == ([field] if name in LOOKALIKES else [])
    assert bool(alone.runs) == (name in WEAK_TABLES)


def test_a_field_for_one_table_leaves_the_others_skipped():
    files = {"a.csv": WEAK_TABLES["steps"][0], "b.csv": WEAK_TABLES["sizes"][0]}
    reading = read_files(LOG | files, measure="time_s")
    assert (len(reading.runs), reading.problems, reading.skipped[0].paths) == (3, (), ("b.csv",))


def test_a_summary_of_the_logs_beside_it_does_not_count_twice():
    files = {f"{threads}.txt": sysbench_log(threads, threads * 10.37) for threads in (8, 16, 32)}
    summary = "threads,tps\n8,83\n16,165.9\n32,{}\n"
    copied = read_files(files | {"all.csv": summary.format(331.84)})
    assert (len(copied.runs), copied.skipped[0].paths) == (3, ("all.csv",))
    assert len(read_files(files | {"all.csv": summary.format(400)}).runs) == 6


REPEATS = {
    f"{variant}_run{n}.txt": sysbench_log(8, tps + n * n * 3.37)
    for variant, tps in (("a", 1000), ("b", 1200))
    for n in (1, 2, 3)
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "variant,threads,tps\na,8,1015.73\nb,8,1215.73\n"),
        ("t.csv", "config,median_tps\nA,1013\nB,1213\n"),
        ("t.csv", "variant,qps\na,20314.5\n"),
        ("t.csv", "variant,metric,value,unit\na,rate,1015.7,tps\na,p95,10,ms\nb,rate,1215.7,tps\n"),
        ("summary.csv", "variant,threads,tps\na,8,1021.2\nb,8,1219.9\n"),
        ("summary.csv", "variant,threads,p95_ms\na,8,10\nb,8,10\n"),
    ],
    ids=range(6),
)
def test_the_means_of_the_logs_are_no_further_runs(name, text):
    reading = read_files(REPEATS | {name: text})
    assert (len(reading.runs), [(kind.paths, kind.field) for kind in reading.skipped]) == (
        6,
        [((name,), "measure")],
    )
    assert len(read_files(REPEATS | {name: text}, measure=reading.non_results[0].example).runs) > 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("summary.csv", "variant,threads,tps\nc,8,1500.5\nd,8,700.1\n"),
        ("t.csv", "variant,threads,tps\nc,8,1021.2\nd,8,1219.9\n"),
        ("t.csv", "variant,threads,tps\na,64,1015.73\nb,64,1215.73\n"),
        ("t.csv", "variant,metric,value,unit\nc,throughput,512,tps\nc,p95,4.2,ms\n"),
        ("t.csv", "query,engine,time_s\nQ1,duckdb,1.5\nQ1,postgres,9.25\n"),
        ("t.csv", "id,query,db,time_s\n1,Q1,a,1.5\n2,Q1,b,9.25\n3,Q2,a,2\n4,Q2,b,7\n"),
        ("t.csv", "thread,op,latency_ms\n8,read,1.5\n16,read,2.5\n"),
        ("t.csv", "instance_type,vcpus,tps\nr5,2,512\nm5,4,830\n"),
        ("t.csv", "host,threads,throughput\ndb1,8,512\ndb2,8,830\n"),
        ("t.csv", "variant,duration_s,tps\nc,60,512\nd,60,800\n"),
        ("t.csv", "query,database,time_s\nQ1,a,1.2\nQ1,b,2.2\nQ2,a,3.3\n"),
        ("t.csv", "variant,metric,value,unit\nc,read,512,MB/s\n"),
        ("config_a.csv", "threads,tps\n8,512\n16,830\n"),
        ("t.csv", "connection,threads,latency_ms\ntcp,8,1.5\nsocket,8,1.1\n"),
    ],
    ids=range(14),
)
def test_other_results_are_read_beside_logs(name, text):
    reading = read_files(REPEATS | {name: text})
    assert (len(reading.runs), reading.problems, reading.skipped) == (5 + text.count("\n"), (), ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test-plan.csv", "variant,threads,tps\na,8,750\n"),
        ("t.csv", "variant,setting,value,unit\na,checkpoint_timeout,300,s\n"),
    ],
)
def test_what_the_runs_were_set_to_is_skipped_beside_them(name, text):
    assert [kind.paths for kind in read_files(LOG | {name: text}).skipped] == [(name,)]


def test_a_doubtful_table_under_one_of_results_is_a_warning():
    (run,) = read_files({"t.csv": "variant,tps\na,500\n\nvariant,threads,speedup\nb,8,1.1\n"} | LOG).runs[:1]
    assert "left out" in run.warnings[0]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("phase,relative_timestamp,tps", lambda n, x: f"run,{n * 10},{n}"),
        ("state,time,tps", lambda n, x: f"{'Run.' if n == 2 else 'run'},{n * 10},{n}"),
        ("ms_since_start,tps", lambda n, x: f"{n * 10_000},{n}"),
        ("when,tps", lambda n, x: f"{EPOCH + n * 10},{n}"),
        ("ts,tps", lambda n, x: f"{(EPOCH + n * 10) * 10**6},{n}"),
        ("tps,sampled", lambda n, x: f"{n},2024-03-01 {clock(n * 10)}"),
        ("tps,at", lambda n, x: f"{n},{clock(n * 10)}"),
        ("elapsed,date,tps", lambda n, x: f"{n * 10},2024-03-01 {clock(n * 10)},{n}"),
        ("nopm_at,NOPM", lambda n, x: f"{EPOCH + n * 10},{n}"),
    ],
    ids=range(9),
)
def test_a_series_with_an_unusual_time_column_is_one_run(header, row):
    (run,) = read_files({"t.csv": table(header, row, 30)}).runs
    assert (run.variant, run.intervals, run.duration_s, run.throughput) == ("t", 30, 300, 15.5)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("warehouses,tpmC", lambda n, x: f"{n * 10},{x}"),
        ("think_time_ms,tps", lambda n, x: f"{n * 10},{x}"),
        ("variant,threads,tps", lambda n, x: f"a,8,{x}"),
        ("build,tps", lambda n, x: f"{n},{x}"),
        ("variant,run,latency_ms", lambda n, x: f"a,{n},{x}"),
        ("date,tps", lambda n, x: f"{EPOCH + n * 86_400},{x}"),
        ("variant,started_at,tps", lambda n, x: f"v{n % 5},{EPOCH + n * 65},{x}"),
        ("variant,bytes_per_sec", lambda n, x: f"v{n},{EPOCH + x * 99_999}"),
    ],
    ids=range(8),
)
def test_long_sweeps_and_histories_are_still_a_run_a_row(header, row):
    assert len(read_files({"t.csv": table(header, row)}).runs) == 60


@pytest.mark.parametrize(
    ("before", "after"), [("2026-10-25 02", "2026-10-25 02"), ("2026-03-29 01", "2026-03-29 03")]
)
def test_a_change_of_the_clocks_does_not_break_a_series(before, after):
    times = [f"{before}:59:{second}" for second in range(50, 60)] + [f"{after}:00:0{n}" for n in range(10)]
    (run,) = read_files({"t.csv": "time,tps\n" + "".join(f"{time},100\n" for time in times)}).runs
    assert run.series["t_s"].tolist() == list(range(1, 21))
    assert run.warnings == ("Line 12: the time jumps by an hour, which is read as a daylight saving change.",)


def test_a_unit_may_be_repeated_under_the_header_or_be_singular_or_have_its_own_column():
    (run,) = read_files({"t.csv": "variant,size_mb,time_s\n,mb,s\nlzjb,830,5.5\n"}).runs
    assert (run.measures, run.labels) == (
        {"time_s": Measure(5.5, "s", True), "size_mb": Measure(830, "MB", True)},
        {},
    )
    (run,) = read_files({"t.csv": "tps,Average Latency (microsecond)\n500,1500\n"}).runs
    assert (run.latency_ms, run.warnings) == ({"avg": 1.5}, ())
    (run,) = read_files({"t.json": json.dumps([{"throughput": 5614, "throughput_unit": "NOPM"}])}).runs
    assert (run.variant, run.throughput_unit) == ("t", "NOPM")


def test_a_unix_time_among_rates_is_left_out():
    (run,) = read_files({"t.csv": f"vu,NOPM\n8,5000\n16,{EPOCH}\n"}).runs
    assert (run.throughput, "is a Unix time" in run.warnings[0]) == (5000, True)


def test_a_log_that_quotes_a_monitor_is_scanned_once(tmp_path, monkeypatch):
    scanned, scan = [], logs.scan
    monkeypatch.setattr(
        logs, "scan", lambda location, tools: scanned.append(location.name) or scan(location, tools)
    )
    memory = "MemTotal: 100 kB\nMemFree: 50 kB\n"
    reading, _ = with_telemetry.read_files(tmp_path, {"run.txt": memory + sysbench_log(), "mem.txt": memory})
    assert (len(reading.runs), scanned) == (1, ["run.txt"])
    assert [kind.kind for kind in reading.skipped] == ["monitor-snapshot"]


def test_beside_logs_a_series_of_a_disk_s_rate_is_telemetry(tmp_path):
    (recording,) = with_telemetry.recordings_in(
        tmp_path, table("host,time,MB/s", lambda n, x: f"db1,{n},{x}")
    )
    assert list(recording.metrics) == ["MB/s"]


def test_a_table_may_quote_the_errors_of_its_failed_runs():
    failed = "".join(f"{name}\t512\t\tFATAL: too many connections\n" for name in "ab")
    reading = read_files({"t.tsv": f"variant\tthreads\ttps\terror\na\t8\t123.4\t\n{failed}"})
    assert ([run.throughput for run in reading.runs], reading.problems) == ([123.4], ())
