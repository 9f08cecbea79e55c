"""Every route that the server has."""

import re
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver, reverse
from rest_framework.views import APIView

METHODS = ("get", "post", "put", "patch", "delete")
# Fits a number, a slug and a name, and belongs to nothing.
ABSENT = "987654"


@dataclass(frozen=True)
class Route:
    name: str
    path: str
    methods: tuple[str, ...]
    is_page: bool


def routes(patterns=None, prefix="", outer_arguments=()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        arguments = [*outer_arguments, *pattern.pattern.regex.groupindex]
        if isinstance(pattern, URLResolver):
            inner = f"{prefix}{pattern.namespace}:" if pattern.namespace else prefix
            yield from routes(pattern.url_patterns, inner, arguments)
            continue
        view, name = pattern.callback, f"{prefix}{pattern.name}"
        is_page = not issubclass(getattr(view, "cls", object), APIView)
        values = {argument: _value_of(argument, pattern.pattern.regex.pattern) for argument in arguments}
        yield Route(
            name, reverse(name, kwargs=values), ("get", "post") if is_page else _methods(view), is_page
        )


def _value_of(argument, expression):
    choices = re.search(rf"\(\?P<{argument}>(\w+)[|)]", expression)
    return choices[1] if choices else ABSENT


def _methods(view):
    offered = getattr(view, "actions", None) or dir(view.cls)
    return tuple(method for method in METHODS if method in offered and method in view.cls.http_method_names)
