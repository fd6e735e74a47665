"""The results of `KnowledgeBase`'s methods."""

from dataclasses import dataclass, field

from neil.ontology import Concept, Iteration, Kind, LabelledPhoto, Quality, SkippedFile
from neil.ontology.provenance import now


@dataclass(frozen=True, slots=True)
class Activity:
    """What a running learner is doing, in whichever process."""

    stage: str
    done: int = 0
    total: int = 0
    started_at: str = field(default_factory=now)
    idle: bool = False
    """It is waiting for something new, and other learners may run."""
    forever: bool = False
    """`neil learn --forever` is running."""


@dataclass(frozen=True, slots=True)
class NamedQuality(Quality):
    """With its concept's name and kind."""

    name: str
    kind: Kind


@dataclass(frozen=True, slots=True)
class Overview:
    photos: int
    concepts: dict[str, int]
    """By kind."""
    instances: int
    facts: dict[str, int]
    """Believed facts by family."""
    iterations: list[Iteration]
    skipped: list[SkippedFile]
    concepts_by_iteration: dict[int, int]
    web_photos: int
    """Those of the photos that came from the web."""
    activity: Activity | None
    quality: list[NamedQuality]
    """Of each taught concept, in the order of the vocabulary."""


@dataclass(frozen=True, slots=True)
class Fetched:
    """The outcome of one run of web seeding."""

    photos: int
    """Downloaded and kept."""
    passed_over: int
    """Results that could not be downloaded, or were no photos."""
    concepts: dict[str, int]
    """The photos that each concept gained, by name."""
    waiting: int
    """Concepts that another run would search for."""
    problems: list[str]


@dataclass(frozen=True, slots=True)
class Learnt:
    """The outcome of one call of `learn`."""

    new_photos: int
    known_photos: int
    skipped: list[SkippedFile]
    iterations: list[Iteration]
    replaced_photos: int = 0
    """Photos that were removed, because their files now hold others."""
    promoted: list[str] = field(default_factory=list)
    """The names of the candidates that became concepts."""
    web: Fetched | None = None


@dataclass(frozen=True, slots=True)
class Labelling:
    """The outcome of one call of `label`."""

    photos: list[LabelledPhoto]
    concepts: dict[int, Concept]
    """The whole vocabulary, by id."""
    skipped: list[SkippedFile]
