"""What `KnowledgeBase` says about its state and its work."""

from dataclasses import dataclass

from neil.ontology import Concept, Iteration, LabelledPhoto, SkippedFile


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


@dataclass(frozen=True, slots=True)
class Learnt:
    """The outcome of one call of `learn`."""

    new_photos: int
    known_photos: int
    skipped: list[SkippedFile]
    iterations: list[Iteration]


@dataclass(frozen=True, slots=True)
class Labelling:
    """The outcome of one call of `label`."""

    photos: list[LabelledPhoto]
    concepts: dict[int, Concept]
    """The whole vocabulary, by id."""
    skipped: list[SkippedFile]
