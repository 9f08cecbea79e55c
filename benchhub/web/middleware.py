"""Middleware that answers /healthz and sets the content security policy."""

from collections.abc import Callable

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse

from apps.status.parts import parts, trouble

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    """Adds a policy that allows no inline script and no other origin, in case escaping fails."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def healthz(get_response: Handler) -> Handler:
    """Answer /healthz ahead of the checks on host name and sign-in, which a load balancer would fail."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            found = parts()
        except Error:
            return JsonResponse({"status": "failing", "detail": "The database does not answer."}, status=503)
        if request.GET.get("only") == "web":
            return JsonResponse({"status": "ok"})
        states = {part.name: part.state for part in found}
        if detail := trouble(found):
            return JsonResponse({"status": "failing", "detail": detail, "parts": states}, status=503)
        return JsonResponse({"status": "ok", "parts": states})

    return middleware
