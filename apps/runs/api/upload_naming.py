"""Describes how an upload's runs were named, and previews them under other fields."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from apps.formats.design.stamps import DATE, JOB
from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.names.bounds import bounded
from apps.formats.names.coverage import coverage
from apps.formats.names.label_kinds import is_setting
from apps.formats.names.run_naming import name_runs
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.naming import naming_options
from apps.runs.models import Upload
from apps.runs.regrouping.replay import as_regrouped
from apps.runs.storage.previews import unnamed_runs


class PartRoleSerializer(serializers.Serializer):
    part = serializers.CharField(help_text="Its key in `templates`.")
    role = serializers.CharField(
        help_text="`variant`, `workload`, `concurrency`, `repeat`, `batch` or `label`."
    )
    label = serializers.CharField(allow_blank=True)  # type: ignore[assignment]
    values = serializers.ListField(child=serializers.CharField(), help_text="The first few.")
    count = serializers.IntegerField()


class DesignSerializer(serializers.Serializer):
    roles = PartRoleSerializer(many=True)
    pattern = serializers.CharField(allow_null=True, help_text="One that names these files alike.")
    templates = serializers.JSONField(help_text="The pattern in pieces, for the page.")


class NamingSerializer(serializers.Serializer):
    experiment = serializers.CharField()
    design = DesignSerializer(allow_null=True)
    coverage = serializers.JSONField()
    pooled_labels = serializers.ListField(
        child=serializers.CharField(), help_text="Those that make no cells."
    )


def named_again(upload: Upload, fields: dict[str, Any]) -> dict[str, Any]:
    """Returns the names that a dry run would have reported, had it been given these fields."""
    if not (runs := unnamed_runs(upload)) or fields.get("merge"):
        raise serializers.ValidationError(
            "Other names can be previewed only for a dry run that found runs, and without `merge`."
        )
    options, experiment = naming_options(fields)
    placement = name_runs(runs, options)
    named = [bounded(item.run, DEFAULT_LIMITS) for item in placement.placed]
    return {
        "experiment": experiment_slug(fields),
        "design": placement.design and asdict(placement.design),
        "coverage": coverage(as_regrouped(experiment, named, options)).as_json(),
        "pooled_labels": sorted(
            {
                name
                for run in named
                for name in run.path_labels
                if not is_setting(name, run.labels.get(name, ""))
            }
            - {"repeat", DATE, JOB}
        ),
        "errors": [asdict(problem) for problem in placement.problems],
    }
