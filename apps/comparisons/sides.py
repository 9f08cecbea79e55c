"""The two variants that a page compares."""

from apps.comparisons.study import Study
from apps.comparisons.verdicts.sides import default_sides


def sides_of(study: Study, baseline: str = "", contender: str = "") -> tuple[str, str]:
    """The verdict's, as far as they are two variants with runs. Empty where there are not two."""
    variants = {run.variant for run in study.counted}
    if len(variants) < 2:
        return "", ""
    asked = baseline if baseline in variants else None
    return default_sides(study.counted, asked, contender if contender in variants - {asked} else None) or (
        "",
        "",
    )
