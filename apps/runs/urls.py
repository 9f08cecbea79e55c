"""The addresses of this app's API and pages."""

from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from apps.runs import pages as views
from apps.runs.api.experiments import ExperimentViewSet
from apps.runs.api.run_telemetry import RunCausesView, RunTelemetrySeriesView, RunTelemetryView
from apps.runs.api.runs import RunConfigurationView, RunViewSet
from apps.runs.api.uploads import UploadViewSet
from apps.runs.models import SLUG_PATTERN
from apps.runs.regrouping.api import RegroupingViewSet
from apps.runs.regrouping.pages import regroup
from apps.runs.trash.api import TrashViewSet
from apps.runs.trash.pages import trash

EXPERIMENT = rf"experiments/(?P<slug>{SLUG_PATTERN})"

router = SimpleRouter()
router.register("uploads", UploadViewSet, basename="upload")
router.register("runs", RunViewSet)
router.register("experiments", ExperimentViewSet)
router.register(f"{EXPERIMENT}/regroupings", RegroupingViewSet, basename="regrouping")
router.register("trash", TrashViewSet, basename="trash")
api = [
    *router.urls,
    path("runs/<int:pk>/causes/", RunCausesView.as_view(), name="run-causes"),
    path("runs/<int:pk>/configuration/", RunConfigurationView.as_view(), name="run-configuration"),
    path("runs/<int:pk>/telemetry/", RunTelemetryView.as_view(), name="run-telemetry"),
    path("runs/<int:pk>/telemetry/series/", RunTelemetrySeriesView.as_view(), name="run-telemetry-series"),
]

pages = [
    path("upload/", views.upload, name="upload"),
    re_path(rf"^{EXPERIMENT}/regroup/$", regroup, name="regroup"),
    path("trash/", trash, name="trash"),
    path("runs/<int:run_id>/", views.run, name="run"),
    path("runs/<int:run_id>/files/<int:file_id>/", views.raw_file, name="raw-file"),
]
