"""Slows the guessing of passwords. The count is in the database, so that all web processes share it."""

import math
from datetime import timedelta
from ipaddress import ip_network

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.accounts.encryption import installation
from apps.accounts.models import Installation, SignInAttempt

PERIOD = timedelta(minutes=15)
MAX_FOR_A_NAME_FROM_AN_ADDRESS = 10
MAX_FROM_AN_ADDRESS = 50
# Above what one address may try, so that no single machine can lock a user out.
MAX_FOR_A_NAME = 100


def _key(username: str, address: str) -> tuple[str, str]:
    # Hashed, since people type their password into the name's field. One IPv6 user has a whole /64.
    name = salted_hmac("sign-in", username, algorithm="sha256").hexdigest()
    return name, str(ip_network(f"{address}/64", strict=False)) if ":" in address else address


@transaction.atomic
def count_attempt(username: str, address: str) -> int:
    """Record a sign-in attempt and return 0, or return the seconds to wait if a limit is reached.

    Call it before checking the password, so that parallel guesses count too.
    """
    Installation.objects.select_for_update().get(pk=installation().pk)
    name, network = _key(username, address)
    now = timezone.now()
    SignInAttempt.objects.filter(at__lte=now - PERIOD).delete()
    limits = [
        (Q(name=name, address=network), MAX_FOR_A_NAME_FROM_AN_ADDRESS),
        (Q(address=network), MAX_FROM_AN_ADDRESS),
        (Q(name=name), MAX_FOR_A_NAME),
    ]
    blocking = [
        attempt.at
        for same, limit in limits
        for attempt in SignInAttempt.objects.filter(same).order_by("-at")[limit - 1 : limit]
    ]
    if blocking:
        return math.ceil((max(blocking) + PERIOD - now).total_seconds())
    SignInAttempt.objects.create(name=name, address=network, at=now)
    return 0


def clear_attempts(username: str, address: str | None = None) -> None:
    name, network = _key(username, address or "")
    SignInAttempt.objects.filter(Q() if address is None else Q(address=network), name=name).delete()
