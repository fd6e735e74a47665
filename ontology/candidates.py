"""Candidates: phrases from a feed that no photos support yet."""

from dataclasses import dataclass
from typing import NamedTuple

from neil.ontology.concepts import Concept, Kind
from neil.ontology.provenance import Provenance


@dataclass(frozen=True, slots=True)
class Belief:
    """One of NELL's beliefs (its own term) about a phrase. All fields are None for a plain list."""

    category: str | None = None
    entity: str | None = None
    iteration: int | None = None
    probability: float | None = None


Offer = tuple[str, str, str, str | None, int | None, float | None]
"""A name, its kind and the fields of a belief, with "" for no category. A plain tuple, because there are millions."""


class Look(NamedTuple):
    """The result of checking a candidate against the photos."""

    support: int
    reason: str | None
    """Why it was not promoted. None if the photos support it."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A phrase that becomes a concept once photos support it. Until then it labels nothing."""

    id: int
    kind: Kind
    name: str
    provenance: Provenance
    beliefs: tuple[Belief, ...]
    """The most probable first."""
    support: int | None
    """How many photos showed it at the last check. None before the first."""
    reason: str
    """Why it is not a concept yet."""


@dataclass(frozen=True, slots=True)
class Hint:
    """A kind-of relation that NELL's category suggests. Nothing is inferred or scored from it."""

    concept: Concept
    broader: str
    belief: Belief
    hearsay: bool
    """False once the base believes the same fact, from photos or from a person."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Rows that were refused for one reason."""

    reason: str
    count: int
    examples: list[str]


@dataclass(frozen=True, slots=True)
class FeedReport:
    """The result of reading a feed. The counts of rows add up to `rows`."""

    rows: int = 0
    accepted: int = 0
    """Rows whose phrase is now a candidate, or is a known name."""
    relations: int = 0
    """Rows that relate two entities, and so offer no phrase."""
    refused: int = 0
    bad: int = 0
    new_candidates: int = 0
    refusals: tuple[Refusal, ...] = ()
    problems: tuple[Refusal, ...] = ()
    """What was wrong with the bad rows. The examples are line numbers."""
    unchanged: bool = False
    """Whether the source was not read, because it has not changed since it was last fed."""
