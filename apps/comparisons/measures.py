"""The figures of a run that can be compared, by name."""

import re
from collections import Counter
from collections.abc import Sequence

from apps.formats.model import Measure
from apps.formats.ordering import natural_key
from apps.runs.models import Run

THROUGHPUT = "throughput"


def measures_of(run: Run) -> dict[str, Measure]:
    """For the whole run, as the tool gave them. Latencies are named as their series columns are."""
    found = {name: Measure(**measure) for name, measure in run.measures.items()}
    found |= {f"latency_{name}_ms": Measure(value, "ms", True) for name, value in run.latency_ms.items()}
    if run.throughput is not None:
        found[THROUGHPUT] = Measure(run.throughput, run.throughput_unit or "")
    return found


def available_measures(runs: Sequence[Run]) -> list[str]:
    """The default comes first: throughput if any run has it, otherwise the commonest main measure."""
    names = {name for run in runs for name in measures_of(run)}
    mains = Counter(run.main_measure for run in runs)
    return sorted(names, key=lambda name: (name != THROUGHPUT, -mains[name], natural_key(name)))


def title_of(measure: str) -> str:
    if measure.startswith("latency_") and measure.endswith("_ms"):
        return f"{measure.removeprefix('latency_').removesuffix('_ms')} latency"
    return re.sub(r"(?<!_per)_(s|ms|us|[kmg]i?b)$", "", measure)  # the unit is shown beside it
