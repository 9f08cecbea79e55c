"""The verdicts with which a sweep ends, and the runs that they may rest on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import urlencode

from apps.client.api import Api, RequestRefused, request_with_retries
from apps.client.running.leftovers import send_leftovers
from apps.client.signals import Signals, Warn
from apps.client.sweeping.journal import Journal, SweepProgress
from apps.client.sweeping.steps import Step

SUPERSEDED = "The sweep made this run again."


def send_waiting_runs(api: Api, journal: Journal, signals: Signals, warn: Warn) -> bool:
    """Sends the spooled runs, and returns whether all of this sweep's have arrived.

    The ids of failed ones are noted in the journal.
    """
    progress, leftovers = journal.progress, send_leftovers(api, signals, warn)
    own = [one for one in leftovers if one.description["announcement"].get("batch") == progress.batch]
    for one in own:
        if one.reply and one.description.get("exit_code") and (step := one.description.get("step")):
            progress.attempts.setdefault(step, []).extend(run["id"] for run in one.reply["runs"])
            journal.save()
    return all(one.reply for one in own)


def exclude_superseded(api: Api, progress: SweepProgress) -> None:
    for key in progress.attempts.keys() & progress.done:
        for run_id in progress.attempts[key]:
            with suppress(RequestRefused):  # it may have been deleted
                request_with_retries(api, "PATCH", f"runs/{run_id}/", json={"excluded": SUPERSEDED})


def conclusion(api: Api, steps: Sequence[Step], batch: str) -> Iterator[str]:
    """Yields the verdict on each variant against the baseline, from this sweep's runs.

    Raises ApiError if the server is unreachable.
    """
    plan = steps[0].plan
    variants = list(dict.fromkeys(step.variant for step in steps))
    baseline = plan.baseline or variants[0]
    page = request_with_retries(api, "GET", f"experiments/{plan.experiment}/")["url"]
    if len(variants) == 1:
        yield "The plan has one variant, so there is nothing to give a verdict on."
        yield page
    if variants[2:]:
        with suppress(RequestRefused):  # each verdict below says why
            query = {"baseline": baseline, "batch": batch}
            yield request_with_retries(
                api, "GET", f"experiments/{plan.experiment}/conclusion/", params=query
            )["sentence"]
    for contender in (variant for variant in variants if variant != baseline):
        sides = {"baseline": baseline, "contender": contender, "batch": batch}
        try:
            answer = request_with_retries(api, "GET", f"experiments/{plan.experiment}/verdict/", params=sides)
        except RequestRefused as error:
            yield f"No verdict on {contender}. {error}"
            yield page
        else:
            yield f"Verdict on {contender}: {answer['headline']}. {answer['sentence']}"
            yield from answer["problems"][1:]  # the sentence has the first
            yield from _why(api, plan.experiment, sides)
            yield f"{page}?{urlencode(sides)}"


def _why(api: Api, experiment: str, sides: dict[str, str]) -> Iterator[str]:
    with suppress(RequestRefused):  # the verdict stands without it
        if summary := request_with_retries(
            api, "GET", f"experiments/{experiment}/explanation/", params=sides
        )["summary"]:
            yield f"Why: {summary}"
