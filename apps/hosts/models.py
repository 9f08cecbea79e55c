from django.db import models


class Host(models.Model):
    name = models.CharField(max_length=200, unique=True)
    opsview_name = models.CharField(max_length=200, null=True, help_text="Where it differs from `name`.")
    tags = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def name_in_opsview(self) -> str:
        return self.opsview_name or self.name


def hosts_tagged(tag: str) -> list[Host]:
    # In Python, since SQLite cannot search a JSON list.
    return [host for host in Host.objects.order_by("name") if tag in host.tags]
