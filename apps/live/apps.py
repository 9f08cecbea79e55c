"""Connects the app's signal receivers."""

from django.apps import AppConfig


class LiveConfig(AppConfig):
    name = "apps.live"

    def ready(self) -> None:
        from apps.live.trash import remove_emptied
        from apps.runs.signals import purging

        purging.connect(remove_emptied)
