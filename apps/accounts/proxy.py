"""Reads the client's address and single sign-on name from headers, only from BENCHHUB_TRUSTED_PROXIES."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from apps.accounts.models import AuditEntry, User
from apps.accounts.usernames import check_new_name


def _address(text: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(text.strip())
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _is_proxy(text: str) -> bool:
    address = _address(text)
    return address is not None and any(address in network for network in settings.BENCHHUB_TRUSTED_PROXIES)


def client_address(request: HttpRequest) -> str:
    """Returns the client's IP address.

    X-Forwarded-For is read from the right, since the client can put anything at its left.
    """
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    while len(hops) > 1 and _is_proxy(hops[-1]) and _address(hops[-2]):
        hops.pop()
    return str(_address(hops[-1]) or "")


def sso_username(request: HttpRequest) -> str:
    """Returns the user name that a trusted proxy sent, or an empty string."""
    if not settings.BENCHHUB_SSO_HEADER or not _is_proxy(request.META.get("REMOTE_ADDR", "")):
        return ""
    as_received = request.headers.get(settings.BENCHHUB_SSO_HEADER, "").strip()
    # WSGI reads every header as Latin-1, and proxies write names in UTF-8.
    return User.normalize_username(as_received.encode("latin-1", "replace").decode(errors="replace"))


def sso_user(name: str) -> User | None:
    """Returns the user of that name, created if new. None if deactivated, or if the name is not allowed."""
    if user := User.objects.filter(username=name).first():
        return user if user.is_active else None
    try:
        User._meta.get_field("username").run_validators(name)  # such as two headers joined
        check_new_name(name)
    except ValidationError:
        return None
    user, is_new = User.objects.get_or_create(
        username=name, defaults={"role": settings.BENCHHUB_SSO_ROLE, "password": lambda: make_password(None)}
    )
    if is_new:
        AuditEntry.objects.create(
            actor="single sign-on", action="user.created", subject=name, details={"role": user.role}
        )
    return user if user.is_active else None
