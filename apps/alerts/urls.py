"""The routes for alerts, rules and channels."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.alerts.api import AlertViewSet, ChannelViewSet, RuleViewSet
from apps.alerts.pages import alerts

router = SimpleRouter()
router.register("alerts", AlertViewSet)
router.register("alert-rules", RuleViewSet)
router.register("alert-channels", ChannelViewSet)
api = router.urls

pages = [path("alerts/", alerts, name="alerts")]
