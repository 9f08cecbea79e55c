"""An alert outlasts the run or experiment that it is about."""

from urllib.parse import urlsplit

from django.urls import Resolver404, resolve

from apps.alerts.models import Alert
from apps.runs.models import Experiment, Run


def page_of(alert: Alert) -> str | None:
    """Its path, or None while that page's run or experiment is deleted."""
    try:
        page = resolve(urlsplit(alert.path).path)
    except Resolver404:
        return None
    if page.url_name == "run" and not Run.objects.filter(pk=page.kwargs["run_id"]).exists():
        return None
    if page.url_name == "history" and not Experiment.objects.filter(slug=page.kwargs["slug"]).exists():
        return None
    return alert.path
