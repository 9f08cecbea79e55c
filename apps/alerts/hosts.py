"""Signal receivers that list each host's firing alerts, and update alerts when a host is renamed."""

from collections import defaultdict

from django.db.models import Q
from django.urls import reverse

from apps.alerts.models import Alert
from apps.hosts.models import Host
from apps.telemetry.fleet import FiringAlert


def firing_by_host(**_: object) -> dict[str, list[FiringAlert]]:
    found = defaultdict(list)
    for alert in Alert.objects.filter(cleared_at=None).order_by("-fired_at", "id"):
        for host in alert.hosts:
            found[host].append(FiringAlert(alert.rule_name, alert.subject, alert.detail, alert.fired_at))
    return dict(found)


def follow_rename(instance: Host, **_: object) -> None:
    """Updates the host's name and page in its alerts. They store the name, which another host may take."""
    old = Host.objects.filter(pk=instance.pk).values_list("name", flat=True).first()
    if old in (None, instance.name):
        return
    old_page, new_page = (reverse("host", args=[name]) for name in (old, instance.name))
    for alert in Alert.objects.filter(Q(cleared_at=None) | Q(path__startswith=old_page)):
        if old in alert.hosts:
            alert.hosts = [instance.name if name == old else name for name in alert.hosts]
            alert.path = alert.path.replace(old_page, new_page, 1)
            alert.save(update_fields=["hosts", "path"])
