"""The sentences above the figures."""

from apps.comparisons.dimensions import is_telling_label
from apps.comparisons.headline import headline, stall_sentence
from apps.comparisons.measures import THROUGHPUT, available_measures
from apps.comparisons.study import Study


def opening(study: Study, has_verdict: bool) -> str:
    """A verdict says who leads, and a second sentence on that could only disagree with it."""
    # Nor can one figure stand for a sweep over a label.
    if has_verdict or (len(study.experiment.colours) < 2 and any(map(is_telling_label, study.values))):
        return stall_sentence(study.runs)
    measure = next(iter(available_measures(study.counted)), THROUGHPUT)
    return headline(study.summary(measure), study.runs)
