"""The routes for history, change points and expiry rules."""

from django.urls import re_path
from rest_framework.routers import SimpleRouter

from apps.history.api import ChangePointViewSet, ExpiryRuleViewSet, HistoryView
from apps.history.pages import history
from apps.runs.models import SLUG_PATTERN

HISTORY = rf"^experiments/(?P<slug>{SLUG_PATTERN})/history/$"

router = SimpleRouter()
router.register("change-points", ChangePointViewSet)
router.register("expiry-rules", ExpiryRuleViewSet)
api = [re_path(HISTORY, HistoryView.as_view(), name="history"), *router.urls]
pages = [re_path(HISTORY, history, name="history")]
