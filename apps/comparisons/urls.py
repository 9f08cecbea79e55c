"""The routes of the experiment's page, share links and the comparison API."""

from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from apps.comparisons import shared_pages
from apps.comparisons.annotations_api import NoteViewSet, SavedViewViewSet, ShareViewSet
from apps.comparisons.api import BoxesView, DifferencesView, ExportView, FigureView, OverlayView
from apps.comparisons.exports.files import FILE_PATTERN
from apps.comparisons.pages import experiment
from apps.comparisons.run_changes import RunChangePreviewView
from apps.comparisons.sharing import SECRET_PATTERN
from apps.comparisons.verdicts import urls as verdicts
from apps.runs.models import SLUG_PATTERN

EXPERIMENT = rf"^experiments/(?P<slug>{SLUG_PATTERN})/"
SHARED = rf"^shared/(?P<secret>{SECRET_PATTERN})/"
EXPORT = rf"export/(?P<file>{FILE_PATTERN})$"

router = SimpleRouter()
router.register("notes", NoteViewSet)
router.register("views", SavedViewViewSet, basename="view")
router.register("shares", ShareViewSet, basename="share")

api = [
    re_path(rf"{EXPERIMENT}boxes/$", BoxesView.as_view(), name="boxes"),
    re_path(rf"{EXPERIMENT}figure/$", FigureView.as_view(), name="figure"),
    re_path(rf"{EXPERIMENT}differences/$", DifferencesView.as_view(), name="differences"),
    re_path(rf"{EXPERIMENT}{EXPORT}", ExportView.as_view(), name="export"),
    path("overlay/", OverlayView.as_view(), name="overlay"),
    path("run-changes/preview/", RunChangePreviewView.as_view(), name="run-change-preview"),
    *router.urls,
    *verdicts.api,
]
pages = [
    re_path(rf"{EXPERIMENT}$", experiment, name="experiment"),
    re_path(rf"{SHARED}$", shared_pages.page, name="shared"),
    re_path(rf"{SHARED}figure/$", shared_pages.figure, name="shared-figure"),
    re_path(rf"{SHARED}{EXPORT}", shared_pages.exported, name="shared-export"),
]
