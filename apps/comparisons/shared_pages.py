"""All that a share link opens: its experiment's page, figures and exports."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_safe
from rest_framework.exceptions import APIException

from apps.accounts.page_access import public
from apps.comparisons.exports.files import export
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.view import View
from apps.comparisons.pages import error_text, render_experiment
from apps.comparisons.queries import ViewQuerySerializer
from apps.comparisons.sharing import shared_experiment
from apps.comparisons.study.study import Study
from apps.formats.disclosure.audience import Audience
from apps.web.fields import validated

# A revoked link must stop working at once, and the secret in the address must not travel.
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}

Page = Callable[..., HttpResponseBase]


def by_link(view: Page) -> Page:
    @wraps(view)
    def opened(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            response = view(request, **arguments)
        except APIException as refusal:
            response = JsonResponse({"detail": error_text(refusal)}, status=refusal.status_code)
        for name, value in HEADERS.items():
            response[name] = value
        return response

    return public(require_safe(opened))


@by_link
def page(request: HttpRequest, secret: str) -> HttpResponse:
    return render_experiment(request, shared_experiment(secret), shared_at=reverse("shared", args=[secret]))


@by_link
def figure(request: HttpRequest, secret: str) -> HttpResponse:
    experiment = shared_experiment(secret)
    query = validated(ViewQuerySerializer, request.GET)
    drawn = draw(Study(experiment, query, Audience.LINK), View.of(query))
    return HttpResponse(
        orjson.dumps(drawn, option=orjson.OPT_SERIALIZE_NUMPY), content_type="application/json"
    )


@by_link
def exported(request: HttpRequest, secret: str, file: str) -> HttpResponseBase:
    experiment = shared_experiment(secret)
    query = validated(ViewQuerySerializer, request.GET)
    return export(Study(experiment, query, Audience.LINK), file, request.GET, query)
