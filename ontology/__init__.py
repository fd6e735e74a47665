"""The types that every other package shares: concepts, instances, facts and their provenance."""

from neil.ontology.concepts import Concept, Kind, Prior, Subcategory, Term, name_key
from neil.ontology.errors import (
    AmbiguousNameError,
    BusyError,
    InvalidInputError,
    NeilError,
    NotFoundError,
    UnknownNameError,
)
from neil.ontology.facts import Evidence, Fact, FactEvent, Finding, Geometry, Relation, Status
from neil.ontology.instances import Box, Instance, Label, LabelledPhoto, Photo, ScoreTerm, SkippedFile
from neil.ontology.provenance import Iteration, Provenance, Source, Verdict
from neil.ontology.quality import Quality

__all__ = [
    "AmbiguousNameError",
    "Box",
    "BusyError",
    "Concept",
    "Evidence",
    "Fact",
    "FactEvent",
    "Finding",
    "Geometry",
    "Instance",
    "InvalidInputError",
    "Iteration",
    "Kind",
    "Label",
    "LabelledPhoto",
    "NeilError",
    "NotFoundError",
    "Photo",
    "Prior",
    "Provenance",
    "Quality",
    "Relation",
    "ScoreTerm",
    "SkippedFile",
    "Source",
    "Status",
    "Subcategory",
    "Term",
    "UnknownNameError",
    "Verdict",
    "name_key",
]
