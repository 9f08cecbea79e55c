"""The page that lists the trash."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.runs.editing import may_delete_all
from apps.runs.models import TRASH_KEPT
from apps.runs.trash.moving import in_trash, runs_in

ENTRIES_PER_PAGE = 50


@requires(Role.UPLOADER)
def trash(request: HttpRequest) -> HttpResponse:
    page = Paginator(in_trash().order_by("-id"), ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(entry, may_delete_all(actor_of(request), runs_in(entry))) for entry in page]
    return render(request, "runs/trash.html", {"page": page, "rows": rows, "kept_days": TRASH_KEPT.days})
