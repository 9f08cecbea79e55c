"""The routes for hosts."""

from rest_framework.routers import SimpleRouter

from apps.hosts.api import HostViewSet

router = SimpleRouter()
router.register("hosts", HostViewSet)
api = router.urls
