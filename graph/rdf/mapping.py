"""The one mapping from the record to RDF. Dumps and the SPARQL store are both made from it.

It writes Turtle text, which is several times as fast as making an object for each term. Only names and
details come from users, and Oxigraph quotes those. Every node has an IRI, so two dumps compare as sets.
"""

from collections import defaultdict
from collections.abc import Iterator

from pyoxigraph import Literal

from neil.graph import Graph
from neil.graph.columns import read_box, read_provenance
from neil.ontology import Box, Concept, Evidence, Fact, Geometry, Photo, Provenance, Status, Verdict
from neil.ontology.iris import CONCEPT_CLASSES, FACT_CLASSES, PROPERTIES

IDS_A_PART = 128

_IN_PART = "BETWEEN ? AND ?"
_CITED = "(id IN (SELECT photo_id FROM evidence) OR id IN (SELECT icon_photo_id FROM subcategories))"


class Mapping:
    """Use it inside one `graph.db.snapshot()`."""

    def __init__(self, graph: Graph, *, instances: bool = True) -> None:
        self._graph = graph
        self._with_instances = instances
        self._iris = graph.iris
        self._concepts = {concept.id: concept for concept in graph.concepts.all()}
        self.prefixes = self._iris.prefixes
        self.header = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in self.prefixes.items())

    def parts(self) -> Iterator[str]:
        """The graph in small pieces, each to be read after `header`.

        No triple is in two parts, and an edit changes only the parts that hold what was edited.
        """
        yield _node(f"<{self._iris.base}>", "a neil:KnowledgeBase, skos:ConceptScheme")
        yield "".join(self._iterations())
        for table, describe in (("concepts", self._vocabulary), ("facts", self._facts), ("photos", self._photos)):
            for (part,) in self._graph.db.execute(f"SELECT DISTINCT id / ? FROM {table} ORDER BY 1", IDS_A_PART):
                yield "".join(describe(part * IDS_A_PART, (part + 1) * IDS_A_PART - 1))

    def _iterations(self) -> Iterator[str]:
        for iteration in self._graph.iterations.all():
            yield _node(
                f"<{self._iris.iteration(iteration.number)}>",
                "a neil:Iteration, prov:Activity",
                f"neil:number {iteration.number}",
                f"neil:photoCount {iteration.photos}",
                f"neil:instanceCount {iteration.instances}",
                f"neil:factCount {iteration.facts}",
                f"neil:rolledBack {iteration.rolled_back}",
                f"neil:seconds {_double(iteration.seconds)}",
                f"prov:endedAtTime {_time(iteration.finished_at)}",
            )

    def _vocabulary(self, first: int, last: int) -> Iterator[str]:
        concepts = [self._concepts[id] for id in range(first, last + 1) if id in self._concepts]
        for concept in concepts:
            yield _node(
                _short(concept),
                f"a {CONCEPT_CLASSES[concept.kind]}, skos:Concept",
                f"skos:prefLabel {Literal(concept.name)}",
                f"rdfs:label {Literal(concept.name)}",
                *(f"skos:altLabel {Literal(synonym)}" for synonym in concept.synonyms),
                f"skos:inScheme <{self._iris.base}>",
                *_provenance(concept.provenance),
            )
        subcategories = self._graph.concepts.subcategories(concept.id for concept in concepts)
        photos = self._graph.photos.by_ids(subcategory.icon_photo_id for subcategory in subcategories)
        for subcategory in subcategories:
            concept, photo = self._concepts[subcategory.concept_id], photos[subcategory.icon_photo_id]
            yield _node(
                f"<{self._iris.subcategory(concept, subcategory.number)}>",
                "a neil:Subcategory",
                f"neil:subcategoryOf {_short(concept)}",
                f"neil:number {subcategory.number}",
                f"neil:instanceCount {subcategory.size}",
                f"neil:iconPhoto <{self._iris.photo(photo)}>",
                subcategory.icon_box and f'neil:iconBox "{subcategory.icon_box}"',
            )

    def _facts(self, first: int, last: int) -> Iterator[str]:
        facts = sorted(self._graph.facts.select(f"id {_IN_PART}", first, last), key=lambda fact: fact.id)
        mined = dict(self._graph.db.execute(f"SELECT id, mined_confidence FROM facts WHERE id {_IN_PART}", first, last))
        evidence = self._graph.facts.evidence(fact.id for fact in facts)
        photos = self._graph.photos.by_ids(e.photo_id for of_fact in evidence.values() for e in of_fact)
        for fact in facts:
            yield from self._fact(fact, mined[fact.id], [(e, photos[e.photo_id]) for e in evidence[fact.id]])

    def _fact(self, fact: Fact, mined_confidence: float, evidence: list[tuple[Evidence, Photo]]) -> Iterator[str]:
        iri = self._iris.fact(fact.subject, fact.relation, fact.object)
        subject, predicate, object = _short(fact.subject), PROPERTIES[fact.relation], _short(fact.object)
        if fact.status is Status.BELIEVED:
            yield _node(subject, f"{predicate} {object}")
            if fact.relation.symmetric:
                yield _node(object, f"{predicate} {subject}")
        yield _node(
            f"<{iri}>",
            f"a {FACT_CLASSES[fact.status]}, rdf:Statement",
            f"rdf:subject {subject}",
            f"rdf:predicate {predicate}",
            f"rdf:object {object}",
            f"rdfs:comment {Literal(fact.sentence)}",
            f"neil:confidence {_double(fact.confidence)}",
            f"neil:minedConfidence {_double(mined_confidence)}" if mined_confidence != fact.confidence else None,
            f"neil:support {fact.support}",
            self._found_by(fact.iteration),
            *_provenance(fact.provenance),
            fact.verdict and f"neil:verdict <{self._iris.verdict(iri)}>",
            fact.geometry and f"neil:geometry <{self._iris.geometry(iri)}>",
            *(f"neil:evidence <{self._iris.evidence(iri, photo)}>" for _, photo in evidence),
        )
        if fact.verdict and fact.verdict_provenance:
            yield self._verdict(iri, fact.verdict, fact.verdict_provenance)
        if fact.geometry:
            yield _node(f"<{self._iris.geometry(iri)}>", "a neil:Geometry", *_geometry(fact.geometry))
        for shown, photo in evidence:
            yield _node(
                f"<{self._iris.evidence(iri, photo)}>",
                "a neil:Evidence",
                f"prov:wasDerivedFrom <{self._iris.photo(photo)}>",
                *self._box_of("subject", photo, shown.subject_box),
                *self._box_of("object", photo, shown.object_box),
                f"neil:score {_double(shown.score)}",
            )

    def _photos(self, first: int, last: int) -> Iterator[str]:
        """Without instances, only the photos that facts and subcategories cite."""
        instances = defaultdict(list)
        if self._with_instances:
            for photo_id, *instance in self._graph.db.execute(
                f"""SELECT photo_id, concept_id, box, score, subcategory, iteration, verdict, verdict_provenance
                    FROM instances WHERE photo_id {_IN_PART} ORDER BY photo_id, concept_id, box""",
                *(first, last),
            ):
                instances[photo_id].append(instance)
        wanted = "true" if self._with_instances else _CITED
        for photo in self._graph.photos.select(f"id {_IN_PART} AND {wanted} ORDER BY id", first, last):
            yield _node(
                f"<{self._iris.photo(photo)}>",
                "a neil:Photo",
                f"neil:fileName {Literal(photo.name)}",
                f'neil:sha256 "{photo.digest}"',
                f"neil:width {photo.width}",
                f"neil:height {photo.height}",
            )
            for instance in instances[photo.id]:
                yield self._instance(photo, *instance)

    def _instance(
        self,
        photo: Photo,
        concept_id: int,
        box: str,
        score: float,
        subcategory: int | None,
        iteration: int | None,
        verdict: str | None,
        verdict_provenance: str,
    ) -> str:
        concept = self._concepts[concept_id]
        iri = self._iris.instance(photo, concept, box)
        rejected = verdict == Verdict.REJECTED
        node = _node(
            f"<{iri}>",
            "a neil:RejectedInstance, oa:Annotation" if rejected else "a neil:Instance, oa:Annotation",
            f"{'neil:isNot' if rejected else 'oa:hasBody'} {_short(concept)}",
            f"oa:hasTarget <{self._iris.region(photo, read_box(box))}>",
            f"neil:photo <{self._iris.photo(photo)}>",
            box and f'neil:box "{box}"',
            f"neil:score {_double(score)}",
            None if subcategory is None else f"neil:subcategory <{self._iris.subcategory(concept, subcategory)}>",
            self._found_by(iteration),
            verdict and f"neil:verdict <{self._iris.verdict(iri)}>",
        )
        return node + self._verdict(iri, Verdict(verdict), read_provenance(verdict_provenance)) if verdict else node

    def _verdict(self, judged: str, verdict: Verdict, provenance: Provenance) -> str:
        iri = self._iris.verdict(judged)
        return _node(f"<{iri}>", "a neil:Verdict", f'neil:outcome "{verdict}"', *_provenance(provenance))

    def _box_of(self, end: str, photo: Photo, box: Box | None) -> Iterator[str]:
        yield f"neil:{end}Region <{self._iris.region(photo, box)}>"
        if box:
            yield f'neil:{end}Box "{box}"'

    def _found_by(self, iteration: int | None) -> str | None:
        return None if iteration is None else f"prov:wasGeneratedBy <{self._iris.iteration(iteration)}>"


def _node(subject: str, *statements: str | None) -> str:
    return f"\n{subject} " + " ;\n  ".join(filter(None, statements)) + " .\n"


def _short(concept: Concept) -> str:
    return f"{concept.kind}:{concept.slug}"


def _double(value: float) -> str:
    return f'"{value!r}"^^xsd:double'


def _time(text: str) -> str:
    return f'"{text}"^^xsd:dateTime'


def _provenance(provenance: Provenance) -> Iterator[str]:
    yield f'neil:source "{provenance.source}"'
    if provenance.detail:
        yield f"neil:sourceDetail {Literal(provenance.detail)}"
    yield f"prov:generatedAtTime {_time(provenance.at)}"


def _geometry(geometry: Geometry) -> Iterator[str]:
    for feature, mean, deviation in zip(Geometry.FEATURES, geometry.mean, geometry.deviation, strict=True):
        yield f"neil:{feature}Mean {_double(mean)}"
        yield f"neil:{feature}Deviation {_double(deviation)}"
