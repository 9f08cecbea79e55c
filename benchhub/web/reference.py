"""The OpenAPI document, and the page that browses it."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from benchhub.web.middleware import POLICY


class SchemaView(SpectacularJSONAPIView):
    read_role = Role.VIEWER

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(_document())


@cache
def _document() -> dict[str, Any]:
    """Build the OpenAPI document once. It takes most of a second, and is the same for everyone."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-any-return, no-untyped-call]


@requires(Role.VIEWER)
def reference(request: HttpRequest) -> HttpResponse:
    response = render(request, "reference.html")
    response["Content-Security-Policy"] = f"{POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI's needs
    return response
