"""Picks the default baseline among an experiment's variants."""

import re
from collections.abc import Sequence

from apps.comparisons.dimensions import VARIANT, ordered

# The likeliest first.
USUAL_NAMES = (
    *("baseline", "base", "main", "master", "trunk", "control", "before", "default", "stock", "vanilla"),
    *("upstream", "plain", "old", "none", "uncompressed"),
)
_VERSION = re.compile(r"v?\d[\d._]*(?:-?(?:alpha|beta|rc|pre)\d*)?(?:-\d+)?|s$", re.I)
# `non-default` and `rebased-on-main` are not baselines.
_ABOUT_ANOTHER = re.compile(r"(?<![a-z])(non|not|no|on|onto|vs|from|over)[\W_]+[a-z]+")


def default_baseline(variants: Sequence[str]) -> str:
    """Returns the variant named like a baseline; else the oldest version; else the first uploaded."""
    words = {variant: re.split(r"[\W_]+", _ABOUT_ANOTHER.sub("", variant.casefold())) for variant in variants}
    for is_meant in (lambda found, name: found == [name], list.__contains__):
        for name in USUAL_NAMES:
            named = [variant for variant in variants if is_meant(words[variant], name)]
            if 0 < len(named) < max(len(variants), 2):
                return _oldest(named)
    return _oldest(variants)


def _oldest(variants: Sequence[str]) -> str:
    """Returns the lowest version if the names differ only in their numbers, and otherwise the first name."""
    if len({_VERSION.sub("", variant).casefold() for variant in variants}) == 1:
        return ordered(VARIANT, variants)[0]
    return variants[0]
