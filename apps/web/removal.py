"""`GET RESOURCE/ID/removal/`, which says what a DELETE of the resource would take with it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from django.db.models import Model
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.web.consequences import Consequences
from apps.web.described import schema_of
from apps.web.zones import reader_zone


class Goes(str):
    """A line about something that a removal deletes or ends."""


class Stays(str):
    """A line about something that a removal leaves in place."""


Lines = Iterable[Goes | Stays]
Describer = Callable[[Any], Lines]
_describers: list[tuple[type[Model], Describer]] = []


def describes_removal_of(model: type[Model]) -> Callable[[Describer], Describer]:
    """Register a function that adds lines to the removal preview of a lower app's model.

    The function must be in its app's `removal.py`, which is imported automatically.
    """

    def register(describer: Describer) -> Describer:
        _describers.append((model, describer))
        return describer

    return register


class PreviewsRemoval:
    """A view set mixin that adds the `removal/` route."""

    def removal_question(self, instance: Any) -> str:
        raise NotImplementedError

    def removal_lines(self, instance: Any) -> Lines:
        """Returns the lines of the instance's own app. If the DELETE would be refused, raise as it would."""
        raise NotImplementedError

    def check_permissions(self: Any, request: Request) -> None:
        if self.action == "removal" and hasattr(self, "write_role"):
            self.read_role = self.write_role
        super().check_permissions(request)  # type: ignore[misc]

    @extend_schema(responses={200: schema_of(Consequences)})
    @action(detail=True)
    def removal(self: Any, request: Request, **lookup: str) -> Response:
        """What a DELETE would take with it now, and what would stay. For the role that may delete."""
        instance = self.get_object()
        autodiscover_modules("removal")
        with timezone.override(reader_zone(request)):  # these sentences are shown on a page
            lines = list(self.removal_lines(instance))
            for model, describer in _describers:
                if isinstance(instance, model):
                    lines += describer(instance)
        consequences = Consequences(
            self.removal_question(instance),
            goes=[str(line) for line in lines if isinstance(line, Goes)],
            stays=[str(line) for line in lines if isinstance(line, Stays)],
        )
        return Response(asdict(consequences))
