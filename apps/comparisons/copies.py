"""A copy of a run is not a repeat: on one side, only the first counts."""

from collections.abc import Callable, Hashable, Iterable
from typing import Protocol, TypeVar


class Identified(Protocol):
    @property
    def pk(self) -> int: ...
    @property
    def identity(self) -> str: ...


AnyRun = TypeVar("AnyRun", bound=Identified)


def copies_among(
    runs: Iterable[AnyRun], side_of: Callable[[AnyRun], Hashable] = lambda _: None
) -> dict[int, str]:
    """The reason to leave out each copy, by run id."""
    firsts: dict[Hashable, int] = {}
    return {
        run.pk: f"a copy of run {first}"
        for run in runs
        if (first := firsts.setdefault((side_of(run), run.identity), run.pk)) != run.pk
    }
