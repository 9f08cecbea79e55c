"""A file system or a tablespace that will soon be full."""

from collections.abc import Collection

from django.urls import reverse

from apps.alerts.conditions.model import Condition, Firing, Healthy, Observations, hosts_of, server_name
from apps.alerts.models import Rule
from apps.analysis.quantities import counted
from apps.telemetry.forecasts import Forecast, watched_forecasts

DAY_S = 86_400
# So that a forecast that wavers around the limit fires once.
CLEARS_BEYOND = 1.5


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    limit_s = (rule.within_days or 0) * DAY_S
    for source, metric, forecast in watched_forecasts():
        if not rule.covers(source.host) or (forecast and forecast.free_bytes is None):
            continue
        key, host = f"{source.host_id}/{source.instance or ''}/{metric}", source.host.name
        if forecast is None:
            yield key, None
            continue
        is_soon = forecast.full_in_s is not None and forecast.full_in_s <= limit_s
        if is_soon or (key in firing and not _is_safe(forecast, CLEARS_BEYOND * limit_s)):
            yield key, Firing(server_name(source), forecast.sentence, reverse("host", args=[host]), (host,))
        else:
            yield key, Healthy(forecast.sentence)


def _is_safe(forecast: Forecast, for_s: float) -> bool:
    """Returns whether the storage will last `for_s`: by its trend or else by the last day's growth."""
    if forecast.full_in_s is not None:
        return forecast.full_in_s > for_s
    return forecast.lost_in_a_day_bytes * for_s / DAY_S < (forecast.free_bytes or 0)


def describe(rule: Rule) -> str:
    return f"Storage will be full within {counted(rule.within_days or 0, 'day')}, on {hosts_of(rule)}"


CONDITION = Condition(
    observe,
    describe,
    fields=("within_days", "host", "tag"),
    nothing_to_watch="No host that this rule covers reports a file system, or a tablespace with a limit.",
    keeps_detail_current=True,
)
