"""The routes for live runs."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.live import pages as views
from apps.live.api import LiveRunViewSet

router = SimpleRouter()
router.register("live-runs", LiveRunViewSet, basename="live-run")
api = router.urls

pages = [path("live/<int:live_id>/", views.live_run, name="live-run")]
