"""proc://, the machine that this process runs on."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from apps.collectors.linux import procfs
from apps.collectors.reading import Reading
from apps.collectors.target import Target


class ProcReader:
    def __init__(self, target: Target) -> None:
        """There is nothing to configure."""

    def read(self) -> Reading:
        return procfs.parse_files(_read_files(procfs.FILES), mmap.PAGESIZE)

    def read_slow(self) -> Reading:
        return procfs.parse_slow_files(_read_files(procfs.SLOW_FILES))

    def close(self) -> None:
        """Nothing stays open."""


def _read_files(paths: Iterable[str]) -> dict[str, str]:
    files = {}
    for path in paths:
        with suppress(OSError):  # pressure, for one, is an option of the kernel
            files[path] = Path("/proc", path).read_bytes().decode(errors="replace")
    return files
