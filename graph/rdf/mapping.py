"""The one mapping from the base to RDF. Dumps and the SPARQL store are both made from it.

It writes Turtle text, which is several times as fast as making an object for each term. Only names and
details come from users, and Oxigraph quotes those. Every node has an IRI, so two dumps compare as sets.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from pyoxigraph import Literal

from neil.graph import Graph
from neil.graph.rdf import turtle
from neil.graph.rdf.completeness import describe_completeness
from neil.graph.rdf.credits import describe_credit
from neil.graph.rdf.priors import describe_priors
from neil.graph.store.columns import IN_IDS, id_list, read_provenance
from neil.graph.store.tables.credits import Credits
from neil.ontology import Fact, Geometry, Photo, Provenance, Status, Verdict
from neil.ontology.iris import CONCEPT_CLASSES, FACT_CLASSES, PROPERTIES

IDS_A_PART = 128

_IN_PART = "BETWEEN ? AND ?"
_NOT_REJECTED, _REJECTED = ("neil:Instance", "oa:hasBody"), ("neil:RejectedInstance", "neil:isNot")

Photos = dict[int, tuple[Photo, str]]
"""Each photo and its IRI, by id."""


class Mapping:
    """Use it inside one `graph.db.snapshot()`."""

    def __init__(self, graph: Graph, *, instances: bool = True) -> None:
        self._graph = graph
        self._with_instances = instances
        self._iris = graph.iris
        self._concepts = {concept.id: concept for concept in graph.concepts.all()}
        self._names = {id: f"{concept.kind}:{concept.slug}" for id, concept in self._concepts.items()}
        self.prefixes = self._iris.prefixes
        self.header = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in self.prefixes.items())

    def parts(self) -> Iterator[str]:
        """The graph in small pieces, each to be read after `header`.

        No triple is in two parts, and an edit changes only the parts that hold what was edited.
        """
        yield turtle.node(f"<{self._iris.base}>", "a neil:KnowledgeBase, skos:ConceptScheme")
        yield "".join(self._iterations())
        yield "".join(describe_priors(self._graph, self._concepts))
        for table, describe in (("concepts", self._vocabulary), ("facts", self._facts), ("photos", self._photos)):
            for (part,) in self._graph.db.execute(f"SELECT DISTINCT id / ? FROM {table} ORDER BY 1", IDS_A_PART):
                yield "".join(describe(part * IDS_A_PART, (part + 1) * IDS_A_PART - 1))

    def _iterations(self) -> Iterator[str]:
        for iteration in self._graph.iterations.all():
            yield turtle.node(
                f"<{self._iris.iteration(iteration.number)}>",
                "a neil:Iteration, prov:Activity",
                f"neil:number {iteration.number}",
                f"neil:photoCount {iteration.photos}",
                f"neil:instanceCount {iteration.instances}",
                f"neil:factCount {iteration.facts}",
                f"neil:rolledBack {iteration.rolled_back}",
                f"neil:seconds {turtle.double(iteration.seconds)}",
                f"prov:endedAtTime {turtle.time(iteration.finished_at)}",
            )

    def _vocabulary(self, first: int, last: int) -> Iterator[str]:
        concepts = [self._concepts[id] for id in range(first, last + 1) if id in self._concepts]
        for concept in concepts:
            yield turtle.node(
                self._names[concept.id],
                f"a {CONCEPT_CLASSES[concept.kind]}, skos:Concept",
                f"skos:prefLabel {Literal(concept.name)}",
                f"rdfs:label {Literal(concept.name)}",
                *(f"skos:altLabel {Literal(synonym)}" for synonym in concept.synonyms),
                f"skos:inScheme <{self._iris.base}>",
                *turtle.provenance(concept.provenance),
            )
        subcategories = self._graph.concepts.subcategories(concept.id for concept in concepts)
        photos = self._graph.photos.by_ids(subcategory.icon_photo_id for subcategory in subcategories)
        for subcategory in subcategories:
            concept, photo = self._concepts[subcategory.concept_id], photos[subcategory.icon_photo_id]
            yield turtle.node(
                f"<{self._iris.subcategory(concept, subcategory.number)}>",
                "a neil:Subcategory",
                f"neil:subcategoryOf {self._names[concept.id]}",
                f"neil:number {subcategory.number}",
                f"neil:instanceCount {subcategory.size}",
                f"neil:iconPhoto <{self._iris.photo(photo)}>",
                subcategory.icon_box and f'neil:iconBox "{subcategory.icon_box}"',
            )

    def _facts(self, first: int, last: int) -> Iterator[str]:
        facts = sorted(self._graph.facts.select(f"id {_IN_PART}", first, last), key=lambda fact: fact.id)
        mined = dict(self._graph.db.execute(f"SELECT id, mined_confidence FROM facts WHERE id {_IN_PART}", first, last))
        for fact in facts:
            iri = self._iris.fact(fact.subject, fact.relation, fact.object)
            evidence = dict(self._evidence(fact, iri))
            yield from self._fact(fact, iri, mined[fact.id], evidence)
            yield from evidence.values()

    def _fact(self, fact: Fact, iri: str, mined_confidence: float, evidence_iris: Iterable[str]) -> Iterator[str]:
        subject, predicate, object = (
            self._names[fact.subject.id],
            PROPERTIES[fact.relation],
            self._names[fact.object.id],
        )
        if fact.status is Status.BELIEVED:
            yield turtle.node(subject, f"{predicate} {object}")
            if fact.relation.symmetric:
                yield turtle.node(object, f"{predicate} {subject}")
        yield turtle.node(
            f"<{iri}>",
            f"a {FACT_CLASSES[fact.status]}, rdf:Statement",
            f"rdf:subject {subject}",
            f"rdf:predicate {predicate}",
            f"rdf:object {object}",
            f"rdfs:comment {Literal(fact.sentence)}",
            f"neil:confidence {turtle.double(fact.confidence)}",
            f"neil:minedConfidence {turtle.double(mined_confidence)}" if mined_confidence != fact.confidence else None,
            f"neil:support {fact.support}",
            self._found_by(fact.iteration),
            *turtle.provenance(fact.provenance),
            fact.verdict and f"neil:verdict <{self._iris.verdict(iri)}>",
            f"neil:geometry <{self._iris.geometry(iri)}>" if fact.geometry else None,
            *(f"neil:evidence <{evidence}>" for evidence in evidence_iris),
        )
        if fact.verdict and fact.verdict_provenance:
            yield self._verdict(iri, fact.verdict, fact.verdict_provenance)
        if fact.geometry:
            yield turtle.node(f"<{self._iris.geometry(iri)}>", "a neil:Geometry", *_geometry(fact.geometry))

    def _evidence(self, fact: Fact, fact_iri: str) -> Iterator[tuple[str, str]]:
        """The IRI and the text of each piece."""
        photos = self._select_photos("id IN (SELECT photo_id FROM evidence WHERE fact_id = ?)", fact.id)
        for photo_id, subject_box, object_box, score in self._graph.db.execute(
            "SELECT photo_id, subject_box, object_box, score FROM evidence WHERE fact_id = ? ORDER BY photo_id", fact.id
        ):
            photo, photo_iri = photos[photo_id]
            iri = self._iris.evidence(fact_iri, photo)
            text = turtle.node(
                f"<{iri}>",
                "a neil:Evidence",
                f"prov:wasDerivedFrom <{photo_iri}>",
                f"neil:subjectRegion <{self._iris.region(photo_iri, subject_box)}>",
                subject_box and f'neil:subjectBox "{subject_box}"',
                f"neil:objectRegion <{self._iris.region(photo_iri, object_box)}>",
                object_box and f'neil:objectBox "{object_box}"',
                f"neil:score {turtle.double(score)}",
            )
            yield iri, text

    def _photos(self, first: int, last: int) -> Iterator[str]:
        """Without instances, only the photos that facts and subcategories cite."""
        ids = (id for id in range(first, last + 1) if self._with_instances or id in self._cited)
        photos = self._select_photos(f"id {IN_IDS}", id_list(ids))
        for photo, iri in photos.values():
            yield (
                f"\n<{iri}> a neil:Photo ;\n"
                f"  neil:fileName {Literal(photo.name)} ;\n"
                f'  neil:sha256 "{photo.digest}" ;\n'
                f"  neil:width {photo.width} ;\n"
                f"  neil:height {photo.height} .\n"
            )
        for id, credit in Credits(self._graph.db).by_photos(photos).items():
            yield describe_credit(photos[id][1], credit)
        if self._with_instances:
            yield from self._instances(photos, first, last)
            yield from describe_completeness(self._graph, {id: iri for id, (_, iri) in photos.items()}, self._names)

    @cached_property
    def _cited(self) -> set[int]:
        cited = "SELECT photo_id FROM evidence UNION SELECT icon_photo_id FROM subcategories"
        return {id for (id,) in self._graph.db.execute(cited)}

    def _instances(self, photos: Photos, first: int, last: int) -> Iterator[str]:
        """Most triples come from this loop, so it reads columns and makes no objects."""
        iris, found_by = self._iris, cache(self._found_by)
        for photo_id, concept_id, box, score, subcategory, iteration, verdict, provenance in self._graph.db.execute(
            f"""SELECT photo_id, concept_id, box, score, subcategory, iteration, verdict, verdict_provenance
                FROM instances WHERE photo_id {_IN_PART} ORDER BY photo_id, concept_id, box""",
            *(first, last),
        ):
            (photo, photo_iri), concept = photos[photo_id], self._concepts[concept_id]
            iri = iris.instance(photo, concept, box)
            class_name, body = _REJECTED if verdict == "rejected" else _NOT_REJECTED
            text = (
                f"\n<{iri}> a {class_name}, oa:Annotation ;\n"
                f"  {body} {self._names[concept_id]} ;\n"
                f"  oa:hasTarget <{iris.region(photo_iri, box)}> ;\n"
                f"  neil:photo <{photo_iri}> ;\n"
                f"  neil:score {turtle.double(score)}"
            )
            if box:
                text += f' ;\n  neil:box "{box}"'
            if subcategory is not None:
                text += f" ;\n  neil:subcategory <{iris.subcategory(concept, subcategory)}>"
            if iteration is not None:
                text += f" ;\n  {found_by(iteration)}"
            if verdict:
                yield f"{text} ;\n  neil:verdict <{iris.verdict(iri)}> .\n"
                yield self._verdict(iri, Verdict(verdict), read_provenance(provenance))
            else:
                yield f"{text} .\n"

    def _select_photos(self, where: str, *parameters: object) -> Photos:
        """Paths are not even read."""
        rows = self._graph.db.execute(
            f"SELECT id, digest, width, height, name FROM photos WHERE {where} ORDER BY id", *parameters
        )
        photos = (Photo(id, digest, width, height, name, None) for id, digest, width, height, name in rows)
        return {photo.id: (photo, self._iris.photo(photo)) for photo in photos}

    def _verdict(self, judged: str, verdict: Verdict, provenance: Provenance) -> str:
        iri = self._iris.verdict(judged)
        return turtle.node(f"<{iri}>", "a neil:Verdict", f'neil:outcome "{verdict}"', *turtle.provenance(provenance))

    def _found_by(self, iteration: int | None) -> str | None:
        return None if iteration is None else f"prov:wasGeneratedBy <{self._iris.iteration(iteration)}>"


def _geometry(geometry: Geometry) -> Iterator[str]:
    for feature, mean, deviation in zip(Geometry.FEATURES, geometry.mean, geometry.deviation, strict=True):
        yield f"neil:{feature}Mean {turtle.double(mean)}"
        yield f"neil:{feature}Deviation {turtle.double(deviation)}"
