import pytest

from tests.formats.uploads import read_files, sysbench_log

OUTPUTS = [
    (
        "fio",
        "fio-3.33\nStarting 1 process\nj: (groupid=0, jobs=1): err= 0: pid=7\n  read: IOPS=9k, BW=35MiB/s\n",
    ),
    ("fio", '{\n  "fio version" : "fio-3.33",\n  "jobs" : [{"jobname": "j", "iops": 9000, "bw": 35}]\n}\n'),
    ("db_bench", "fillseq      :       2.345 micros/op 426439 ops/sec;   47.2 MB/s\n"),
    (
        "memtier_benchmark",
        "ALL STATS\n======\nType    Ops/sec   Hits/sec   Misses/sec\nSets   900.1  ---  ---\n",
    ),
    ("mysqlslap", "Benchmark\n\tAverage number of seconds to run all queries: 0.120 seconds\n"),
    ("BenchmarkSQL", "12:00:00,001 [Thread-1] INFO jTPCC : Term-00, Measured tpmC (NewOrders) = 900.5\n"),
    ("BenchmarkSQL", "run,elapsed,latency,dblatency,ttype,rbk,dskipped,error\n1,30,12,11,NEW_ORDER,0,0,0\n"),
]


@pytest.mark.parametrize(("tool", "output"), OUTPUTS)
def test_it_is_refused_by_name_with_the_way_in(tool, output):
    alone = read_files({"out.txt": output})
    (problem,) = alone.problems
    assert alone.runs == ()
    assert f"output of {tool}, which BenchHub does not read. Put the results in a CSV" in problem.detail

    beside = read_files({"out.txt": output, "run.txt": sysbench_log()})
    (skipped,) = beside.skipped
    assert (len(beside.runs), skipped.kind, tool in skipped.detail) == (1, "unread-tool", True)


def test_the_tables_that_the_refusal_describes_are_read():
    runs = read_files({"t.csv": "variant,threads,ops/s,p99_ms\na,8,900,2.5\nb,8,800,3\n"}).runs
    assert [one.throughput for one in runs] == [900, 800]
    (one,) = read_files({"t.csv": "time,ops/s\n" + "".join(f"{t},900\n" for t in range(1, 31))}).runs
    assert len(one.series["t_s"]) == 30
