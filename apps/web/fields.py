"""Input fields that refuse what could not be stored or would mislead."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.passwords.masking import mask

MAX_HOSTS = 100  # of a run


class StrictInput(serializers.Serializer):
    """A serializer that refuses unknown fields, so that a misspelt one is not ignored in silence."""

    def to_internal_value(self, data: Any) -> Any:
        writable = [name for name, field in self.fields.items() if not field.read_only]
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in writable]):
            message = f"There is no such field. The fields are: {', '.join(writable)}."
            raise serializers.ValidationError({unknown[0][:50].encode(errors="replace").decode(): message})
        return super().to_internal_value(data)


class NameField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("max_length", DEFAULT_LIMITS.name_chars)
        super().__init__(**options)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if any(character < " " for character in text):
            raise serializers.ValidationError("Line breaks and other control characters are not allowed.")
        return mask(text)


class MomentField(serializers.DateTimeField):
    def enforce_timezone(self, value: datetime) -> datetime:
        if timezone.is_naive(value):
            raise serializers.ValidationError(
                "Give the time with its offset, such as 2026-03-01T22:00:00Z. In a URL, write + as %2B."
            )
        return super().enforce_timezone(value)


class FiniteField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number):
            raise serializers.ValidationError("A finite number is required.")
        return number


def concurrency_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(
        min_value=1, max_value=DEFAULT_LIMITS.concurrency, required=False, **options
    )


def hosts_field() -> serializers.ListField:
    return serializers.ListField(child=NameField(), required=False, max_length=MAX_HOSTS)


def checked_labels(labels: Mapping[str, str]) -> dict[str, str]:
    if len(labels) > DEFAULT_LIMITS.labels_per_run:
        raise serializers.ValidationError(f"A run may have {DEFAULT_LIMITS.labels_per_run} labels at most.")
    keys, values = NameField(max_length=DEFAULT_LIMITS.label_key_chars), NameField(allow_blank=True)
    if any("=" in key for key in labels):
        raise serializers.ValidationError("A label's key cannot hold =.")
    checked = {keys.run_validation(key): values.run_validation(value) for key, value in labels.items()}
    # Masked with its key, which may be all that shows a value to be a password.
    return {key: mask(f"{key}={value}").partition("=")[2] for key, value in checked.items()}


def validated(form: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    filled = form(data=data)
    filled.is_valid(raise_exception=True)
    return dict(filled.validated_data)
