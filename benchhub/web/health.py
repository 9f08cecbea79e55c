from collections.abc import Callable

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse

from apps.status.parts import parts, trouble

Handler = Callable[[HttpRequest], HttpResponse]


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
