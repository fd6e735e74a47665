"""Makes every IRI. Each is derived from content, so it is stable across iterations and imports."""

import hashlib
import math
from dataclasses import dataclass
from urllib.parse import quote

from neil.ontology.concepts import Concept, Kind
from neil.ontology.facts import Relation, Status
from neil.ontology.instances import Box, Photo
from neil.ontology.provenance import Provenance
from neil.ontology.studies import Origin

ONTOLOGY = "urn:neil:ontology#"
DEFAULT_BASE = "https://example.org/neil/"
VOCABULARIES = {
    "neil": ONTOLOGY,
    "oa": "http://www.w3.org/ns/oa#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
PROPERTIES = {
    Relation.PART_OF: "neil:partOf",
    Relation.KIND_OF: "neil:kindOf",
    Relation.SIMILAR_TO: "neil:similarTo",
    Relation.HAS_ATTRIBUTE: "neil:hasAttribute",
    Relation.FOUND_IN: "neil:foundIn",
}
CONCEPT_CLASSES = {Kind.OBJECT: "neil:Object", Kind.SCENE: "neil:Scene", Kind.ATTRIBUTE: "neil:Attribute"}
FACT_CLASSES = {Status.BELIEVED: "neil:Fact", Status.RETRACTED: "neil:RetractedFact", Status.VETOED: "neil:VetoedFact"}


@dataclass(frozen=True, slots=True)
class Iris:
    base: str = DEFAULT_BASE

    @property
    def prefixes(self) -> dict[str, str]:
        """The prefixes of every dump and query. `object:car` is the concept car."""
        return VOCABULARIES | {kind.value: f"{self.base}{kind}/" for kind in Kind}

    def concept(self, concept: Concept) -> str:
        return self.base + _path(concept)

    def subcategory(self, concept: Concept, number: int) -> str:
        return f"{self.base}subcategory/{_path(concept)}/{number}"

    def fact(self, subject: Concept, relation: Relation, object: Concept) -> str:
        ends = [_path(subject), _path(object)]
        first, second = sorted(ends) if relation.symmetric else ends
        return f"{self.base}fact/{first}/{relation}/{second}"

    def photo(self, photo: Photo) -> str:
        return f"{self.base}photo/{photo.digest}"

    @staticmethod
    def region(photo_iri: str, box: str) -> str:
        """A W3C media fragment for a box's text. Fragments count whole pixels, so it is rounded outwards."""
        if not box:
            return photo_iri
        x, y, width, height = map(float, box.split(","))
        left, top = int(x) if x > 0 else 0, int(y) if y > 0 else 0
        across, down = math.ceil(x + width) - left, math.ceil(y + height) - top
        return f"{photo_iri}#xywh={left},{top},{across if across > 0 else 1},{down if down > 0 else 1}"

    def instance(self, photo: Photo, concept: Concept, box: Box | str | None) -> str:
        """The box may be given as its text."""
        return f"{self.base}instance/{photo.digest}/{_path(concept)}/{box or 'whole'}"

    @staticmethod
    def completeness(photo_iri: str, provenance: Provenance) -> str:
        key = ascii([provenance.source.value, provenance.detail, provenance.at])
        return f"{photo_iri}/complete/{hashlib.sha256(key.encode()).hexdigest()[:12]}"

    def iteration(self, number: int) -> str:
        return f"{self.base}iteration/{number}"

    def study(self, key: str) -> str:
        return f"{self.base}study/{key}"

    def prior(self, concept: Concept, origin: Origin) -> str:
        cohort = f"/cohort-{quote(origin.cohort, safe='')}" if origin.cohort else ""
        return f"{self.base}prior/{_path(concept)}/{origin.study_key}/{origin.observer}{cohort}"

    @staticmethod
    def observer(prior_iri: str) -> str:
        return f"{prior_iri}#observer"

    @staticmethod
    def evidence(fact_iri: str, photo: Photo) -> str:
        return f"{fact_iri}#evidence-{photo.digest}"

    @staticmethod
    def geometry(fact_iri: str) -> str:
        return f"{fact_iri}#geometry"

    @staticmethod
    def verdict(judged_iri: str) -> str:
        return f"{judged_iri}#verdict"


def shorten(iri: str, prefixes: dict[str, str] = VOCABULARIES) -> str:
    """`skos:prefLabel` for the IRI that it stands for. An IRI under none of the prefixes stays as it is."""
    for prefix, namespace in prefixes.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    return iri


def _path(concept: Concept) -> str:
    return f"{concept.kind}/{concept.slug}"
