"""Derives memory metrics from meminfo and vmstat."""

from collections.abc import Mapping

from apps.collectors.reading import RawReading

EVENTS = {
    "pgmajfault": "vm.major_faults_per_s",
    "compact_stall": "vm.compaction_stalls_per_s",
    "oom_kill": "vm.oom_kills_per_s",
}
PAGE_COUNTERS = {
    "pswpin": "vm.swap_in_bytes_per_s",
    "pswpout": "vm.swap_out_bytes_per_s",
    "nr_dirtied": "vm.dirtied_bytes_per_s",
    "nr_written": "vm.written_bytes_per_s",
}


def add_memory_in_use(reading: RawReading) -> None:
    gauges = reading.gauges
    for name, total, free in (("used", "MemTotal", "MemAvailable"), ("swap_used", "SwapTotal", "SwapFree")):
        if f"mem.{total}" in gauges and f"mem.{free}" in gauges:
            gauges[f"mem.{name}"] = gauges[f"mem.{total}"] - gauges[f"mem.{free}"]


def add_vmstat(reading: RawReading, vmstat: Mapping[str, float], page_bytes: int | None) -> None:
    """Adds the metrics of /proc/vmstat. Those counted in pages are left out if the page size is unknown."""
    reading.counters |= {name: vmstat[key] for key, name in EVENTS.items() if key in vmstat}
    if stalls := [count for key, count in vmstat.items() if key.startswith("allocstall")]:
        reading.counters["vm.reclaim_stalls_per_s"] = sum(stalls)
    if not page_bytes:
        return
    reading.counters |= {
        name: vmstat[key] * page_bytes for key, name in PAGE_COUNTERS.items() if key in vmstat
    }
    if "nr_dirty_threshold" in vmstat and "nr_dirty_background_threshold" in vmstat:
        limit = vmstat["nr_dirty_threshold"] * page_bytes
        background = vmstat["nr_dirty_background_threshold"] * page_bytes
        reading.gauges |= {
            "mem.dirty_threshold": limit,
            "mem.dirty_background_threshold": background,
            # The kernel slows writers down from halfway between the two.
            "mem.dirty_throttle_threshold": (limit + background) / 2,
        }
