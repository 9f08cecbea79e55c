"""Keeps a renamed host's identity in Opsview, and its old name working."""

from typing import Any

from apps.hosts.models import Host


def kept_on_renaming(host: Host, name: str, opsview_name: str | None) -> dict[str, Any]:
    """Returns the fields that change along with the name. `opsview_name` is from the request."""
    in_opsview = opsview_name or host.name_in_opsview
    return {
        "opsview_name": None if in_opsview == name else in_opsview,
        "former_names": [former for former in (*host.former_names, host.name) if former != name],
    }


def take_name_over(host: Host) -> None:
    """Remove the host's name from other hosts' former names, since a name means one host."""
    for other in Host.objects.exclude(former_names=[]).exclude(pk=host.pk):
        if host.name in other.former_names:
            other.former_names.remove(host.name)
            other.save(update_fields=["former_names"])
