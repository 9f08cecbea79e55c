"""Keeps count of what an upload has unpacked, and stops it at the limits."""

from collections.abc import Callable, Iterable, Iterator

from apps.formats.limits import Limits
from apps.formats.sizes import size_text

# Folders, links and system files cost time too, though they are not kept.
_ENTRIES_PER_FILE = 3

# Called with how many bytes and files there are at least. It may raise, to stop the work.
Watcher = Callable[[int, int], None]


class OverLimit(Exception):
    """Refuses a whole uploaded file, however deep inside it the limit was met."""


class UnpackQuota:
    def __init__(self, limits: Limits, watcher: Watcher | None = None) -> None:
        self._limits = limits
        self._watcher = watcher
        self._files = self._entries = 0
        # Counted apart, since the bytes of a tar.gz are first inflated and then kept.
        self._inflated_bytes = self._kept_bytes = 0
        self._inflated_ceiling = self._kept_ceiling = 0
        self._before_source = (0, 0, 0)

    def begin_source(self, size_bytes: int) -> None:
        limits = self._limits
        room_bytes = max(limits.expansion_free_bytes, size_bytes * limits.expansion_ratio)
        self._inflated_ceiling = self._inflated_bytes + room_bytes
        self._kept_ceiling = self._kept_bytes + room_bytes
        self._entries = 0
        self._before_source = (self._files, self._inflated_bytes, self._kept_bytes)

    def refund_source(self) -> None:
        """Takes a refused file off the counts, which leaves its room to the files after it."""
        self._files, self._inflated_bytes, self._kept_bytes = self._before_source

    def check_nesting(self, depth: int) -> None:
        if depth > self._limits.nesting:
            raise OverLimit(f"is nested deeper than the limit of {self._limits.nesting} archives")

    def check_declared(self, size_bytes: int, entries: int) -> None:
        """Raises OverLimit if the sizes that an archive declares are too large, before any is unpacked."""
        self._check_size(self._kept_bytes + size_bytes, self._kept_ceiling)
        if entries > self._limits.files * _ENTRIES_PER_FILE:
            raise self._too_many_files()

    def count_entry(self, size_bytes: int) -> None:
        self._entries += 1
        self.check_declared(size_bytes, self._entries)

    def check_files(self, more: int) -> None:
        if self._files + more > self._limits.files:
            raise self._too_many_files()

    def count_file(self) -> None:
        self.check_files(1)
        self._files += 1

    def count_inflated(self, size_bytes: int) -> None:
        self._inflated_bytes += size_bytes
        self._check_size(self._inflated_bytes, self._inflated_ceiling)

    def inflating(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.count_inflated(len(chunk))
            yield chunk

    def keeping(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._kept_bytes += len(chunk)
            self._check_size(self._kept_bytes, self._kept_ceiling)
            yield chunk

    def _check_size(self, size_bytes: int, ceiling_bytes: int) -> None:
        limits = self._limits
        if size_bytes > limits.unpacked_bytes:
            raise OverLimit(f"takes the upload past the limit of {size_text(limits.unpacked_bytes)} unpacked")
        if size_bytes > ceiling_bytes:
            raise OverLimit(f"unpacks to more than the limit of {limits.expansion_ratio} times its size")
        if self._watcher:
            self._watcher(size_bytes, max(self._files, self._entries))

    def _too_many_files(self) -> OverLimit:
        return OverLimit(f"takes the upload past the limit of {self._limits.files:,} files")
