"""A sign of one cause in one window, and how such signs bear on each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from apps.analysis.causes.suspect import Grade, Sign, Suspect


@dataclass(frozen=True)
class Lead:
    """A possible cause of one finding, with the sign that points to it."""

    suspect: Suspect
    sign: Sign
    repeats: str = ""
    # True if its figures are those of a whole pattern.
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


def roots_of(leads: Sequence[Lead]) -> list[Lead]:
    """Returns the candidates that are not the effect of another."""
    return [lead for lead in leads if not any(other.brings(lead) for other in leads)]
