import mmap
import os
from pathlib import Path

import psutil
import pytest

from apps.collectors.linux.procfs import parse_files
from apps.collectors.rates import rates_since
from tests.collectors.polling import assert_describes_this_machine, growth_during, rates_in


def files(second):
    """A machine that does the same in every second."""
    n = second + 1
    disk = f"{10 * n} 0 {800 * n} {20 * n} {5 * n} 0 {400 * n} {50 * n} 3 {250 * n} {1500 * n} 0 0 0 0"
    traffic = f"{1000 * n} 9 {n} {2 * n} 0 0 0 0 {3000 * n} 9 {n} 0 0 0 0 0"
    return {
        "uptime": f"{100 + second}.00 5.00\n",
        "meminfo": "MemTotal:  8 kB\nMemAvailable:  3 kB\nActive(anon):  2 kB\nHugePages_Total:   7\n",
        "vmstat": "nr_dirty_threshold 200\nnr_dirty_background_threshold 100\n"
        f"allocstall_dma {n}\nallocstall_normal {2 * n}\npswpout {n}\n",
        "stat": f"cpu  {50 * n} 0 {20 * n} {100 * n} {30 * n} 0 0 0 {40 * n} 0\n"
        f"cpu0 1\ncpu1 1\nctxt {900 * n}\n",
        "diskstats": "".join(
            f" 8 0 {name} {disk}\n" for name in ("sda", "sda1", "nvme0n1", "nvme0n1p2", "dm-0", "loop0")
        ),
        "net/dev": "Inter-|\n face |\n"
        + "".join(f"{name}:{traffic}\n" for name in ("lo", "eth0", "eth0.7", "veth1a")),
        "pressure/io": f"some avg10=9.00 total={250_000 * n}\nfull avg10=9.00 total={100_000 * n}\n",
    }


@pytest.fixture
def metrics():
    _, totals = rates_since(None, parse_files(files(0), 65536), 0, 0)
    reading = parse_files(files(2), 65536)
    return reading.gauges | rates_since(totals, reading, 2, 2)[0]


def test_each_file_is_read_in_its_own_units(metrics):
    expected = {
        "mem.used": 5120,
        "mem.Active_anon": 2048,
        "mem.HugePages_Total": 7,
        "mem.dirty_background_threshold": 100 * 65536,
        "mem.dirty_throttle_threshold": 150 * 65536,
        "mem.dirty_threshold": 200 * 65536,
        "vm.reclaim_stalls_per_s": 3,
        "vm.swap_out_bytes_per_s": 65536,
        "cpu.count": 2,
        "cpu.user_pct": 25,
        "cpu.busy_pct": 35,
        "cpu.context_switches_per_s": 900,
        "disk.read_bytes_per_s:sda": 800 * 512,
        "disk.busy_pct:sda": 25,
        "disk.queue_length:sda": 1.5,
        "disk.read_latency_ms:sda": 2,
        "disk.write_latency_ms:sda": 10,
        "net.errors_per_s:eth0": 2,
        "pressure.io_some_pct": 25,
        "pressure.io_full_pct": 10,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert "pressure.cpu_some_pct" not in metrics


def test_totals_count_nothing_twice(metrics):
    assert {name.partition(":")[2] for name in metrics} == {
        "",
        "sda",
        "nvme0n1",
        "dm-0",
        "lo",
        "eth0",
        "eth0.7",
    }
    assert metrics["disk.written_bytes_per_s"] == 2 * 400 * 512
    assert metrics["net.sent_bytes_per_s"] == 3000


@pytest.mark.parametrize(("disk_counts", "shown"), [(0, {"nvme0c0n1", "nvme0c1n1"}), (2, {"nvme0n1"})])
def test_a_multipath_disk_is_counted_once_whichever_way_the_kernel_counts(disk_counts, shown):
    def reading(n):
        writes = {"nvme0c0n1": n, "nvme0c1n1": n, "nvme0n1": disk_counts * n}
        rows = (f"259 0 {name} 0 0 0 0 {count} 0 {8 * count} 0 0 0 0\n" for name, count in writes.items())
        return parse_files(files(n) | {"diskstats": "".join(rows)}, 4096)

    rates, _ = rates_since(rates_since(None, reading(1), 1, 1)[1], reading(2), 2, 2)

    assert {name.partition(":")[2] for name in rates if name.startswith("disk.")} == {"", *shown}
    assert rates["disk.written_bytes_per_s"] == 2 * 4096


def test_it_reads_this_machine(probe):
    sample = probe("proc://").poll()
    assert_describes_this_machine(sample.metrics)
    assert rates_in(sample) == []
    assert len([name for name in sample.metrics if name.startswith("mem.") and name[4].isupper()]) >= len(
        [line for line in Path("/proc/meminfo").read_text().splitlines() if line[0].isupper()]
    )
    assert sample.metrics["mem.dirty_threshold"] % mmap.PAGESIZE == 0
    assert probe("proc://").poll_slow().variables["kernel.osrelease"] == os.uname().release


def test_its_counters_grow_as_psutil_sees_them_grow(probe):
    inner = []
    before = psutil.cpu_stats().ctx_switches
    growth = growth_during(
        probe("proc://"), lambda: inner.extend(psutil.cpu_stats().ctx_switches for _ in range(2))
    )
    assert (
        inner[1] - inner[0]
        < round(growth["cpu.context_switches_per_s"])
        <= psutil.cpu_stats().ctx_switches - before
    )
    assert sum(
        value for name, value in growth.items() if name.startswith("cpu.") and name.endswith("_pct")
    ) == (pytest.approx(100 + growth["cpu.busy_pct"]))


def test_a_servers_cpu_counts_the_backends_that_have_ended():
    def reading(second, *processes):
        stats = {
            f"{pid}/stat": f"{pid} ({program}) S {parent} {'0 ' * 9}{own} 0 {of_children} 0 20"
            for pid, program, parent, own, of_children in processes
        }
        return parse_files(files(second) | stats, 4096)

    first = reading(0, (5, "postgres", 1, 10, 0), (6, "postgres", 5, 70, 0), (7, "mariadbd", 1, 9, 0))
    second = reading(1, (5, "postgres", 1, 10, 120), (8, "mariadbd", 1, 30, 0), (9, "sh", 1, 80, 0))
    rates, _ = rates_since(rates_since(None, first, 0, 0)[1], second, 1, 1)
    assert rates["pg.cpu_pct"] == pytest.approx(25)
    assert "mysql.cpu_pct" not in rates  # it was restarted
