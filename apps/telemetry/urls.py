"""The API routes and the pages of telemetry."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.telemetry import pages as views
from apps.telemetry.api.samples import HostSamplesViewSet
from apps.telemetry.api.sources import SourceViewSet
from apps.telemetry.removal import SourceRemovalViewSet

router = SimpleRouter()
router.register("sources", SourceViewSet)
router.register("hosts", HostSamplesViewSet, basename="host-samples")
api = [
    *router.urls,
    path(
        "sources/<int:pk>/removal/", SourceRemovalViewSet.as_view({"get": "removal"}), name="source-removal"
    ),
]

pages = [
    path("hosts/", views.fleet, name="fleet"),
    path("hosts/<str:name>/", views.host, name="host"),
    path("sources/<int:source_id>/", views.source, name="source"),
]
