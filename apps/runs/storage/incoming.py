"""An upload's files between the request and the worker."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import zstandard
from django.db.models import Sum
from django.db.models.functions import Length
from django.utils.crypto import salted_hmac

from apps.accounts.encryption import decrypt, encrypt
from apps.formats import PARSER_VERSION
from apps.runs.models import IncomingChunk, Upload
from apps.runs.storage.transactions import batches, short_transactions

# One transaction a chunk: a single huge row would hold SQLite's write lock for seconds.
CHUNK_BYTES = 4_000_000
CHUNKS_AT_ONCE = 8


class IncomingWriter:
    """Streams files into rows, holding about one chunk in memory. Closing sets the upload's fingerprint."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.file_count = 0
        self._sealed_path = b""
        self._buffer = bytearray()
        self._unsaved: list[IncomingChunk] = []
        self._unsaved_bytes = 0
        self._content = hashlib.sha256()
        self._files = hashlib.sha256()

    def begin_file(self, path: str) -> None:
        self._end_file()
        self.file_count += 1
        self._files.update(hashlib.sha256(path.encode(errors="replace")).digest())
        self._sealed_path = encrypt(path.encode(errors="replace"))

    def write(self, data: bytes) -> None:
        if len(self._buffer) + len(data) > CHUNK_BYTES:
            self._seal()
        self._buffer += data
        self._content.update(data)

    def close(self) -> None:
        self._end_file()
        self._save()
        # Keyed, or it would confirm a guess at a password in the files.
        keyed = salted_hmac(f"upload to parser {PARSER_VERSION}", self._files.digest(), algorithm="sha256")
        self.upload.fingerprint = keyed.hexdigest()

    def _end_file(self) -> None:
        self._seal()
        self._files.update(self._content.digest())
        self._content = hashlib.sha256()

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


@dataclass(frozen=True)
class IncomingFile:
    path: str
    chunk_ids: list[int]
    folder: Path

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Decrypts it into a file without a name, which goes with its process however that ends."""
        with tempfile.TemporaryFile(dir=self.folder) as spool:
            for chunk_id in self.chunk_ids:
                sealed = IncomingChunk.objects.values_list("data", flat=True).get(pk=chunk_id)
                spool.write(zstandard.decompress(decrypt(bytes(sealed))))
            spool.seek(0)
            yield spool


def incoming_files(upload: Upload, folder: Path) -> list[IncomingFile]:
    """Returns the upload's waiting files. Raises KeyLost if their key is gone."""
    files: dict[int, IncomingFile] = {}
    for chunk_id, number, sealed in upload.incoming.order_by("id").values_list(
        "id", "file_number", "sealed_path"
    ):
        if number not in files:
            files[number] = IncomingFile(decrypt(bytes(sealed)).decode(), [], folder)
        files[number].chunk_ids.append(chunk_id)
    return list(files.values())


def incoming_bytes(upload: Upload) -> int:
    return upload.incoming.aggregate(size=Sum(Length("data")))["size"] or 0


def discard_incoming(upload_id: int) -> None:
    if chunk_ids := list(IncomingChunk.objects.filter(upload=upload_id).values_list("id", flat=True)):
        with short_transactions() as checkpoint:
            for some in batches(chunk_ids, CHUNKS_AT_ONCE):
                IncomingChunk.objects.filter(pk__in=some).delete()
                checkpoint()
