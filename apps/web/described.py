"""OpenAPI descriptions of JSON values, taken from the dataclasses that they come from."""

import types
import typing
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}


def schema_of(hint: Any, **more_properties: Any) -> dict[str, Any]:
    """Returns the OpenAPI schema of a type hint, such as a dataclass or `list[int]`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return {}
    if is_dataclass(hint):
        properties = {name: schema_of(inner) for name, inner in typing.get_type_hints(hint).items()}
        return {"type": "object", "properties": properties | more_properties}
    if origin in (types.UnionType, typing.Union):
        if len(arguments) > 2:  # any scalar
            return {"nullable": True}
        return {**schema_of(arguments[0]), "nullable": True}
    if origin is typing.Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (tuple, list, Sequence, Iterable):
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    return {"type": SCALARS[hint]}


def described(schema: dict[str, Any]) -> serializers.JSONField:
    """Returns a read-only JSON field that the OpenAPI document shows with that schema."""

    @extend_schema_field(schema)
    class Described(serializers.JSONField):
        pass

    return Described(read_only=True)
