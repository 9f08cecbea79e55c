"""The masked copies of an upload's files."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import zstandard

from apps.formats.files.documents import Document, SourceFile
from apps.formats.scanning.prefetch import prefetched
from apps.runs.models import KeptChunk, KeptFile, Upload
from apps.runs.storage.incoming import CHUNK_BYTES


def checksum(document: Document) -> str:
    with document.location.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def keep(upload: Upload, document: Document, settings: Mapping[str, str] | None) -> KeptFile:
    """Stores a file, which counts only once the import marks it committed."""
    file = KeptFile.objects.create(
        upload=upload,
        path=document.path,
        size=document.location.stat().st_size,
        sha256=checksum(document),
        settings=None if settings is None else dict(settings),
    )
    with document.location.open("rb") as content:
        blocks = iter(lambda: content.read(CHUNK_BYTES), b"")
        # On logs, the lowest level packs tighter than the default, and twice as fast.
        for data in prefetched(lambda block: zstandard.compress(block, 1), blocks, threads=2):
            KeptChunk.objects.create(file=file, data=data)
    return file


def blocks_of(file: KeptFile) -> Iterator[bytes]:
    for chunk_id in list(file.chunks.order_by("id").values_list("id", flat=True)):
        yield zstandard.decompress(KeptChunk.objects.get(pk=chunk_id).data)


def spool_kept(file: KeptFile, folder: Path, path: str) -> SourceFile:
    location = folder / f"kept-{file.pk}"
    with location.open("wb") as spool:
        spool.writelines(blocks_of(file))
    return SourceFile(path, location)
