"""Alerts hold their hosts by name, and downtime silences a host under its present one."""

from apps.alerts.models import Alert
from apps.hosts.models import Host


def follow_rename(instance: Host, **_: object) -> None:
    old = Host.objects.filter(pk=instance.pk).values_list("name", flat=True).first()
    if old in (None, instance.name):
        return
    for alert in Alert.objects.filter(cleared_at=None):
        if old in alert.hosts:
            alert.hosts = [instance.name if name == old else name for name in alert.hosts]
            alert.save(update_fields=["hosts"])
