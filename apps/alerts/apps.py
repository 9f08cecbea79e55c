from django.apps import AppConfig
from django.db.models.signals import pre_save


class AlertsConfig(AppConfig):
    name = "apps.alerts"

    def ready(self) -> None:
        from apps.alerts.renaming import follow_rename
        from apps.hosts.models import Host

        pre_save.connect(follow_rename, sender=Host)
