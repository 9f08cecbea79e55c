"""The one-time link that creates the first admin."""

import secrets

from django.db import transaction
from django.urls import reverse

from apps.accounts.encryption import installation
from apps.accounts.models import Installation, Role, User
from apps.accounts.tokens import digest_of


def needs_admin() -> bool:
    return not User.objects.filter(role=Role.ADMIN, is_active=True).exists()


def issue_setup_path() -> str | None:
    """Returns the path of a new link, which replaces any earlier one, or None if there is an admin."""
    if not needs_admin():
        return None
    code = secrets.token_urlsafe(24)
    Installation.objects.filter(pk=installation().pk).update(setup_digest=digest_of(code))
    return reverse("setup", args=[code])


def is_open(code: str) -> bool:
    return needs_admin() and Installation.objects.filter(setup_digest=digest_of(code)).exists()


@transaction.atomic
def create_first_admin(code: str, user: User) -> bool:
    """Use up the link and save `user` as an admin. Return False if the link is no longer valid."""
    if not Installation.objects.filter(setup_digest=digest_of(code)).update(setup_digest=""):
        return False
    user.role = Role.ADMIN
    user.save()
    return True
