"""The API routes of verdicts, conclusions, explanations and the gate."""

from django.urls import re_path

from apps.comparisons.explanations.api import ExplanationView
from apps.comparisons.verdicts.api import ConclusionView, GateView, VerdictView
from apps.runs.models import SLUG_PATTERN

api = [
    re_path(
        rf"^experiments/(?P<slug>{SLUG_PATTERN})/conclusion/$", ConclusionView.as_view(), name="conclusion"
    ),
    re_path(rf"^experiments/(?P<slug>{SLUG_PATTERN})/verdict/$", VerdictView.as_view(), name="verdict"),
    re_path(
        rf"^experiments/(?P<slug>{SLUG_PATTERN})/explanation/$", ExplanationView.as_view(), name="explanation"
    ),
    re_path(rf"^experiments/(?P<slug>{SLUG_PATTERN})/gate/$", GateView.as_view(), name="gate"),
]
