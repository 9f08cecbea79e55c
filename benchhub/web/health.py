from collections.abc import Callable

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

Handler = Callable[[HttpRequest], HttpResponse]


def healthz(get_response: Handler) -> Handler:
    """Answers ahead of the checks on host name and sign-in, which a load balancer's probe would fail."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Error:
            return JsonResponse({"status": "failing", "detail": "The database does not answer."}, status=503)
        return JsonResponse({"status": "ok"})

    return middleware
