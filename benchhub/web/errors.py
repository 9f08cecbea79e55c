"""Error replies. Each has a sentence: as `detail` in the API, and on a page elsewhere."""

import sys
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework.exceptions import NotFound, ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from apps.accounts.encryption import KeyLost


def api_exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        return Response(
            {"detail": "The request is over the limit of 2.5 MB, which applies to everything but uploads."},
            413,
        )
    if isinstance(error, SuspiciousOperation | KeyLost):
        error = ParseError(str(error))
    elif isinstance(error, Http404):
        error = NotFound(str(error) or "Nothing has that id.")
    response = exception_handler(error, context)
    if response is not None and isinstance(error, ValidationError):
        fields = error.detail if isinstance(error.detail, dict) else {}
        response.data = {"detail": " ".join(_sentences(error.detail)), "fields": list(fields)}
    return response


def _sentences(detail: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            named = isinstance(field, str) and field != "non_field_errors"
            yield from _sentences(inner, f"{prefix}{field}: " if named else prefix)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, prefix)
    else:
        yield f"{prefix}{detail}"


def _refuse(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "error.html", {"title": title, "detail": detail}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = str(exception) or "The request is malformed."
    if isinstance(exception, DisallowedHost):
        detail = "This server is not set up for that host name. Add it to BENCHHUB_ALLOWED_HOSTS."
    return _refuse(request, 400, "Bad request", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _refuse(request, 403, "Not allowed", str(exception) or "Your role does not allow this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _refuse(request, 404, "Not found", "There is nothing at this address. It may have been deleted.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Reply 500, or 503 if the database is down. It renders no template, which would need the database."""
    status, detail, headers = 500, "Something went wrong on the server. Its log has the details.", {}
    if isinstance(error := sys.exception(), OperationalError | InterfaceError):
        is_full = any(words in str(error) for words in ("disk is full", "No space left"))
        cause = "The server's disk is full" if is_full else "The database does not answer"
        status, detail, headers = 503, f"{cause}. Try again later.", {"Retry-After": "5"}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(detail, status=status, content_type="text/plain", headers=headers)
