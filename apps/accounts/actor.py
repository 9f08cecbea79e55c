"""Identifies the caller of a request: by token, single sign-on or session, or as anonymous."""

from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest

from apps.accounts.models import Role, Token, User, rank
from apps.accounts.proxy import sso_user, sso_username
from apps.accounts.tokens import find_token
from apps.formats.disclosure.audience import Audience


@dataclass(frozen=True)
class Actor:
    role: str | None = None
    user: User | None = None
    token: Token | None = None
    by_proxy: bool = False

    @property
    def is_known(self) -> bool:
        return self.user is not None or self.token is not None

    @property
    def name(self) -> str:
        return self.token.name if self.token else self.user.username if self.user else ""

    @property
    def description(self) -> str:
        return f"{self.name} (token {self.token.pk})" if self.token else self.name

    @property
    def scope(self) -> str | None:
        return self.token.scope if self.token else None

    @property
    def audience(self) -> Audience:
        return Audience.UPLOADER if self.has(Role.UPLOADER) else Audience.VIEWER

    def has(self, role: str) -> bool:
        return self.role is not None and rank(self.role) >= rank(role)

    def refusal(self, role: str) -> str:
        return f"This needs the {role} role, and yours is {self.role}."


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def actor_of(request: HttpRequest) -> Actor:
    request = getattr(request, "_request", request)  # the API wraps Django's request
    if "actor" not in vars(request):
        vars(request)["actor"] = _identify(request)
    actor: Actor = vars(request)["actor"]
    return actor


def _identify(request: HttpRequest) -> Actor:
    if (secret := bearer_secret(request)) is not None:
        if (token := find_token(secret)) is None:
            return Actor()
        return Actor(token.acting_role, token.owner, token)
    if name := sso_username(request):
        proxy_user = sso_user(name)
        return Actor(proxy_user.role, proxy_user, by_proxy=True) if proxy_user else Actor()
    if hasattr(request, "session") and (user := get_user(request)).is_authenticated:
        return Actor(user.role, user)
    return Actor(Role.VIEWER if settings.BENCHHUB_PUBLIC_READ else None)
