"""The API for users, tokens and the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import Actor, actor_of
from apps.accounts.audit import Audited, record
from apps.accounts.first_admin import needs_admin
from apps.accounts.models import AuditEntry, Installation, Role, Token, User
from apps.accounts.tokens import MAX_LIFE_DAYS, issue_token, revoke_token, role_for
from apps.accounts.usernames import check_new_name
from apps.analysis.quantities import counted
from apps.web.consequences import named, quoted
from apps.web.fields import MomentField, StrictInput
from apps.web.removal import Goes, Lines, PreviewsRemoval, Stays
from apps.web.zones import local_time

LAST_ADMIN = "This is the last admin. Make another user an admin first."


class UserSerializer(StrictInput, serializers.ModelSerializer):
    password = serializers.CharField(write_only=True, trim_whitespace=False, validators=[validate_password])

    class Meta:
        model = User
        fields = ("id", "username", "role", "is_active", "password", "created_at", "last_login")
        read_only_fields = ("last_login",)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and "username" in data:
            data = data | {"username": User.normalize_username(data["username"])}  # as signing in does
        return super().to_internal_value(data)

    def validate_username(self, name: str) -> str:
        check_new_name(name, self.instance if isinstance(self.instance, User) else None)
        return name

    def validate_password(self, password: str) -> str:
        return make_password(password)


class UserViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    """Users, for admins. Deleting or deactivating one also stops that user's tokens."""

    queryset = User.objects.all()
    serializer_class = UserSerializer
    http_method_names = ["get", "post", "patch", "delete"]

    def perform_update(self, serializer: Any) -> None:
        with keeping_an_admin():
            super().perform_update(serializer)

    def perform_destroy(self, instance: User) -> None:
        with keeping_an_admin():
            super().perform_destroy(instance)

    def removal_question(self, user: User) -> str:
        return f"Delete the user {user} for good?"

    def removal_lines(self, user: User) -> Lines:
        if list(User.objects.filter(role=Role.ADMIN, is_active=True)[:2]) == [user]:
            raise serializers.ValidationError(LAST_ADMIN)
        own = ": your own, so you are signed out" if user == actor_of(self.request).user else ""
        yield Goes(f"The account {user}, with the {user.role} role{own}")
        if tokens := [quoted(token.name) for token in user.tokens.order_by("id") if token.state == "active"]:
            yield Goes(f"{counted(len(tokens), 'active token')}: {named(tokens)}")
        if settings.BENCHHUB_SSO_HEADER:
            yield Stays("Single sign-on, which makes the account again. To keep someone out, deactivate it")
        yield Stays("The user's entries in the audit trail")


@contextmanager
def keeping_an_admin() -> Iterator[None]:
    """Opens a transaction that is rolled back if it would leave no active admin."""
    with transaction.atomic():
        Installation.objects.select_for_update().first()  # or two admins could demote each other
        had_admin = not needs_admin()
        yield
        if had_admin and needs_admin():
            raise serializers.ValidationError(LAST_ADMIN)


class TokenSerializer(StrictInput, serializers.ModelSerializer):
    owner = serializers.CharField(read_only=True, allow_null=True)
    state = serializers.CharField(
        read_only=True, help_text="active, expired, revoked, or deactivated with its owner."
    )
    role = serializers.ChoiceField(
        Role.choices, required=False, help_text="With `scope`, operator by default."
    )
    expires_at = MomentField(required=False, allow_null=True)
    expires_in_days = serializers.IntegerField(
        write_only=True, required=False, min_value=1, max_value=MAX_LIFE_DAYS
    )

    class Meta:
        model = Token
        fields = (
            *("id", "name", "role", "scope", "owner", "state"),
            *("created_at", "last_used_at", "revoked_at", "expires_at", "expires_in_days"),
        )
        read_only_fields = ("last_used_at", "revoked_at")

    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        try:
            fields["role"] = role_for(fields.get("role"), fields.get("scope"))
        except ValueError as error:
            raise serializers.ValidationError({"role": str(error)}) from None
        if days := fields.pop("expires_in_days", None):
            if fields.get("expires_at"):
                raise serializers.ValidationError("Give expires_at or expires_in_days, not both.")
            fields["expires_at"] = timezone.now() + timedelta(days=days)
        if fields.get("expires_at") and fields["expires_at"] <= timezone.now():
            raise serializers.ValidationError({"expires_at": "That is in the past."})
        return fields


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = (*TokenSerializer.Meta.fields, "token")  # type: ignore[assignment]


def visible_tokens(actor: Actor) -> QuerySet[Token]:
    tokens = Token.objects.select_related("owner")
    if actor.has(Role.ADMIN):
        return tokens
    if actor.token:
        return tokens.filter(pk=actor.token.pk)
    return tokens.filter(owner=actor.user) if actor.user else tokens.none()


class TokenViewSet(PreviewsRemoval, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Your API tokens; for an admin, everyone's. DELETE revokes."""

    serializer_class = TokenSerializer
    read_role = write_role = Role.VIEWER
    public_read = False

    def get_queryset(self) -> QuerySet[Token]:
        return visible_tokens(actor_of(self.request))

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        actor = actor_of(request)
        if actor.token and not actor.has(Role.ADMIN):
            # Otherwise a leaked token could outlive its revocation.
            raise PermissionDenied("Only an admin's token can create tokens. Sign in to create one.")
        form = TokenSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        role = form.validated_data["role"]
        if not actor.has(role):
            raise PermissionDenied(actor.refusal(role))
        # A token that expires cannot make one that outlives it.
        ends = [form.validated_data.pop("expires_at", None), actor.token.expires_at if actor.token else None]
        expires_at = min((end for end in ends if end), default=None)
        token, secret = issue_token(owner=actor.user, expires_at=expires_at, **form.validated_data)
        record(actor, "token.created", token.name, id=token.pk, role=role)
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)

    def perform_destroy(self, instance: Token) -> None:
        revoke_token(instance)
        record(actor_of(self.request), "token.revoked", instance.name, id=instance.pk)

    def removal_question(self, token: Token) -> str:
        return f"Revoke the token {quoted(token.name)} for good?"

    def removal_lines(self, token: Token) -> Lines:
        if token.state == "active":
            use = f"last used on {local_time(token.last_used_at)}" if token.last_used_at else "never used"
            yield Goes(f"The {token.role} access of whatever uses it. It was {use}")
        elif token.state == "deactivated":
            yield Goes(f"The {token.role} access that it would regain with its owner, {token.owner}")
        yield Stays("The token's place in the list, as revoked")


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEntry
        fields = ("id", "at", "actor", "action", "subject", "details")


class AuditViewSet(viewsets.ReadOnlyModelViewSet):
    """Who changed what, and when."""

    queryset = AuditEntry.objects.all()
    serializer_class = AuditEntrySerializer
    filterset_fields = ("action",)
    read_role = Role.OPERATOR
