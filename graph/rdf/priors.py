"""Writes and reads imaginary priors as RDF. Each is a PROV entity that its study generated."""

import base64
import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from uuid import UUID

from pyoxigraph import Literal

from neil.graph import Graph
from neil.graph.rdf import turtle
from neil.graph.rdf.nodes import Node, display
from neil.graph.store.tables.imaginary_priors import ImaginaryPriors
from neil.ontology import Concept, InvalidInputError, Kind
from neil.ontology.concepts import tidy_name
from neil.ontology.studies import Imagined, Observer, Origin

log = logging.getLogger("neil")


def describe_priors(graph: Graph, concepts: Mapping[int, Concept]) -> Iterator[str]:
    iris, studies = graph.iris, {}
    for prior in ImaginaryPriors(graph.db).of_concepts(concepts):
        concept, origin = concepts[prior.concept_id], prior.origin
        iri = iris.prior(concept, origin)
        studies[origin.study_key] = origin.study
        yield turtle.node(
            f"<{iri}>",
            "a neil:ImaginaryPrior, prov:Entity",
            f"neil:priorOf <{iris.concept(concept)}>",
            f"prov:wasGeneratedBy <{iris.study(origin.study_key)}>",
            f"prov:wasAttributedTo <{iris.observer(iri)}>",
            f"neil:featureSpace {Literal(prior.space)}",
            f"neil:inverterVersion {Literal(prior.version)}",
            f'neil:observer "{origin.observer}"',
            origin.model and f"neil:model {Literal(origin.model)}",
            origin.cohort and f"neil:cohort {Literal(origin.cohort)}",
            f"neil:participantCount {origin.participants}",
            f"neil:trialCount {origin.trials}",
            f"neil:yesCount {origin.yes}",
            f"neil:noCount {origin.no}",
            f"neil:maxAngle {turtle.double(prior.angle)}",
            *turtle.provenance(prior.provenance),
            f'neil:vector "{base64.b64encode(prior.vector).decode()}"^^xsd:base64Binary',
        )
        agent = "prov:SoftwareAgent" if origin.observer is Observer.MODEL else "prov:Agent"
        yield turtle.node(f"<{iris.observer(iri)}>", f"a {agent}", f'rdfs:comment "{origin.observer.label}"')
    for key, name in studies.items():
        yield turtle.node(
            f"<{iris.study(key)}>", "a neil:Study, prov:Activity", f"rdfs:label {Literal(name)}", f'neil:key "{key}"'
        )


def add_priors(graph: Graph, nodes: Sequence[Node], concepts: Mapping[str, Concept]) -> int:
    """How many were new. One that this base cannot use is left out with a warning, so that the facts still come in."""
    priors = ImaginaryPriors(graph.db)
    before = len(priors.all())
    studies = {node.id: node for node in nodes if node.is_a("neil:Study")}
    objects = {id: concept for id, concept in concepts.items() if concept.kind is Kind.OBJECT}
    for node in nodes:
        if node.is_a("neil:ImaginaryPrior"):
            concept = node.link("neil:priorOf", objects, "an object")
            try:
                priors.ingest(concept.id, _prior(node, node.link("prov:wasGeneratedBy", studies, "a study")))
            except InvalidInputError as error:
                log.warning("The prior %s was refused. %s", display(node.id), error)
    return len(priors.all()) - before


def _prior(node: Node, study: Node) -> Imagined:
    def optional_name(predicate: str) -> str | None:
        return tidy_name(node.one(predicate)) if node.all(predicate) else None

    origin = Origin(
        study=tidy_name(study.one("rdfs:label")),
        study_key=str(study.read("neil:key", "a UUID", UUID)),
        observer=node.choice("neil:observer", Observer),
        model=optional_name("neil:model"),
        cohort=optional_name("neil:cohort"),
        participants=node.count("neil:participantCount", least=1),
        yes=node.count("neil:yesCount", least=1),
        no=node.count("neil:noCount", least=1),
        made_at=node.time("prov:generatedAtTime"),
    )
    return Imagined(
        space=tidy_name(node.one("neil:featureSpace")),
        version=tidy_name(node.one("neil:inverterVersion")),
        vector=node.read("neil:vector", "Base64", partial(base64.b64decode, validate=True)),
        angle=node.number("neil:maxAngle"),
        origin=origin,
    )
