"""Gathers the routes of every app."""

from django.urls import include, path

from apps.accounts import urls as accounts
from apps.alerts import urls as alerts
from apps.comparisons import urls as comparisons
from apps.dashboard import urls as dashboard
from apps.downtime import urls as downtime
from apps.history import urls as history
from apps.hosts import urls as hosts
from apps.live import urls as live
from apps.runs import urls as runs
from apps.status import urls as status
from apps.telemetry import urls as telemetry
from benchhub.web import errors, prometheus, reference

api = [
    *accounts.api,
    *downtime.api,
    *telemetry.api,
    *hosts.api,
    *runs.api,
    *live.api,
    *comparisons.api,
    *history.api,
    *alerts.api,
    path("schema/", reference.SchemaView.as_view(), name="schema"),
]

urlpatterns = [
    *dashboard.pages,
    *accounts.pages,
    *downtime.pages,
    *telemetry.pages,
    *runs.pages,
    *live.pages,
    *comparisons.pages,
    *history.pages,
    *alerts.pages,
    *status.pages,
    path("reference/", reference.reference, name="reference"),
    path("metrics", prometheus.MetricsView.as_view(), name="metrics"),
    path("api/v1/", include((api, "api"))),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
