"""Adds and updates hosts through the API."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from apps.client.api import Api, RequestRefused, given, request_with_retries

Host = dict[str, Any]


def ensure_host(api: Api, name: str, tags: Sequence[str], opsview_name: str | None) -> tuple[Host, str]:
    """Adds or updates a host.

    Returns it, and a sentence on what was done. A former name adds no second host.
    """
    if (host := _find(api, name)) is None:
        fields = given({"name": name, "tags": tuple(tags), "opsview_name": opsview_name or None})
        try:
            return request_with_retries(api, "POST", "hosts/", json=fields), f"Added {name}."
        except RequestRefused:
            # Another job, or a try whose reply was lost, may have just added it.
            if (host := _find(api, name)) is None:
                raise
    wanted = {
        "tags": list(dict.fromkeys([*host["tags"], *tags])),
        "opsview_name": opsview_name or host["opsview_name"],
    }
    outcome = f"{name} exists already" + ("." if host["name"] == name else f", as {host['name']}.")
    if changes := {field: value for field, value in wanted.items() if value != host[field]}:
        host = request_with_retries(api, "PATCH", _path(host["name"]), json=changes)
        outcome += f" Changed its {' and '.join(changes)}."
    return host, outcome


def _find(api: Api, name: str) -> Host | None:
    """Returns the host, or None. Also None if the token or name is refused, which adding it then explains."""
    try:
        host = request_with_retries(api, "GET", _path(name))
    except RequestRefused:
        return None
    return host if "name" in host else None  # an empty name leads to the list


def _path(name: str) -> str:
    return f"hosts/{quote(name, safe='', errors='replace')}/"
