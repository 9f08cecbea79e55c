"""The rules that suit most installations."""

from typing import Any

from apps.alerts.models import Rule

RULES: tuple[dict[str, Any], ...] = (
    {"name": "Source unreachable", "kind": "unreachable", "duration_s": 120},
    {"name": "Storage filling up", "kind": "storage-forecast", "within_days": 14},
    {"name": "Disk nearly full", "kind": "metric", "metric": "fs.used_pct", "above": 90, "duration_s": 600},
    {"name": "Replica stopped or behind", "kind": "replication", "above": 300, "duration_s": 120},
    {"name": "Downtime failed", "kind": "failed-window"},
    {"name": "Benchmark stalled", "kind": "stall", "duration_s": 10},
    {"name": "Benchmark history changed", "kind": "change-point"},
)


def missing_rules() -> list[dict[str, Any]]:
    """Returns the recommended rules that no general rule covers yet. An edited or paused one still counts."""
    general = Rule.objects.filter(host=None, tag=None, experiment=None)
    watched = set(general.values_list("kind", "metric"))
    return [rule for rule in RULES if (rule["kind"], rule.get("metric")) not in watched]
