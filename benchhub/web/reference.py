"""The OpenAPI document, and the page that browses it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.views import SpectacularJSONAPIView

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from benchhub.web.headers import POLICY


class SchemaView(SpectacularJSONAPIView):
    read_role = Role.VIEWER


@requires(Role.VIEWER)
def reference(request: HttpRequest) -> HttpResponse:
    response = render(request, "reference.html")
    response["Content-Security-Policy"] = f"{POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI's needs
    return response
