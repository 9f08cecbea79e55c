"""The dashboard page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.comparisons.listed_conclusions import conclusions_of
from apps.dashboard.attention import attention
from apps.history.latest import latest_changes
from apps.runs.experiments import search
from apps.runs.models import Experiment
from apps.runs.pages import upload_context
from apps.telemetry.fleet import host_statuses

EXPERIMENTS_PER_PAGE = 25


@requires(Role.VIEWER)
def dashboard(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "")
    found = search(Experiment.objects.select_related("conclusion").order_by("-updated_at", "-id"), words)
    page = Paginator(found, EXPERIMENTS_PER_PAGE).get_page(request.GET.get("page"))
    hosts = host_statuses()
    context = {
        "page": page,
        "words": words,
        "conclusions": conclusions_of(page),
        "changes": latest_changes(page),
        "attention": attention(hosts),
        "has_hosts": bool(hosts),
        **upload_context(),
    }
    return render(request, "dashboard/dashboard.html", context)
