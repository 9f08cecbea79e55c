"""Links an alert to its page, which may have been deleted since."""

from urllib.parse import urlsplit

from django.urls import Resolver404, resolve

from apps.alerts.models import Alert
from apps.runs.models import Experiment, Run


def page_of(alert: Alert) -> str | None:
    """Returns the path of the alert's page, or None while its run or experiment is deleted."""
    try:
        page = resolve(urlsplit(alert.path).path)
    except Resolver404:
        return None
    if page.url_name == "run" and not Run.objects.filter(pk=page.kwargs["run_id"]).exists():
        return None
    if page.url_name == "history" and not Experiment.objects.filter(slug=page.kwargs["slug"]).exists():
        return None
    return alert.path
