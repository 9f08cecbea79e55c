"""Users, their roles and tokens, sign-in attempts, the audit trail and the installation's own row."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    """A level of access. Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    UPLOADER = "uploader"
    OPERATOR = "operator"
    ADMIN = "admin"


def rank(role: str) -> int:
    return Role.values.index(role)


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"


class Token(models.Model):
    class Scope(models.TextChoices):
        DOWNTIME = "downtime"

    name = models.CharField(max_length=100)
    role = models.CharField(max_length=16, choices=Role)
    scope = models.CharField(max_length=16, choices=Scope, null=True, help_text="Limits it to those routes.")
    # Null for a token made on the command line.
    owner = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "deactivated" if self.owner and not self.owner.is_active else "active"

    @property
    def acting_role(self) -> str:
        """Returns the lower of the token's role and its owner's, who may have been demoted since."""
        return min(self.role, self.owner.role, key=rank) if self.owner else self.role


class SignInAttempt(models.Model):
    """A sign-in that failed, or whose password is still being checked."""

    name = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_index=True)


class AuditEntry(models.Model):
    at = models.DateTimeField(auto_now_add=True)
    actor = models.TextField()
    action = models.TextField()
    subject = models.TextField()
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)


class Installation(models.Model):
    """The one row of facts about this installation."""

    key_fingerprint = models.CharField(max_length=64)
    retired_keys = models.BinaryField(default=b"")  # encrypted with the present one
    setup_digest = models.CharField(max_length=64, default="")
    examples_offered = models.BooleanField(default=False)
