"""Connects the app's signal receivers."""

from django.apps import AppConfig
from django.db.models.signals import pre_save


class AlertsConfig(AppConfig):
    name = "apps.alerts"

    def ready(self) -> None:
        from apps.alerts.hosts import firing_by_host, follow_rename
        from apps.hosts.models import Host
        from apps.telemetry.fleet import firing_wanted

        firing_wanted.connect(firing_by_host)
        pre_save.connect(follow_rename, sender=Host)
