import re
from datetime import UTC, datetime

import numpy as np
import pytest

from apps.collectors.catalogue import TITLES, split_name
from apps.recordings.readers import cells, iostat
from apps.recordings.readers.stamps import split_stamp
from apps.recordings.readers.vmstat import FROZEN_MEMORY
from tests.recordings.reading import LOG, STARTED_AT, problem_with, read_files, recordings_in, sample

BEGAN_S = STARTED_AT.timestamp() - 6
MONITORS = ["vmstat", "vmstat-t", "iostat", "iostat-t", "iostat-iso", "meminfo", "meminfo-grep", "mysqladmin"]


@pytest.fixture
def read(tmp_path):
    return lambda text: recordings_in(tmp_path, text)[0]


@pytest.mark.parametrize("name", MONITORS)
def test_every_sample_is_read_under_the_collectors_names(read, name):
    recording = read(sample(name))

    assert len(recording.t_s) == 50
    assert np.median(np.diff(recording.t_s)) == pytest.approx(1, abs=0.05)
    assert all(split_name(name)[0] in TITLES or name.startswith("mem.") for name in recording.metrics)


def test_vmstat_gives_bytes_and_no_rates_for_the_line_since_the_boot(read):
    recording = read(sample("vmstat-t"))

    second = {name: column[1] for name, column in recording.metrics.items()}
    assert recording.metrics["mem.MemFree"][0] == 22876736 * 1024
    assert second["disk.written_bytes_per_s"] == 5516 * 1024
    assert (second["cpu.context_switches_per_s"], second["cpu.busy_pct"], second["procs.running"]) == (
        13912,
        81,
        6,
    )
    assert np.isnan(recording.metrics["cpu.busy_pct"][0])
    assert (recording.time_base, recording.t_s[0]) == ("epoch", pytest.approx(BEGAN_S, abs=1))


def test_vmstat_in_megabytes_needs_its_command_line(read):
    bare, stated = read(sample("vmstat-megabytes")), read("$ vmstat -a -S M 2\n" + sample("vmstat-megabytes"))

    assert "mem.MemFree" not in bare.metrics
    assert "not in KiB" in bare.warnings[0]
    assert stated.metrics["mem.MemFree"][0] == pytest.approx(22876736 * 1024, rel=0.01)
    assert (stated.t_s[:3].tolist(), stated.warnings) == ([0, 2, 4], (FROZEN_MEMORY,))


def test_a_line_that_was_cut_off_is_left_out(read):
    assert [len(read(sample("vmstat-t")[:end]).t_s) for end in (-1, -4)] == [50, 49]


def test_iostat_gives_each_disk_and_the_totals(read):
    recording = read("iostat -xtdyz 1\n" + sample("iostat-iso"))

    first = {name: column[0] for name, column in recording.metrics.items()}
    assert first["disk.read_bytes_per_s:vda"] == first["disk.read_bytes_per_s"] == 1884 * 1024
    assert (first["disk.busy_pct:vda"], first["disk.write_latency_ms:vda"], first["cpu.count"]) == (
        10,
        0.16,
        2,
    )
    is_idle = recording.metrics["disk.reads_per_s:vda"] == 0
    assert is_idle.any()
    assert np.isnan(recording.metrics["disk.read_latency_ms:vda"][is_idle]).all()


def test_tools_that_ran_side_by_side_agree(read):
    def mean(name, metric):
        return np.nanmean(read(sample(name)).metrics[metric])

    for metric in ("cpu.busy_pct", "disk.written_bytes_per_s"):
        assert mean("iostat", metric) == pytest.approx(mean("vmstat", metric), rel=0.03)
        assert mean("iostat-t", metric) == pytest.approx(mean("vmstat", metric), rel=0.03)
    assert mean("meminfo", "mem.Dirty") == pytest.approx(mean("meminfo-grep", "mem.Dirty"), rel=0.1)


def test_an_old_iostat_with_decimal_commas_and_a_device_mapper(read):
    report = (
        "Device:  rrqm/s wrqm/s  r/s   w/s rsec/s wsec/s avgrq-sz avgqu-sz await svctm %util\n"
        "sda        0,00   1,00 2,00 30,50  16,00 800,00    25,00     1,50  4,00  1,00 99,90\n"
        "sda1       0,00   1,00 2,00 30,50  16,00 800,00    25,00     1,50  4,00  1,00 99,90\n"
        "dm-0       0,00   0,00 2,00 31,50  16,00 800,00    25,00     1,50  4,00  1,00 99,90\n\n"
    )
    metrics = read(report * 3).metrics

    assert (metrics["disk.written_bytes_per_s"][1], metrics["disk.busy_pct:dm-0"][1]) == (800 * 512, 99.9)
    assert "disk.busy_pct:sda1" not in metrics


@pytest.mark.parametrize("name", ["mysqladmin", "mysqladmin-relative", "mysqladmin-dated"])
def test_mysqladmin_counts_the_commits_that_sysbench_counted(read, name):
    recording = read(sample(name))

    commits = np.nansum(recording.metrics["mysql.commits_per_s"][1:] * np.diff(recording.t_s))
    assert commits == pytest.approx(int(re.search(r"transactions: +(\d+)", LOG)[1]), rel=0.001)
    assert recording.metrics["mysql.locks.row_waiters"].max() == 4
    assert recording.metrics["mysql.threads_running"].min() >= 1
    assert recording.unanswered == ()


def status(uptimes_s, questions):
    return "".join(
        f"Questions\t{count}\nUptime\t{up}\n" for up, count in zip(uptimes_s, questions, strict=True)
    )


def test_a_second_that_uptime_skips_halves_no_rate(read):
    true_s = 100 + 1.05 * np.arange(60)

    rates = read(status(true_s.astype(int), (1000 * true_s).astype(int))).metrics["mysql.queries_per_s"]

    assert rates[1:] == pytest.approx(1000, rel=0.07)


def test_differences_are_recognised_though_an_early_answer_came_late(read):
    steps_s = [1, 1, 7, 1, 1, 1, 1, 1]

    recording = read(status([500, *steps_s], [90_000, *(100 * step_s for step_s in steps_s)]))

    assert recording.metrics["mysql.queries_per_s"][1:] == pytest.approx(100)
    assert recording.unanswered == ((3, 9),)


def test_a_silent_server_is_an_unanswered_poll_and_a_restart_gives_no_rate(read):
    recording = read(status([10, 11, 12, 13, 19, 20, 21, 1, 2, 3], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]))

    assert recording.unanswered == ((4, 9),)
    assert np.flatnonzero(np.isnan(recording.metrics["mysql.queries_per_s"])).tolist() == [0, 7]


@pytest.mark.parametrize(
    "layout",
    [
        "{t}\nDirty:   {n} kB\nWriteback: 0 kB\n",
        "{t} Dirty: {n} kB Writeback: 0 kB\n",
        "[{t}] Dirty: {n} kB\n",
    ],
)
def test_meminfo_with_the_time_above_or_before_it(read, layout):
    recording = read("".join(layout.format(t=1_700_000_000.25 + n, n=n) for n in range(5)))

    assert recording.metrics["mem.Dirty"].tolist() == [0, 1024, 2048, 3072, 4096]
    assert recording.t_s.tolist() == [1_700_000_000.25 + n for n in range(5)]


@pytest.mark.parametrize(
    ("text", "base"),
    [
        ("Sat Mar  7 14:05:09 UTC 2026", "epoch"),
        ("Sat Mar  7 03:05:09 PM CET 2026", "epoch"),
        ("Sat 07 Mar 2026 09:05:09 AM EST", "epoch"),
        ("Sat  7 Mar 14:05:09 GMT 2026", "epoch"),
        ("Sat, 07 Mar 2026 19:35:09 +0530", "epoch"),
        ("Sat Mar  7 17:05:09 +03 2026", "epoch"),
        ("TS 1772892309.000000000 2026-03-07 15:05:09", "epoch"),
        ("1772892309000", "epoch"),
        ("=== 2026-03-07 14:05:09 ===", "local"),
        ("Sat Mar  7 14:05:09 CST 2026", "local"),
        ("07.03.2026 14:05:09", "local"),
        ("03/07/2026 02:05:09 PM", "day"),
    ],
)
def test_the_ways_to_write_a_time(text, base):
    stamp = split_stamp(text)[0]

    epoch_s = datetime(2026, 3, 7, 14, 5, 9, tzinfo=UTC).timestamp()
    assert (stamp.base, stamp.seconds) == (base, epoch_s % 86_400 if base == "day" else epoch_s)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MemTotal: 100 kB\nDirty: 4 kB\n", "a single dump"),
        ("".join(sample("vmstat").splitlines(keepends=True)[:3]) * 5, "since the boot"),
        ("Device  r/s  w/s\nsda 1.0 2.0\n", "with an interval"),
        (status([5], [1]), "fewer than three dumps"),
    ],
    ids=["meminfo", "vmstat", "iostat", "mysqladmin"],
)
def test_what_is_no_series_is_refused_with_its_cause(tmp_path, text, cause):
    assert cause in problem_with(tmp_path, text)


def test_a_log_that_quotes_meminfo_is_still_a_log(tmp_path):
    reading, telemetry = read_files(tmp_path, {"run.txt": sample("meminfo-grep") + LOG})

    assert (len(reading.runs), reading.problems, telemetry.recordings) == (1, (), {})


def test_mysqladmin_reads_innodbs_own_binlog_and_leaves_redo_out_of_the_data_written(tmp_path):
    dumps = (
        f"| Binlog_snapshot_file | binlog-00000{second // 2}.ibb |\n"
        f"| Innodb_data_written | {90_000 * second} |\n"
        f"| Innodb_dblwr_pages_written | {second} |\n| Innodb_page_size | 4096 |\n"
        f"| Innodb_pages_written | {2 * second} |\n"
        f"| Questions | {second} |\n| Uptime | {5000 + second} |\n"
        for second in range(4)
    )
    (recording,) = recordings_in(tmp_path, "".join(dumps))

    assert recording.metrics["mysql.binlog.file_number"].tolist() == [0, 0, 1, 1]
    assert recording.metrics["mysql.binlog.rotations_per_s"][1:].tolist() == [0, 1, 0]
    assert recording.metrics["mysql.io.written_bytes_per_s"][1:].tolist() == [3 * 4096] * 3


@pytest.mark.parametrize("name", ["iostat", "iostat-t", "vmstat"])
def test_a_file_reads_the_same_wherever_its_batches_of_rows_end(tmp_path, monkeypatch, name):
    # An old iostat puts a long name on a line of its own.
    text = re.sub(r"(?m)^(vd[a-z]|sd[a-z]|nvme\w+) ", "\\1\n    ", sample(name))
    (whole,) = recordings_in(tmp_path, sample(name))
    monkeypatch.setattr(iostat, "ROWS_AT_ONCE", 7)
    monkeypatch.setattr(cells, "ROWS_AT_ONCE", 7)
    (batched,) = recordings_in(tmp_path, text)
    assert name == "vmstat" or text != sample(name)
    np.testing.assert_equal(dict(batched.metrics), dict(whole.metrics))


@pytest.mark.parametrize(
    ("damaged", "written_kib"),
    [
        ({0: " sda 1.00 0.00 100.00 0 100\nsdb 1.00 0.00 1.00 0 1\n"}, [101, 101, 101, 101]),
        ({2: "sda\u202f1.00 0.00 100.00 0 100\nsdb\u20091.00 0.00 1.00 0 1\n"}, [101, 101, 101, 101]),
        ({1: "sda 1 0 100 0 100\nsdb\n", 3: "sda 1 0 100 0 100\n\t1 0 7 0 7\n"}, [100, 101, 100, 101]),
    ],
)
def test_an_odd_row_of_iostat_changes_no_other(read, damaged, written_kib):
    header, rows = "Device tps kB_read/s kB_wrtn/s kB_read kB_wrtn\n", "sda 1 0 100 0 100\nsdb 1 0 1 0 1\n"
    text = "iostat -d 1\n" + "".join(header + damaged.get(report, rows) for report in range(5))
    assert (read(text).metrics["disk.written_bytes_per_s"][1:] / 1024).tolist() == written_kib
