"""The API's defaults for rendering, content negotiation and paging."""

from typing import Any

import orjson
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.renderers import BaseRenderer


class JsonRenderer(BaseRenderer):
    """Writes NumPy columns directly, with NaN as null."""

    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return b"" if data is None else orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)


class AlwaysJson(DefaultContentNegotiation):
    """Reads and writes JSON whatever the headers say: `curl -d` calls its JSON a form."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class ByIdPagination(CursorPagination):
    """Pages by id, oldest first. A cursor costs the same on every page, and skips no row as more arrive."""

    ordering = "id"
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 1000
