"""Who may open a page. A view is marked with `requires` or `public`; one that is not is for admins."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.models import Role

View = TypeVar("View", bound=Callable[..., Any])


def requires(role: Role | None, signed_in: bool = False) -> Callable[[View], View]:
    """Mark a view with the role that it needs.

    `signed_in` keeps the page closed even under BENCHHUB_PUBLIC_READ.
    """

    def mark(view: View) -> View:
        vars(view).update(required_role=role, needs_user=signed_in)
        return view

    return mark


public = requires(None)


class PageAccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        needed = getattr(view, "required_role", Role.ADMIN)
        if needed is None or issubclass(getattr(view, "cls", object), APIView):
            return None
        actor = actor_of(request)
        lacks_user = getattr(view, "needs_user", False) and actor.user is None
        if lacks_user or not (actor.is_known or actor.has(needed)):
            return redirect_to_login(request.get_full_path())
        if not actor.has(needed):
            raise PermissionDenied(actor.refusal(needed))
        if actor.scope:
            raise PermissionDenied(f"This token is limited to {actor.scope}.")
        return None


def actor_context(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    return {"actor": actor, "may": {role: actor.has(role) for role in Role.values}}
