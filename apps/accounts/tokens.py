"""Issues, finds and revokes API tokens. Only a digest of each secret is stored."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.utils import timezone

from apps.accounts.models import Role, Token, User

# Keeps a busy token from costing a write on every request.
LAST_USE_PRECISION = timedelta(minutes=5)
MAX_LIFE_DAYS = 3650


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def role_for(role: str | None, scope: str | None) -> str:
    """Returns the role of a new token. Raises ValueError if it is missing, or useless in the scope."""
    if scope == Token.Scope.DOWNTIME:
        if role == Role.UPLOADER:
            raise ValueError(
                "An uploader cannot create windows. Give a downtime token the operator role, "
                "or the viewer role if it only lists windows."
            )
        return role or Role.OPERATOR
    if role is None:
        raise ValueError(f"Give the token a role: {', '.join(Role.values)}.")
    return role


def issue_token(
    name: str,
    role: str,
    owner: User | None = None,
    scope: str | None = None,
    expires_at: datetime | None = None,
) -> tuple[Token, str]:
    """Creates a token, and returns it with its secret."""
    secret = f"bh_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(
        name=name, role=role, scope=scope, owner=owner, expires_at=expires_at, digest=digest_of(secret)
    )
    return token, secret


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def find_token(secret: str) -> Token | None:
    """Returns the active token with that secret, if any, and records its use."""
    token = Token.objects.select_related("owner").filter(digest=digest_of(secret)).first()
    if token is None or token.state != "active":
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def refusal_reason(secret: str) -> str:
    token = Token.objects.filter(digest=digest_of(secret)).first()
    if token and token.state == "expired":
        return f"The token expired on {token.expires_at:%Y-%m-%d at %H:%M} UTC."
    if token and token.state == "deactivated":
        return "The token's owner has been deactivated."
    return "The token is unknown or has been revoked."
