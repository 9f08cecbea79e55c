"""Tells the C library to keep freed memory for reuse."""

import ctypes
import platform

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
REUSED_BYTES = 32 * 2**20  # the most that glibc allows
KEPT_BYTES = 64 * 2**20


def reuse_freed_memory() -> None:
    """Keeps large temporary arrays from being paged in afresh, which slows a large overlay by half.

    Each thread may keep its own share, so this is not for a process with hundreds.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, REUSED_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
