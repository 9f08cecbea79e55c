"""Lists this machine's processes from /proc. Without /proc there are none."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    session: int
    identity: str  # unlike its id, never that of another process

    def has_in_environment(self, entry: str) -> bool:
        with suppress(OSError):
            return entry.encode() in Path(f"/proc/{self.pid}/environ").read_bytes().split(b"\0")
        return False


def process_with(pid: int) -> Process | None:
    """Returns the process with that id, or None if it has ended or is a zombie."""
    with suppress(OSError, ValueError):
        state, parent, group, session, *rest = _status(pid)
        if state not in (b"Z", b"X"):
            start_ticks = int(rest[15])
            return Process(pid, int(parent), int(group), int(session), f"{_boot_id()}/{pid}/{start_ticks}")
    return None


def all_processes() -> list[Process]:
    return list(filter(None, (process_with(int(path.name)) for path in Path("/proc").glob("[0-9]*"))))


def descendants(roots: Iterable[int], among: Iterable[Process]) -> list[Process]:
    """Returns all processes below the roots, parents before their children."""
    children = defaultdict(list)
    for process in among:
        children[process.parent].append(process)
    found = [child for root in roots for child in children.pop(root, [])]
    for process in found:
        found += children.pop(process.pid, [])
    return found


def _status(pid: int) -> list[bytes]:
    """Returns the fields of /proc/PID/stat after the name, which may hold spaces and brackets."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
