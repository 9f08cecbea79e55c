from django.urls import path, re_path

from apps.comparisons.api import BoxesView, OverlayView
from apps.comparisons.pages import experiment
from apps.comparisons.verdicts import urls as verdicts
from apps.runs.models import SLUG_PATTERN

api = [
    re_path(rf"^experiments/(?P<slug>{SLUG_PATTERN})/boxes/$", BoxesView.as_view(), name="boxes"),
    path("overlay/", OverlayView.as_view(), name="overlay"),
    *verdicts.api,
]
pages = [re_path(rf"^experiments/(?P<slug>{SLUG_PATTERN})/$", experiment, name="experiment")]
