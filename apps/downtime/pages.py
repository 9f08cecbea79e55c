"""The pages for downtime and Opsview servers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.downtime.models import OpsviewServer
from apps.downtime.overview import overview


@requires(Role.VIEWER)
def downtime(request: HttpRequest) -> HttpResponse:
    return render(request, "downtime/downtime.html", overview(request.GET))


@requires(Role.VIEWER, signed_in=True)
def opsview_servers(request: HttpRequest) -> HttpResponse:
    shown = {"servers": OpsviewServer.objects.order_by("id"), "now": timezone.now()}
    return render(request, "downtime/servers.html", shown)
