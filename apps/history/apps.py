"""Connects the app's signal receivers."""

from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "apps.history"

    def ready(self) -> None:
        from apps.history.regrouping import follow_regrouping
        from apps.runs.signals import regrouping_planned

        regrouping_planned.connect(follow_regrouping)
