"""Facts: relations between two concepts, with the photos behind them."""

from dataclasses import dataclass
from enum import StrEnum

from neil.ontology.concepts import Concept, Kind
from neil.ontology.errors import InvalidInputError
from neil.ontology.instances import Box
from neil.ontology.provenance import Provenance, Verdict

MIN_SUPPORT = 5
"""The learner claims no fact on fewer photos."""


class Relation(StrEnum):
    PART_OF = "part_of"
    KIND_OF = "kind_of"
    SIMILAR_TO = "similar_to"
    HAS_ATTRIBUTE = "has_attribute"
    FOUND_IN = "found_in"

    @property
    def subject_kinds(self) -> tuple[Kind, ...]:
        return (Kind.OBJECT, Kind.SCENE) if self is Relation.HAS_ATTRIBUTE else (Kind.OBJECT,)

    @property
    def object_kind(self) -> Kind:
        return {Relation.HAS_ATTRIBUTE: Kind.ATTRIBUTE, Relation.FOUND_IN: Kind.SCENE}.get(self, Kind.OBJECT)

    @property
    def symmetric(self) -> bool:
        """Stored once, the lower concept id first, and answered in both directions."""
        return self is Relation.SIMILAR_TO

    def sentence(self, subject: Concept, object: Concept) -> str:
        return f"{subject.title} {_PHRASES[self]} {object.title}"

    def check(self, subject: Concept, object: Concept) -> None:
        """Refuse a pair of concepts that this relation cannot join."""
        if subject.id == object.id:
            raise InvalidInputError(f'"{self.sentence(subject, object)}" relates a concept to itself.')
        if subject.kind not in self.subject_kinds or object.kind is not self.object_kind:
            raise InvalidInputError(
                f"{self} joins {' or '.join(self.subject_kinds)} to {self.object_kind}, "
                f'not {subject.kind} "{subject.name}" to {object.kind} "{object.name}".'
            )


_PHRASES = {
    Relation.PART_OF: "is a part of",
    Relation.KIND_OF: "is a kind of",
    Relation.SIMILAR_TO: "looks similar to",
    Relation.HAS_ATTRIBUTE: "is/has",
    Relation.FOUND_IN: "is found in",
}


class Status(StrEnum):
    BELIEVED = "believed"
    """Photos support it or a person confirmed it."""
    RETRACTED = "retracted"
    """It lost its support."""
    VETOED = "vetoed"
    """A person rejected it."""


@dataclass(frozen=True, slots=True)
class Geometry:
    """How a subject's box lies in its object's box: the Gaussian behind the compatibility function ψ."""

    FEATURES = ("x", "y", "size", "aspect", "score")
    """The centre's offset in the object's widths and heights, log ratios of area and of aspect, and the
    difference of the two scores."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    """A photo that shows a fact. A missing box stands for the whole photo."""

    photo_id: int
    subject_box: Box | None
    object_box: Box | None
    score: float


@dataclass(frozen=True, slots=True)
class Finding:
    """A fact as the photos support it now."""

    subject_id: int
    relation: Relation
    object_id: int
    confidence: float
    support: int
    evidence: tuple[Evidence, ...] = ()
    geometry: Geometry | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    id: int
    subject: Concept
    relation: Relation
    object: Concept
    confidence: float
    """Between 0 and 1. Exactly 1 once a person has confirmed the fact."""
    support: int
    """How many photos show it, near-duplicates counted once."""
    status: Status
    iteration: int | None
    """The iteration that first found it, unless no iteration has."""
    geometry: Geometry | None
    provenance: Provenance
    verdict: Verdict | None
    verdict_provenance: Provenance | None

    @property
    def family(self) -> str:
        """One of the paper's four: object-object, object-attribute, scene-object, scene-attribute."""
        return "scene-object" if self.relation is Relation.FOUND_IN else f"{self.subject.kind}-{self.object.kind}"

    @property
    def sentence(self) -> str:
        return self.relation.sentence(self.subject, self.object)


@dataclass(frozen=True, slots=True)
class FactEvent:
    """A line of a fact's history: `found`, `retracted`, `confirmed`, `rejected` or `verdict withdrawn`."""

    event: str
    iteration: int | None
    confidence: float
    support: int
    provenance: Provenance
