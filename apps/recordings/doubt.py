"""Evidence that may belong to another moment of the run earns no high confidence."""

from collections.abc import Sequence
from dataclasses import replace

from apps.analysis.causes.explain import OPENINGS
from apps.analysis.causes.model import Cause, Explanation
from apps.recordings.placing import Placed

NAMED = 3


def with_doubt(explanation: Explanation, doubtful: Sequence[Placed]) -> Explanation:
    shaky = [any(_rests_on(cause, one) for one in doubtful) for cause in explanation.causes]
    causes = tuple(
        replace(cause, confidence="medium") if is_shaky and cause.confidence == "high" else cause
        for cause, is_shaky in zip(explanation.causes, shaky, strict=True)
    )
    if causes and causes[0].confidence == "high":
        return replace(explanation, causes=causes)
    clocks = list(dict.fromkeys(one.clock.name for one in doubtful))
    named = ", ".join(clocks[:NAMED]) + (" and more" if clocks[NAMED:] else "")
    hint = f"The telemetry's place in time is in doubt ({named}). Confirm or move its offset."
    sentence = explanation.sentence
    if causes[:1] != explanation.causes[:1]:
        sentence = sentence.replace(OPENINGS["high"], OPENINGS["medium"], 1)
        sentence = sentence.replace("Until then, held", "Until then, probably held", 1)
    return Explanation(sentence, causes, explanation.moved, (hint, *explanation.would_help))


def _rests_on(cause: Cause, placed: Placed) -> bool:
    own = placed.readings
    if (cause.host, cause.instance) == (own.host, own.instance) and (own.instance or not cause.charts):
        return True
    charted = (
        chart.metric for chart in cause.charts if (chart.host, chart.instance) == (own.host, own.instance)
    )
    return any(metric in own.metrics for metric in charted)
