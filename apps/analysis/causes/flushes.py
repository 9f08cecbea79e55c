"""The two events behind a burst of writes: the kernel empties its dirty pages, and a binlog rotates."""

from dataclasses import dataclass

import numpy as np

from apps.analysis.causes.case import HostOrServer
from apps.analysis.causes.wording import MIB

# A flush can begin before throughput shows it, and the disk takes a while to get over it.
LEAD_S = 1.5
MIN_FLUSH = 48 * MIB


@dataclass(frozen=True)
class Flush:
    from_bytes: float
    to_bytes: float
    # Of all that the disks wrote meanwhile. None when that is not known.
    share_of_writes: float | None

    @property
    def bytes(self) -> float:
        return self.from_bytes - self.to_bytes


@dataclass(frozen=True)
class Rotation:
    # Of the closed file, when it was last seen.
    bytes: float | None


def flush(host: HostOrServer) -> Flush | None:
    dirty = host.around("mem.Dirty", LEAD_S)
    if len(dirty) < 2:
        return None
    highest = np.maximum.accumulate(dirty)
    at = int(np.argmax(highest - dirty))
    from_bytes, to_bytes = float(highest[at]), float(dirty[at])
    fall = from_bytes - to_bytes
    if fall < max(MIN_FLUSH, 0.3 * from_bytes):
        return None
    written = written_bytes(host)
    if written is not None and written < 0.3 * fall:  # a file was deleted before it was ever written
        return None
    return Flush(from_bytes, to_bytes, fall / written if written else None)


def written_bytes(host: HostOrServer) -> float | None:
    return host.total("disk.written_bytes_per_s", LEAD_S)


def rotation(database: HostOrServer) -> Rotation | None:
    numbers = database.around("mysql.binlog.file_number", 0.5, 0.5)
    rotated = numbers[-1] > numbers[0] if len(numbers) else database.total("mysql.binlog.rotations_per_s")
    if not rotated:
        return None
    positions = database.around("mysql.binlog.position_bytes", 0.5, 0.5)
    return Rotation(float(positions.max()) if len(positions) else None)
