"""Names with their detectors, whether or not they are concepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from neil.learner.priors.names import Priors
from neil.learner.priors.senses import Senses
from neil.ontology import Concept, name_key


@dataclass(frozen=True)
class Words:
    names: Sequence[str]
    senses: Senses
    """A row for each name. A seeded concept has its name once for each sense."""

    @classmethod
    def of_concepts(cls, concepts: Sequence[Concept], priors: Priors) -> Self:
        senses = priors.of(concepts)
        names = [concept.name for concept, own in zip(concepts, senses, strict=True) for _ in range(len(own))]
        return cls(names, Senses.join([priors.background().senses[:0], *senses]))

    def __add__(self, other: "Words") -> "Words":
        return Words([*self.names, *other.names], Senses.join([self.senses, other.senses]))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name_key(name): row for row, name in enumerate(self.names)}

    def heads(self, name: str) -> list[int]:
        """The rows of the names that this one ends in: "table" for "coffee table"."""
        words = name.split()
        return [self.rows[tail] for n in range(1, len(words)) if (tail := " ".join(words[n:])) in self.rows]
