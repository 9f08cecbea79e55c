"""The audit trail: who changed what, and when."""

from typing import Any

from django.db import transaction
from django.db.models import Model

from apps.accounts.actor import Actor, actor_of
from apps.accounts.models import AuditEntry


def record(actor: Actor | str, action: str, subject: str, /, **details: Any) -> None:
    """Adds an entry to the audit trail.

    `action` is a noun and a verb, such as `host.created`. `actor` is a string for BenchHub itself or the
    shell.
    """
    name = actor if isinstance(actor, str) else actor.description
    AuditEntry.objects.create(actor=name, action=action, subject=subject, details=details)


class Audited:
    """A view set mixin that records each change. It stores values as the API shows them, so no secret."""

    request: Any

    def _record(self, verb: str, instance: Model, details: dict[str, Any]) -> None:
        record(actor_of(self.request), f"{instance._meta.verbose_name}.{verb}", str(instance), **details)

    @transaction.atomic
    def _save(self, verb: str, serializer: Any) -> None:
        before = str(serializer.instance) if serializer.instance else None
        instance = serializer.save()
        shown = serializer.to_representation(instance)
        details = {name: shown.get(name, "***") for name in serializer.validated_data}
        if before not in (None, str(instance)):
            details["previously"] = before  # the earlier entries are under that name
        self._record(verb, instance, details)

    def perform_create(self, serializer: Any) -> None:
        self._save("created", serializer)

    def perform_update(self, serializer: Any) -> None:
        self._save("changed", serializer)

    @transaction.atomic
    def perform_destroy(self, instance: Any) -> None:
        self._record("deleted", instance, {})
        instance.delete()
