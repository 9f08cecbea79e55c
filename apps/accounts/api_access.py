"""Who may call the API.

A view names its `read_role` and `write_role`; one that forgets is for admins. It may also set
`public_read = False`, and a `token_scope` to admit the tokens that are limited to it.
"""

import copy
from typing import Any

from django.http import QueryDict
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from apps.accounts.actor import actor_of, bearer_secret
from apps.accounts.models import Role
from apps.accounts.tokens import refusal_reason


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        if (secret := bearer_secret(request)) is None:
            return None
        actor = actor_of(request)
        if actor.token is None:
            raise AuthenticationFailed(refusal_reason(secret))
        return actor.user, actor.token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BrowserAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        user = actor_of(request).user
        if user is None:
            return None
        # The CSRF token comes in a header: to look for it in a form would read a whole upload first.
        formless = copy.copy(request._request)
        formless.POST = QueryDict()
        self.enforce_csrf(formless)  # type: ignore[arg-type]
        return user, None


class HasRole(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        needed = getattr(view, "read_role" if request.method in SAFE_METHODS else "write_role", Role.ADMIN)
        actor = actor_of(request)
        if not actor.is_known and not (actor.has(needed) and getattr(view, "public_read", True)):
            raise NotAuthenticated("Sign in, or send `Authorization: Bearer TOKEN`.")
        if not actor.has(needed):
            raise PermissionDenied(actor.refusal(needed))
        if actor.scope and actor.scope != getattr(view, "token_scope", None):
            raise PermissionDenied(f"This token is limited to {actor.scope}.")
        return True


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class BrowserScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BrowserAuthentication
    name = "session"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": "benchhub_session"}
