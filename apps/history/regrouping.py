"""Updates change points and expiry rules when a regrouping renames variants or labels."""

import glob
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, cast

from apps.analysis.quantities import counted
from apps.comparisons.study.steps import line_of
from apps.history.matching import ExpiryMatch
from apps.history.models import ExpiryRule
from apps.runs.regrouping.names import Names
from apps.runs.regrouping.references import Caution, Edit, Renaming


def follow_regrouping(renaming: Renaming, **_: object) -> Iterator[Edit | Caution]:
    for point in renaming.experiment.change_points.only("line", "run_ids"):
        # With its review, and so that it is not found and alerted on again under the new name.
        lines = {_line(renaming.runs[pk][1]) for pk in point.run_ids if pk in renaming.runs}
        if len(lines) == 1:
            yield Edit.of(point, "line", lines.pop(), "the change points")
    for rule in renaming.experiment.expiry_rules.order_by("id"):
        yield from _follow_rule(rule, renaming)


def _line(names: Names) -> str:
    run = SimpleNamespace(variant=names.variant, labels=names.labels, commit=names.labels.get("commit"))
    return line_of(cast(Any, run))


def _follow_rule(rule: ExpiryRule, renaming: Renaming) -> Iterator[Edit | Caution]:
    """Yields the rule's edit, and a caution if it will cover runs that it now spares.

    The rule is rewritten with the new names, unless its present text would cover fewer such runs.
    """
    match = ExpiryMatch.parse(rule.match)
    spared = [
        after for before, after in renaming.runs.values() if not match.covers(before.variant, before.labels)
    ]

    def newly_covered(text: str) -> int:
        other = ExpiryMatch.parse(text)
        return sum(other.covers(names.variant, names.labels) for names in spared)

    text = min(_renamed_match(rule.match, renaming), rule.match, key=newly_covered)
    yield Edit.of(rule, "match", text, f"the expiry rule {rule.match}")
    if count := newly_covered(text):
        yield Caution(
            "expiry",
            f"The expiry rule {text} will also cover {counted(count, 'run')} that it now spares, and send "
            f"each to the trash {counted(rule.keep_days, 'day')} after its upload.",
        )


def _renamed_match(text: str, renaming: Renaming) -> str:
    terms, old_terms = [], ExpiryMatch.parse(text).terms
    for key, fits, pattern in old_terms:
        new_key, value = renaming.pair(key, pattern)
        if any(mark in new_key for mark in ",!"):  # a rule cannot name such a label
            return text
        # Nor can it hold a comma, but a wildcard can stand for one.
        terms.append((new_key, fits, pattern if value == pattern else glob.escape(value).replace(",", "?")))
    if tuple(terms) == old_terms:
        return text
    return ",".join(f"{key}{'=' if fits else '!='}{pattern}" for key, fits, pattern in terms)
