"""How often a signature shows in the run's other findings, and how often when nothing is wrong."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from apps.analysis.causes.candidates import Candidate, roots_of
from apps.analysis.causes.suspect import Grade
from apps.analysis.findings.chance import binomial_evidence
from apps.analysis.quantities import counted

# A signature seen in more of the steady windows than this needs repeats to count at all.
COMMON = 0.2
# One seen this often with no harm done needs them for high confidence.
NOW_AND_THEN = 0.04
MIN_REPEATS = 3
MIN_SHARE_SEEN = 0.6
CHANCE = 0.002


class SignCounts:
    """Counts each cause's signs in findings of one kind, and in steady windows of the same length."""

    def __init__(
        self, kind: str, found: Sequence[list[Candidate]], controls: Sequence[list[Candidate]]
    ) -> None:
        self._kind = kind
        self._findings, self._controls = len(found), len(controls)
        self._seen, self._seen_steady = _counts(found), _counts(controls)
        self._unexplained = _counts(map(roots_of, found))

    def regraded(self, candidate: Candidate) -> Candidate | None:
        """Returns the candidate regraded by how often its sign shows, or None if steady times show it too."""
        sign = candidate.sign
        repeated = sign.gains_by_repeats and self._is_repeated(candidate)
        common = self._seen_steady[candidate.key, sign.grade] > max(1, COMMON * self._controls)
        grade = min(sign.grade + repeated - (2 if common and not repeated else 0), Grade.STRONG)
        if not repeated and self._seen_steady[candidate.key, Grade.FAIR] > max(
            1, NOW_AND_THEN * self._controls
        ):
            grade = min(grade, Grade.FAIR)
        if grade < Grade.WEAK:
            return None
        repeats, seen = "", self._seen[candidate.key, Grade.WEAK]
        if seen > 1 or grade < sign.grade:
            steady = self._seen_steady[candidate.key, Grade.WEAK]
            repeats = repeats_sentence(seen, self._findings, self._kind, steady, self._controls)
        return Candidate(candidate.suspect, replace(sign, grade=Grade(grade)), repeats)

    def _is_repeated(self, candidate: Candidate) -> bool:
        """Whether the sign shows in most findings, beyond chance, and not as another cause's effect."""
        seen = self._unexplained[candidate.key, Grade.WEAK]
        return is_repeated(seen, self._findings, self._seen_steady[candidate.key, Grade.WEAK], self._controls)


def is_repeated(seen: int, findings: int, seen_steady: int, controls: int) -> bool:
    by_chance = (seen_steady + 1) / (controls + 2)
    return (
        seen >= max(MIN_REPEATS, MIN_SHARE_SEEN * findings) and _at_least(seen, findings, by_chance) < CHANCE
    )


def repeats_sentence(seen: int, findings: int, kind: str, seen_steady: int, controls: int) -> str:
    control = f", and in {seen_steady} of {controls} steady periods" if controls else ""
    return f"This was seen during {seen:,} of {counted(findings, kind)}{control}."


def _counts(cases: Iterable[list[Candidate]]) -> Counter[tuple[tuple[str, str, str], Grade]]:
    """Counts, for each cause and grade, the cases with that grade or a better one."""
    return Counter(
        pair
        for candidates in cases
        for pair in {
            (candidate.key, grade)
            for candidate in candidates
            for grade in Grade
            if grade <= candidate.sign.grade
        }
    )


def _at_least(count: int, trials: int, chance: float) -> float:
    """Returns Chernoff's bound on the binomial tail, which is exact when every trial is a hit."""
    return math.exp(-binomial_evidence(count, trials, chance))
