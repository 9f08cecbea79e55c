"""Reads proc:// sources: the machine that this process runs on."""

import mmap
import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from apps.collectors.linux import procfs
from apps.collectors.linux.filesystems import MOUNTS_FILE, DiskUsage, add_filesystems, mounts_in, shown_paths
from apps.collectors.linux.servers import SERVER_STAT
from apps.collectors.reading import RawReading
from apps.collectors.target import SourceTarget

# A process may become a server later, as a container's start script does.
RECHECK_PROCESSES_S = 30


class ProcReader:
    def __init__(self, target: SourceTarget) -> None:
        self._other_processes: set[str] = set()
        self._recheck_at = 0.0

    def read(self) -> RawReading:
        reading = procfs.parse_files(_read_files(procfs.FILES) | self._server_files(), mmap.PAGESIZE)
        add_filesystems(reading, _usages())
        return reading

    def read_slow(self) -> RawReading:
        return procfs.parse_slow_files(_read_files(procfs.SLOW_FILES))

    def close(self) -> None:
        """Nothing stays open."""

    def _server_files(self) -> dict[str, str]:
        """Reads the servers' stat files, passing over the processes that are known to be something else."""
        if time.monotonic() >= self._recheck_at:
            self._other_processes, self._recheck_at = set(), time.monotonic() + RECHECK_PROCESSES_S
        paths = set()
        with suppress(OSError):
            paths = {f"{entry.name}/stat" for entry in os.scandir("/proc") if entry.name.isdecimal()}
        files = _read_files(paths - self._other_processes)
        servers = {path: text for path, text in files.items() if re.match(SERVER_STAT, text)}
        self._other_processes = paths - servers.keys()
        return servers


def _usages() -> dict[str, DiskUsage]:
    usages = {}
    for path in shown_paths(mounts_in(_read_files([MOUNTS_FILE]).get(MOUNTS_FILE, ""))):
        with suppress(OSError):  # as for a folder that this user may not enter
            disk = shutil.disk_usage(path)
            usages[path] = DiskUsage(disk.used, disk.free)
    return usages


def _read_files(paths: Iterable[str]) -> dict[str, str]:
    files = {}
    for path in paths:
        with suppress(OSError):  # pressure, for one, is an option of the kernel
            files[path] = Path("/proc", path).read_bytes().decode(errors="replace")
    return files
