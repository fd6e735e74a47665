"""Where a record came from, and when."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum


def now() -> str:
    """The time in ISO 8601, UTC."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Source(StrEnum):
    LEARNER = "learner"
    STARTER = "starter"
    VOCABULARY = "vocabulary"
    NAME = "name"
    SEEDS = "seeds"
    PERSON = "person"
    IMPORT = "import"
    NEO4J = "neo4j"
    NELL = "nell"
    WEB = "web"
    IMAGINATION = "imagination"


class Verdict(StrEnum):
    """A person's judgement of an instance or a fact. It outranks the learner."""

    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Provenance:
    source: Source
    detail: str = ""
    """A file name, model or author. Never a local path, because dumps publish it."""
    at: str = field(default_factory=now)


@dataclass(frozen=True, slots=True)
class Iteration:
    """One finished pass of the learner. Iteration 0 labels from priors alone."""

    number: int
    photos: int
    instances: int
    facts: int
    rolled_back: int
    """Concepts whose new detector was refused by the drift guard."""
    seconds: float
    finished_at: str = field(default_factory=now)
