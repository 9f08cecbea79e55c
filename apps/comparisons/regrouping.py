"""Updates saved views after a regrouping, and warns when it would pool runs that are now apart."""

from collections import defaultdict
from collections.abc import Iterator

from django.http import QueryDict

from apps.analysis.quantities import counted
from apps.comparisons.dimensions import VARIANT, label_key
from apps.formats.names.label_kinds import is_setting
from apps.runs.regrouping.names import Names
from apps.runs.regrouping.references import Caution, Edit, Renaming
from apps.web.consequences import quoted

# A page's parameters, without the prefix `time.`, by what their values name.
SIDES = ("baseline", "contender")
DIMENSIONS = ("x", "series", "facet")
PAIRS = ("filter", "base")

Kind = tuple[str, str | None, int | None, tuple[tuple[str, str], ...]]


def follow_regrouping(renaming: Renaming, **_: object) -> Iterator[Edit | Caution]:
    yield from _pooling(renaming)
    for view in renaming.experiment.saved_views.order_by("id"):
        yield Edit.of(view, "query", renamed_query(view.query, renaming), f"the view {quoted(view.name)}")


def _kind(names: Names) -> Kind:
    """Returns a key that is equal for runs that count as repeats."""
    settings = sorted((key, value) for key, value in names.labels.items() if is_setting(key, value))
    return names.variant, names.workload, names.concurrency, tuple(settings)


def _title(kind: Kind) -> str:
    variant, workload, concurrency, settings = kind
    facts = [
        workload,
        *(f"{key}={value}" for key, value in settings),
        concurrency and f"concurrency {concurrency}",
    ]
    known = ", ".join(str(fact) for fact in facts if fact)
    return f"{quoted(variant, 200)} ({known})" if known else quoted(variant, 200)


def _pooling(renaming: Renaming) -> Iterator[Caution]:
    kinds = defaultdict(list)
    for before, after in renaming.runs.values():
        kinds[_kind(after)].append(_kind(before))
    if pooled := [earlier for earlier in kinds.values() if len(set(earlier)) > 1]:
        one, other, *_ = dict.fromkeys(pooled[0])
        yield Caution(
            "pooled",
            f"This pools {counted(sum(map(len, pooled)), 'run')} that are now apart: they will count as "
            f"repeats of each other, such as those of {_title(one)} and {_title(other)}.",
        )


def renamed_query(text: str, renaming: Renaming) -> str:
    """Returns a page's query string with the new names."""
    old, new = QueryDict(text), QueryDict(mutable=True)
    for name, values in old.lists():
        for value in values:
            new.appendlist(*_renamed(name, value, renaming))
    return text if new == old else new.urlencode(safe=",:")


def _renamed(name: str, value: str, renaming: Renaming) -> tuple[str, str]:
    role, (key, equals, rest) = name.removeprefix("time."), value.partition("=")
    if role in SIDES:
        return name, _side(value, renaming)
    if role in DIMENSIONS:
        return name, _dimension(value, renaming)
    if role == "pool":
        return name, renaming.keys.get(value, value)
    if role == "hide":
        return name, renaming.variants.get(value, value)
    if role == "label" and equals:
        key = renaming.keys.get(key, key)
        return "filter" if key == VARIANT else name, f"{key}={rest}"
    if role in PAIRS and equals:
        # Over time, a baseline is a `line`, which is usually named as its variant is.
        rest = renaming.variants.get(rest, rest) if key in (VARIANT, "line") else rest
        return name, f"{_dimension(key, renaming)}={rest}"
    return name, value


def _dimension(key: str, renaming: Renaming) -> str:
    def dimension_of(name: str) -> str:
        return name if name == VARIANT else label_key(name)

    return next((dimension_of(new) for old, new in renaming.keys.items() if dimension_of(old) == key), key)


def _side(side: str, renaming: Renaming) -> str:
    """Returns a side with its new names. A side is a variant, or labels such as `branch=main,os=linux`."""
    is_variant = side in renaming.experiment.colours
    terms = [(VARIANT, "=", side)] if is_variant else [term.partition("=") for term in side.split(",")]
    if not all(equals for _, equals, _ in terms):
        return side
    pairs = [renaming.pair(key, value) for key, _, value in terms]
    if len(pairs) == 1 and pairs[0][0] == VARIANT:
        return pairs[0][1]
    return ",".join(f"{key}={value}" for key, value in pairs)
