"""Checks the concepts and facts of a file against the SHACL shapes."""

import logging
from collections.abc import Iterable, Mapping
from importlib.resources import files

import pyshacl
import rdflib
from rdflib import RDF, SH, BNode, Literal, URIRef
from rdflib.term import Node as RdfTerm

from neil.graph.rdf.nodes import FaultError, Node, Value, display
from neil.ontology import Concept
from neil.ontology.iris import CONCEPT_CLASSES, VOCABULARIES, shorten

_LINKS_TO_BULK = ("neil:evidence", "neil:verdict")

# rdflib logs a traceback for a literal that its datatype cannot read. The shapes report it better.
logging.getLogger("rdflib.term").addHandler(logging.NullHandler())


def check_shapes(nodes: Iterable[Node], known: Mapping[str, Concept]) -> None:
    """Refuse the first node that breaks a shape. `known` has the base's concepts, which need no declaration."""
    by_term: dict[RdfTerm, Node] = {_resource(node.id): node for node in nodes}
    data = rdflib.Graph()
    for prefix, namespace in VOCABULARIES.items():
        data.bind(prefix, namespace)
    for subject, node in by_term.items():
        for predicate, values in node.properties.items():
            if predicate not in _LINKS_TO_BULK:
                data += ((subject, _resource(predicate), _term(value)) for value in values)
    for iri in {str(term) for term in data.all_nodes()} & known.keys():
        data.add((URIRef(iri), RDF.type, _resource(CONCEPT_CLASSES[known[iri].kind])))
        data.add((URIRef(iri), rdflib.RDFS.label, Literal(known[iri].name)))

    shapes = rdflib.Graph().parse(data=files("neil.ontology").joinpath("shapes.ttl").read_bytes(), format="turtle")
    conforms, report, _ = pyshacl.validate(data, shacl_graph=shapes, abort_on_first=True)
    if not conforms:
        faults = (_fault(report, result, shapes, by_term) for result in report.objects(None, SH.result))
        raise min(faults, key=lambda fault: fault.position)


def _fault(report: rdflib.Graph, result: RdfTerm, shapes: rdflib.Graph, nodes: Mapping[RdfTerm, Node]) -> FaultError:
    focus, path, value, source, message = (
        report.value(result, field)
        for field in (SH.focusNode, SH.resultPath, SH.value, SH.sourceShape, SH.resultMessage)
    )
    assert focus is not None
    node = nodes[focus]
    shape = str(next(shapes.subjects(SH.property, source), source)).replace("urn:neil:shapes#", "shape:")
    predicates = [shorten(str(path))] if isinstance(path, URIRef) else node.properties
    for predicate in predicates:
        for candidate in node.all(predicate):
            if value != focus and _term(candidate) == value:
                shown = repr(candidate.text[:80]) if candidate.datatype else display(candidate.text)
                text = f"{display(node.id)} {predicate} {shown} breaks {shape}. {message}"
                return FaultError(candidate.position, text)
    where = f" at {shorten(str(path))}" if isinstance(path, URIRef) else ""
    return node.fault(f"breaks {shape}{where}. {message}")


def _term(value: Value) -> RdfTerm:
    if value.datatype is None:
        return _resource(value.text)
    if value.language or value.datatype == "xsd:string":
        return Literal(value.text, lang=value.language)
    return Literal(value.text, datatype=_resource(value.datatype))


def _resource(id: str) -> URIRef | BNode:
    prefix, _, name = id.partition(":")
    if prefix == "_":
        return BNode(name)
    return URIRef(VOCABULARIES[prefix] + name if prefix in VOCABULARIES else id)
