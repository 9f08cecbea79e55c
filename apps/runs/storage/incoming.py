"""An upload's files between the request and the worker."""

from pathlib import Path

import zstandard

from apps.accounts.encryption import decrypt, encrypt
from apps.formats.documents import SourceFile
from apps.runs.models import IncomingChunk, Upload

# One transaction a chunk: a single huge row would hold SQLite's write lock for seconds.
CHUNK_BYTES = 4_000_000


class IncomingWriter:
    """Streams files into rows, holding about one chunk in memory."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.file_count = 0
        self._sealed_path = b""
        self._buffer = bytearray()
        self._unsaved: list[IncomingChunk] = []
        self._unsaved_bytes = 0

    def begin_file(self, path: str) -> None:
        self._seal()
        self.file_count += 1
        self._sealed_path = encrypt(path.encode(errors="replace"))

    def write(self, data: bytes) -> None:
        if len(self._buffer) + len(data) > CHUNK_BYTES:
            self._seal()
        self._buffer += data

    def close(self) -> None:
        self._seal()
        self._save()

    def _seal(self) -> None:
        if not self.file_count:
            return
        data = encrypt(zstandard.compress(bytes(self._buffer), 1))
        self._buffer.clear()
        if self._unsaved_bytes + len(data) > CHUNK_BYTES:
            self._save()
        self._unsaved.append(
            IncomingChunk(
                upload=self.upload, file_number=self.file_count, sealed_path=self._sealed_path, data=data
            )
        )
        self._unsaved_bytes += len(data)

    def _save(self) -> None:
        IncomingChunk.objects.bulk_create(self._unsaved)
        self._unsaved, self._unsaved_bytes = [], 0


def spool_incoming(upload: Upload, folder: Path) -> list[SourceFile]:
    files: dict[int, SourceFile] = {}
    for chunk_id in list(upload.incoming.order_by("id").values_list("id", flat=True)):
        chunk = IncomingChunk.objects.get(pk=chunk_id)
        if chunk.file_number not in files:
            path = decrypt(bytes(chunk.sealed_path)).decode()
            files[chunk.file_number] = SourceFile(path, folder / f"incoming-{chunk.file_number}")
        with files[chunk.file_number].location.open("ab") as spool:
            spool.write(zstandard.decompress(decrypt(bytes(chunk.data))))
    return list(files.values())


def discard_incoming(upload_id: int) -> None:
    chunks = IncomingChunk.objects.filter(upload=upload_id)
    while batch := list(chunks.values_list("id", flat=True)[:16]):
        IncomingChunk.objects.filter(pk__in=batch).delete()
