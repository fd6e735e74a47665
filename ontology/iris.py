"""The one home of identifiers. Each is made from what the thing is, so it outlives iterations and imports."""

from dataclasses import dataclass

from neil.ontology.concepts import Concept
from neil.ontology.facts import Relation
from neil.ontology.instances import Box, Photo

ONTOLOGY = "urn:neil:ontology#"
DEFAULT_BASE = "https://example.org/neil/"


@dataclass(frozen=True, slots=True)
class Iris:
    base: str = DEFAULT_BASE

    def concept(self, concept: Concept) -> str:
        return self.base + _path(concept)

    def fact(self, subject: Concept, relation: Relation, object: Concept) -> str:
        ends = [_path(subject), _path(object)]
        first, second = sorted(ends) if relation.symmetric else ends
        return f"{self.base}fact/{first}/{relation}/{second}"

    def photo(self, photo: Photo) -> str:
        return f"{self.base}photo/{photo.digest}"

    def instance(self, photo: Photo, concept: Concept, box: Box | None) -> str:
        return f"{self.base}instance/{photo.digest}/{_path(concept)}/{box or 'whole'}"

    def iteration(self, number: int) -> str:
        return f"{self.base}iteration/{number}"


def _path(concept: Concept) -> str:
    return f"{concept.kind}/{concept.slug}"
