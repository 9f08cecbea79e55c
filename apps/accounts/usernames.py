"""Refuses user names that a reader of the audit trail could mistake for each other."""

from django.core.exceptions import ValidationError

from apps.accounts.models import User


def check_new_name(name: str, user: User | None = None) -> None:
    """Raise ValidationError if another user's name differs only in case. Existing pairs may stay."""
    if user and user.username == name:
        return
    # In Python, since SQLite folds only ASCII.
    for other in User.objects.exclude(pk=user.pk if user else 0).values_list("username", flat=True):
        if other != name and User.normalize_username(other).casefold() == name.casefold():
            raise ValidationError(f"The name {name} differs only in case from that of the user {other}.")
