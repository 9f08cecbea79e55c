"""The routes for users, tokens, signing in and the audit trail."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.accounts import pages as views
from apps.accounts.api import AuditViewSet, TokenViewSet, UserViewSet

router = SimpleRouter()
router.register("users", UserViewSet)
router.register("tokens", TokenViewSet, basename="token")
router.register("audit", AuditViewSet)
api = router.urls

pages = [
    path("setup/<str:code>/", views.setup, name="setup"),
    path("sign-in/", views.sign_in, name="sign-in"),
    path("sign-out/", views.sign_out, name="sign-out"),
    path("password/", views.change_password, name="password"),
    path("tokens/", views.tokens, name="tokens"),
    path("users/", views.users, name="users"),
    path("audit/", views.audit, name="audit"),
]
