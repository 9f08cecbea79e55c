"""Searches placed telemetry for causes. Telemetry with an uncertain offset gives only low-confidence ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from apps.analysis.causes.model import Explanation, Movement, Readings
from apps.recordings.placing import PlacedRecording
from apps.recordings.wording import moved_sentence

MAX_NAMED_CLOCKS = 3
Search = Callable[[list[Readings]], Sequence[Explanation | None]]


def explanations_from(placed: Sequence[PlacedRecording], search: Search) -> list[Explanation | None]:
    """Runs `search` on the reliably placed telemetry, and adds the guesses that the rest allows."""
    sure = [one.readings for one in placed if not one.is_doubtful]
    found = [one and _with_moved_metrics(one) for one in search(sure)]
    if len(sure) == len(placed):
        return found
    clocks = list(dict.fromkeys(one.clock.name for one in placed if one.is_doubtful))
    named = ", ".join(clocks[:MAX_NAMED_CLOCKS]) + (" and more" if clocks[MAX_NAMED_CLOCKS:] else "")
    guesses = search([one.readings for one in placed])
    return [
        one and guess and _with_guess(one, guess, named, has_sure=bool(sure))
        for one, guess in zip(found, guesses, strict=True)
    ]


def _with_moved_metrics(explanation: Explanation) -> Explanation:
    """Drops repeated metrics, and adds a sentence on those that moved if no cause was found."""
    firsts: dict[tuple[str, str, str], Movement] = {}
    for moved in explanation.moved:  # vmstat and iostat, for one, both give the CPU's metrics
        firsts.setdefault((moved.host, moved.instance, moved.metric), moved)
    shown = "" if explanation.causes else moved_sentence(list(firsts.values()))
    return replace(
        explanation, moved=tuple(firsts.values()), sentence=f"{explanation.sentence} {shown}".strip()
    )


def _with_guess(sure: Explanation, guess: Explanation, named: str, has_sure: bool) -> Explanation:
    """Appends the causes that rest on an uncertain offset, with low confidence."""
    known = {(cause.cause, cause.host) for cause in sure.causes}
    added = [replace(one, confidence="low") for one in guess.causes if (one.cause, one.host) not in known]
    hint = f"The telemetry's place in time is in doubt ({named}). Confirm or move its offset."
    sentence = (
        sure.sentence if has_sure else "No cause can be given: the telemetry's place in time is a guess."
    )
    if added and not sure.causes:
        sentence += f" If {named} lies where it is drawn, see the signs of {added[0].title.lower()} below."
    return replace(
        sure,
        sentence=sentence,
        causes=(*sure.causes, *added),
        would_help=(hint, *guess.would_help),
        guessed=bool(added) and not sure.causes,
    )
