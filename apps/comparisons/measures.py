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


def measure_of(run: Run, name: str) -> Measure | None:
    """One entry of `measures_of`, without building the rest."""
    if name == THROUGHPUT and run.throughput is not None:
        return Measure(run.throughput, run.throughput_unit or "")
    if name.startswith("latency_") and name.endswith("_ms") and name[8:-3] in run.latency_ms:
        return Measure(run.latency_ms[name[8:-3]], "ms", True)
    return Measure(**run.measures[name]) if name in run.measures else None


def available_measures(runs: Sequence[Run]) -> list[str]:
    """The default comes first: throughput if any run has it, otherwise the commonest main measure."""
    names = {name for run in runs for name in run.measures}
    names |= {f"latency_{name}_ms" for run in runs for name in run.latency_ms}
    names |= {THROUGHPUT for run in runs if run.throughput is not None}
    mains = Counter(run.main_measure for run in runs)
    return sorted(names, key=lambda name: (name != THROUGHPUT, -mains[name], natural_key(name)))


def title_of(measure: str) -> str:
    if measure.startswith("latency_") and measure.endswith("_ms"):
        return f"{measure.removeprefix('latency_').removesuffix('_ms')} latency"
    # The unit is shown beside it.
    return re.sub(r"(?<!_per)_(s|ms|us|[kmg]i?b)$", "", measure).replace("_", " ")


def tail_latency(runs: Sequence[Run]) -> str | None:
    """The latency measure that most runs have, the usual percentiles before the others."""
    counts = Counter(name for run in runs for name in run.latency_ms)
    tails = [name for name in counts if re.fullmatch(r"p9[\d.]+", name)] or {"avg"} & set(counts)
    best = max(tails, key=lambda name: (counts[name], name == "p99", name == "p95", name), default=None)
    return best and f"latency_{best}_ms"
