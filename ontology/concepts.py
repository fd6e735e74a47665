"""Concepts, and what their detectors start from."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from neil.ontology.errors import InvalidInputError
from neil.ontology.instances import Box
from neil.ontology.provenance import Provenance

MAX_NAME_LENGTH = 200
MAX_SYNONYMS = 50
"""In one request."""
_NOT_IN_XML = "\ufffe\uffff"


class Kind(StrEnum):
    OBJECT = "object"
    SCENE = "scene"
    ATTRIBUTE = "attribute"


def name_key(name: str) -> str:
    """The key by which names are compared: NFKC, case-folded, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy_name(name: str) -> str:
    """The name with single spaces, or a refusal if it cannot be one."""
    tidy = " ".join(name.split())
    if not tidy:
        raise InvalidInputError("A name cannot be empty.")
    if len(tidy) > MAX_NAME_LENGTH:
        raise InvalidInputError(f'The name "{tidy[:40]}..." is longer than {MAX_NAME_LENGTH} characters.')
    if any(unicodedata.category(character) in ("Cc", "Cs") or character in _NOT_IN_XML for character in tidy):
        raise InvalidInputError(f"The name {tidy!r} holds a control character.")
    return tidy


@dataclass(frozen=True, slots=True)
class Term:
    """An entry of a vocabulary: a concept that a base may not know yet."""

    name: str
    kind: Kind = Kind.OBJECT
    synonyms: tuple[str, ...] = ()
    slug: str | None = None
    """The slug that it had in another base. A new concept takes it if it is free."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", tidy_name(self.name))
        object.__setattr__(self, "synonyms", tuple(map(tidy_name, self.synonyms)))


@dataclass(frozen=True, slots=True)
class Concept:
    id: int
    kind: Kind
    name: str
    slug: str
    """ASCII, safe in an IRI and unique within the kind. Fixed when the concept is made."""
    synonyms: tuple[str, ...]
    provenance: Provenance

    @property
    def title(self) -> str:
        """The name as it stands in a fact's sentence."""
        return self.name[0].upper() + self.name[1:]


@dataclass(frozen=True, slots=True)
class Prior:
    """A direction in one feature space that a concept's detector starts from."""

    concept_id: int
    space: str
    provenance: Provenance
    vector: bytes
    """Little-endian float32."""


@dataclass(frozen=True, slots=True)
class Subcategory:
    """A cluster of a concept's instances. Its icon is the most typical one."""

    concept_id: int
    number: int
    size: int
    icon_photo_id: int
    icon_box: Box | None
