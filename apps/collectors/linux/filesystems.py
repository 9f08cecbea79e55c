"""Decides which file systems are shown, for every collector."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from apps.collectors.reading import RawReading
from apps.collectors.sizes import largest

# On local disks only: asking a network file system can hang for as long as its server is away.
LOCAL_TYPES = re.compile(r"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|jfs|reiserfs|vxfs")
# A container's own files, and the volumes of containers that come and go.
HIDDEN_PATH = re.compile(r"/etc/(hosts|hostname|resolv\.conf)|/var/lib/(docker|containers)/.+/.+|/run/.+")
MOUNTS_FILE = "self/mountinfo"
MOUNT = re.compile(r"^(?:\S+ ){4}(\S+) .*? - (\S+) (\S*) (r[ow])", re.MULTILINE)
OCTAL = re.compile(r"\\([0-3][0-7]{2})")
MAX_FILESYSTEMS = 20


class Mount(NamedTuple):
    device: str
    path: str
    type: str
    is_read_only: bool


class DiskUsage(NamedTuple):
    used_bytes: float
    free_bytes: float  # to an ordinary user, as a database server is


def mounts_in(text: str) -> list[Mount]:
    """Parses mountinfo. Read-only is taken from the file system, since a sandbox makes every mount so."""
    return [
        Mount(device, OCTAL.sub(lambda code: chr(int(code[1], 8)), path), kind, mode == "ro")
        for path, kind, device, mode in MOUNT.findall(text)
    ]


def shown_paths(mounts: Iterable[Mount]) -> list[str]:
    """Returns the shortest mount point of each local device that can fill up."""
    on_top = {mount.path: mount for mount in mounts}
    paths: dict[str, str] = {}
    for device, path, kind, is_read_only in sorted(
        on_top.values(), key=lambda one: (len(one.path), one.path)
    ):
        is_local = LOCAL_TYPES.fullmatch(kind) or (kind, path) == ("overlay", "/")
        if is_local and not is_read_only and not HIDDEN_PATH.fullmatch(path):
            paths.setdefault(device, path)
    return list(paths.values())


def add_filesystems(reading: RawReading, usages: dict[str, DiskUsage]) -> None:
    for path in largest(
        {path: sum(usage) for path, usage in usages.items() if sum(usage) > 0}, MAX_FILESYSTEMS
    ):
        used, free = usages[path]
        reading.gauges |= {
            f"fs.used_bytes:{path}": used,
            f"fs.free_bytes:{path}": free,
            f"fs.used_pct:{path}": 100 * used / (used + free),
        }
