"""The candidate causes of one finding, and their order: a cause comes before its effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from apps.analysis.causes.model import Cause
from apps.analysis.causes.suspect import CONFIDENCE, Grade, Sign, Suspect


@dataclass(frozen=True)
class Candidate:
    """A possible cause of one finding, with the sign that points to it."""

    suspect: Suspect
    sign: Sign
    repeats: str = ""
    # True if its numbers are those of a whole pattern.
    is_overlaid: bool = False

    @property
    def key(self) -> tuple[str, str, str]:
        return self.suspect.name, self.sign.host, self.sign.instance

    def brings(self, other: Self) -> bool:
        """Whether the other may be this one's effect. A weak sign does not explain a better one away."""
        return (
            other.suspect.name in self.suspect.brings
            and not other.sign.stands_alone
            and self.sign.host == other.sign.host
            and self.sign.grade >= min(other.sign.grade, Grade.FAIR)
        )


def roots_of(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Returns the candidates that are not the effect of another."""
    return [candidate for candidate in candidates if not any(other.brings(candidate) for other in candidates)]


def rank(candidates: Sequence[Candidate]) -> list[tuple[Candidate, Cause]]:
    """Returns the causes, best first, from candidates in the registry's order.

    Only the first cause can have high confidence.
    """
    best: dict[tuple[str, str, str], Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.sign.grade):
        best.setdefault(candidate.key, candidate)
    candidates = list(best.values())
    roots = roots_of(candidates)
    if not roots:
        return []
    roots.sort(key=lambda root: _weight(root, candidates), reverse=True)
    first = roots[0]
    rivalled = any(other.sign.grade == Grade.STRONG for other in roots[1:])
    ranked = [(first, _cause(first, Grade.FAIR if rivalled else Grade.STRONG))]
    for candidate in candidates:
        if candidate is not first:
            origin = next((other for other in candidates if other.brings(candidate)), None)
            ranked.append((candidate, _cause(candidate, Grade.FAIR, origin)))
    return ranked


def _weight(root: Candidate, candidates: Sequence[Candidate]) -> tuple[Grade, bool]:
    """Returns a root cause's sort key: the best grade of itself and of its effects."""
    grade = max(
        candidate.sign.grade for candidate in candidates if candidate is root or root.brings(candidate)
    )
    return grade, root.sign.stands_alone


def _cause(candidate: Candidate, at_most: Grade, origin: Candidate | None = None) -> Cause:
    suspect, sign = candidate.suspect, candidate.sign
    link = f"This goes together with {origin.suspect.phrase}." if origin else ""
    return Cause(
        cause=suspect.name,
        title=suspect.title,
        confidence=CONFIDENCE[min(sign.grade, at_most)],
        evidence=tuple(filter(None, (*sign.evidence, candidate.repeats, link))),
        host=sign.host,
        instance=sign.instance,
        charts=sign.charts,
        advice=sign.advice,
    )
