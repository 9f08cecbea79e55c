"""Has saved views follow a regrouping of runs."""

from django.apps import AppConfig


class ComparisonsConfig(AppConfig):
    name = "apps.comparisons"

    def ready(self) -> None:
        from apps.comparisons.regrouping import follow_regrouping
        from apps.runs.signals import regrouping_planned

        regrouping_planned.connect(follow_regrouping)
