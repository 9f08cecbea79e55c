"""The host model, and lookups by tag and by name."""

from collections.abc import Collection

from django.db import models


class Host(models.Model):
    name = models.CharField(max_length=200, unique=True)
    opsview_name = models.CharField(max_length=200, null=True, help_text="Where it differs from `name`.")
    former_names = models.JSONField(
        default=list, help_text="Each still finds it, until another host takes it."
    )
    tags = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def name_in_opsview(self) -> str:
        return self.opsview_name or self.name

    def name_among(self, names: Collection[str]) -> str:
        """Returns the host's present or former name that is in `names`, or else its present name."""
        return next((name for name in (self.name, *self.former_names) if name in names), self.name)


def hosts_tagged(tag: str) -> list[Host]:
    # In Python, since SQLite cannot search a JSON list.
    return [host for host in Host.objects.order_by("name") if tag in host.tags]


def hosts_by_name(names: Collection[str]) -> dict[str, Host]:
    """Map each name to its host, by present or former name. Unknown names are left out."""
    # PostgreSQL cannot look for a NUL.
    found = Host.objects.in_bulk([name for name in names if "\0" not in name], field_name="name")
    if missing := set(names) - found.keys():
        for host in Host.objects.exclude(former_names=[]):
            found |= dict.fromkeys(missing.intersection(host.former_names), host)
    return found


def hosts_named(names: Collection[str]) -> list[Host]:
    """Returns the hosts with those names, each once, the oldest first."""
    return sorted(set(hosts_by_name(names).values()), key=lambda host: host.pk)
