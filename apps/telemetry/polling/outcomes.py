"""Runs a poll and catches its failure. No exception gets past here, since its text could hold a secret."""

import logging
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from apps.accounts.encryption import KeyLost
from apps.collectors.culprits import CulpritSighting
from apps.collectors.model import BadSource, PollFailed, PollSample
from apps.telemetry.addresses import Address
from apps.telemetry.models import Source

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class PollOutcome:
    source: Source  # as it was when the poll began
    began_s: float
    result: PollSample | PollFailed
    slow: bool = False
    ended_s: float | None = None  # of a poll on the schedule
    sightings: tuple[CulpritSighting, ...] = ()


def attempt(poll: Callable[[], Result]) -> Result | PollFailed:
    """Returns the poll's result, or a PollFailed in place of any exception."""
    try:
        return poll()
    except PollFailed as failure:
        return failure.with_traceback(None)
    except KeyLost as error:
        return PollFailed("password", str(error))
    except BadSource as error:
        return PollFailed("reply", str(error))
    except Exception as error:
        place = "".join(traceback.format_tb(error.__traceback__))
        logger.error("A poll ended with %s, at:\n%s", type(error).__name__, place)
        return PollFailed(
            "reply", f"BenchHub failed with {type(error).__name__}. The worker's log says where."
        )


def read_slow_part(sealed: bytes | memoryview) -> PollSample:
    with closing(Address.unsealed(sealed).open_probe()) as probe:
        return probe.poll_slow()


def slow_outcome(source: Source) -> PollOutcome:
    return PollOutcome(source, time.time(), attempt(lambda: read_slow_part(source.sealed)), slow=True)


def warnings_of_slow_part(result: PollSample | PollFailed) -> list[str]:
    if isinstance(result, PollSample):
        return list(result.warnings)
    return [" ".join(filter(None, ["Sizes and variables were not read.", result.detail, result.remedy]))]
