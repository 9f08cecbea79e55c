"""Streams a request's body into an upload's rows, without holding it in memory or on disk."""

import zlib
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.utils.http import parse_header_parameters
from rest_framework.exceptions import APIException, ParseError, ValidationError

from apps.formats.limits import DEFAULT_LIMITS, MIB
from apps.formats.sizes import size_text
from apps.runs.storage.incoming import IncomingWriter

BLOCK_BYTES = 256 * 1024
NAMELESS = "upload"
# The type of a part that was compressed only to be sent. It is undone here, so that the import sees the
# file itself, and the limits on expansion and nesting apply as if it had come plain.
GZIPPED_FOR_SENDING = "application/vnd.benchhub.file+gzip"


class TooLarge(APIException):
    status_code = 413


def _refuse_if_too_large(size_bytes: int) -> None:
    limit_mb = settings.BENCHHUB_MAX_UPLOAD_MB
    if size_bytes > limit_mb * MIB:
        raise TooLarge(
            f"The upload is larger than the limit of {limit_mb} MiB as it is sent. Send it in parts, "
            "compress it if it is plain, or raise BENCHHUB_MAX_UPLOAD_MB."
        )


class UploadBody:
    """Reads the request's body up to the size limit, and refuses one that is cut short."""

    def __init__(self, request: HttpRequest) -> None:
        self.declared_bytes = int(request.META.get("CONTENT_LENGTH") or 0)
        _refuse_if_too_large(self.declared_bytes)
        # Django reads nothing of a chunked body, as `curl -T -` sends; the web server has decoded it.
        self.chunked = "chunked" in request.headers.get("Transfer-Encoding", "").lower()
        self._read: Callable[[int], bytes] = request.META["wsgi.input"].read if self.chunked else request.read
        self._received_bytes = 0

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        try:
            block = self._read(size)
        except OSError as error:
            raise ParseError("The connection broke before the whole upload had arrived.") from error
        self._received_bytes += len(block)
        _refuse_if_too_large(self._received_bytes)
        if not block and self._received_bytes < self.declared_bytes:
            raise ParseError("The connection closed before the whole upload had arrived.")
        return block


class _ToRows(FileUploadHandler):
    chunk_size = BLOCK_BYTES

    def __init__(self, writer: IncomingWriter) -> None:
        super().__init__()
        self.writer = writer
        self._inflater: zlib._Decompress | None = None
        self._written_bytes = 0

    def new_file(self, field_name: str, file_name: str, content_type: str, *_: Any, **__: Any) -> None:
        if field_name != "file":
            raise ValidationError({field_name[:50]: "Send each file in a field named `file`."})
        if self.writer.file_count >= DEFAULT_LIMITS.files:
            raise TooLarge(f"The upload has more than the limit of {DEFAULT_LIMITS.files:,} files.")
        self.writer.begin_file(file_name)
        self._inflater = zlib.decompressobj(wbits=31) if content_type == GZIPPED_FOR_SENDING else None

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if self._inflater is None:
            self.writer.write(raw_data)
            return
        try:
            while block := self._inflater.decompress(raw_data, BLOCK_BYTES):
                self._write_inflated(block)
                raw_data = self._inflater.unconsumed_tail
        except zlib.error as error:
            raise self._not_gzip() from error
        if self._inflater.unused_data:
            raise self._not_gzip()

    def file_complete(self, file_size: int) -> None:
        self.upload_complete()

    def upload_complete(self) -> None:
        if self._inflater and not self._inflater.eof:
            raise self._not_gzip()

    def _write_inflated(self, block: bytes) -> None:
        self._written_bytes += len(block)
        if self._written_bytes > DEFAULT_LIMITS.unpacked_bytes:
            limit = size_text(DEFAULT_LIMITS.unpacked_bytes)
            raise TooLarge(f"The upload is larger than the limit of {limit} unpacked. Send it in parts.")
        self.writer.write(block)

    def _not_gzip(self) -> ParseError:
        return ParseError(
            f"File {self.writer.file_count} has the type {GZIPPED_FOR_SENDING}, "
            "but is not one whole gzip stream."
        )


class _KeepingFolders(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        return file_name  # folders tell variants apart, and the name is never used on disk


def receive(request: HttpRequest, body: UploadBody, writer: IncomingWriter) -> dict[str, list[str]]:
    """Writes the request's files, and returns the fields of its form, if it has one."""
    form: dict[str, list[str]] = {}
    if request.content_type == "multipart/form-data":
        meta = {**request.META, "CONTENT_LENGTH": body.declared_bytes or int(body.chunked)}
        try:
            form = dict(_KeepingFolders(meta, body, [_ToRows(writer)], "utf-8").parse()[0].lists())  # type: ignore[arg-type]
        except MultiPartParserError as error:
            raise ParseError(f"The multipart body is malformed: {error}") from error
        if not writer.file_count or "file" in form:
            raise ValidationError({"file": "Attach at least one file, with its name: curl -F file=@run.txt."})
    else:
        _, disposition = parse_header_parameters(request.headers.get("Content-Disposition", ""))
        writer.begin_file(request.GET.get("filename") or disposition.get("filename") or NAMELESS)
        while block := body.read():
            writer.write(block)
    writer.close()
    return form
