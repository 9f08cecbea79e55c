"""Makes a process spend less time on managing its memory."""

import ctypes
import gc
import platform

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
REUSED_BYTES = 32 * 2**20  # the most that glibc allows
KEPT_BYTES = 64 * 2**20
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_cycles_less_often() -> None:
    """At Python's default of 700 objects, looking for cycles takes a tenth of a start and of a large page."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def reuse_freed_memory() -> None:
    """Keeps large temporary arrays from being paged in afresh, which slows a large overlay by half.

    Each thread may keep its own share, so this is not for a process with hundreds.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, REUSED_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
