"""The routes for downtime and Opsview servers."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.downtime import pages as views
from apps.downtime.api.servers import OpsviewServerViewSet
from apps.downtime.api.windows import RecurrenceViewSet, WindowViewSet

router = SimpleRouter()
router.register("downtimes", WindowViewSet, basename="downtime")
router.register("downtime-recurrences", RecurrenceViewSet)
router.register("opsview-servers", OpsviewServerViewSet, basename="opsview-server")
api = router.urls

pages = [
    path("downtime/", views.downtime, name="downtime"),
    path("downtime/opsview/", views.opsview_servers, name="opsview-servers"),
]
