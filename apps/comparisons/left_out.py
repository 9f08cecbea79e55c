"""The runs that a figure leaves out, in words."""

from collections import defaultdict
from collections.abc import Iterable

from apps.comparisons.comparability import listed
from apps.comparisons.study.usable import LeftOut


def by_reason(left_out: Iterable[LeftOut]) -> list[str]:
    """Returns a sentence for each reason for which runs were left out."""
    reasons = defaultdict(list)
    for entry in left_out:
        reasons[entry.reason].append(str(entry.run_id))
    return [
        f"Left out: run{'s' * bool(ids[1:])} {listed(ids)} ({reason})." for reason, ids in reasons.items()
    ]
