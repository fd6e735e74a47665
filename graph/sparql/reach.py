"""Tells whether a query could match an instance, or a photo that nothing cites.

One that cannot has the same answer on the dump without instances, which is a small part of a large base. The test
is conservative: whatever it does not understand is assumed to match an instance.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from rdflib import RDF, BNode, URIRef, Variable
from rdflib.paths import AlternativePath, InvPath, MulPath, SequencePath
from rdflib.plugins.sparql import algebra, parser
from rdflib.plugins.sparql.parserutils import CompValue

from neil.ontology import Kind
from neil.ontology.iris import CONCEPT_CLASSES, FACT_CLASSES, PROPERTIES, shorten

# No instance, verdict on one, or photo has these properties or classes.
FACT_PROPERTIES = {
    *PROPERTIES.values(),
    *("rdfs:label", "rdfs:comment", "skos:prefLabel", "skos:altLabel", "skos:inScheme"),
    *("rdf:subject", "rdf:predicate", "rdf:object", "neil:confidence", "neil:support", "neil:geometry"),
    *("neil:evidence", "neil:subcategoryOf", "neil:number"),
}
FACT_TYPES = {
    *CONCEPT_CLASSES.values(),
    *FACT_CLASSES.values(),
    *("skos:Concept", "rdf:Statement", "neil:Evidence", "neil:Subcategory", "neil:Iteration"),
}

Pattern = tuple[Any, Any, Any]


def may_match_instances(query: str, base_iri: str, prefixes: dict[str, str]) -> bool:
    if "\\" in query:  # rdflib and Oxigraph read escapes differently
        return True
    try:
        declarations, tree = parser.parseQuery(query)
        prologue = algebra.translatePrologue(declarations, base_iri, prefixes)
        tree = algebra.traverse(tree, visitPost=partial(algebra.translatePName, prologue=prologue))
        tree = algebra.traverse(tree, visitPost=algebra.translatePath)
        blocks = [algebra.triples(block.triples) for block in _blocks(tree)]
    except Exception:  # rdflib raises this very class. Oxigraph will say what is wrong, if anything is.
        return True
    concept = re.compile("(" + "|".join(re.escape(prefixes[kind]) for kind in Kind) + r")[\w%-]+")
    if tree.name == "DescribeQuery" and not (tree.var and all(_is_iri(term, concept) for term in tree.var)):
        return True
    return not all(_stays_among_facts(block, concept) for block in blocks)


def _blocks(tree: Any) -> Iterator[CompValue]:
    """Every run of triple patterns, at any depth."""
    if isinstance(tree, CompValue):
        if tree.name == "TriplesBlock":
            yield tree
        tree = list(tree.values())
    if isinstance(tree, Iterable) and not isinstance(tree, str):
        for branch in tree:
            yield from _blocks(branch)


def _stays_among_facts(block: list[Pattern], concept: re.Pattern[str]) -> bool:
    """The small dump has every triple about its nodes, so a pattern is safe if a safe one binds its subject."""
    waiting = [step for pattern in block for step in _steps(*pattern)]
    safe = {end for subject, _, object in waiting for end in (subject, object) if _is_iri(end, concept)}
    while passed := [pattern for pattern in waiting if _is_safe(pattern, safe)]:
        safe.update(end for pattern in passed for end in pattern[::2] if isinstance(end, Variable | BNode))
        waiting = [pattern for pattern in waiting if not any(pattern is done for done in passed)]
    return not waiting


def _steps(subject: Any, path: Any, object: Any) -> Iterator[Pattern]:
    if isinstance(path, InvPath):
        yield from _steps(object, path.arg, subject)
    elif isinstance(path, SequencePath):
        nodes = [subject, *(BNode() for _ in path.args[1:]), object]
        for start, step, end in zip(nodes, path.args, nodes[1:], strict=False):
            yield from _steps(start, step, end)
    else:
        yield subject, path, object


def _is_safe(pattern: Pattern, safe: set[Any]) -> bool:
    subject, predicate, object = pattern
    if isinstance(predicate, URIRef | Variable):
        of_fact_type = predicate == RDF.type and _is_among(object, FACT_TYPES)
        return subject in safe or of_fact_type or _is_among(predicate, FACT_PROPERTIES)
    # A path of no steps joins every node to itself, instances too.
    at_least_a_step = isinstance(predicate, MulPath) and not predicate.zero and isinstance(predicate.path, URIRef)
    return _follows_facts(predicate) and (at_least_a_step or subject in safe or object in safe)


def _follows_facts(path: Any) -> bool:
    if isinstance(path, AlternativePath | SequencePath):
        return all(map(_follows_facts, path.args))
    if isinstance(path, InvPath | MulPath):
        return _follows_facts(path.arg if isinstance(path, InvPath) else path.path)
    return _is_among(path, FACT_PROPERTIES)


def _is_among(term: Any, names: set[str]) -> bool:
    return isinstance(term, URIRef) and (name := shorten(str(term))) != str(term) and name in names


def _is_iri(term: Any, form: re.Pattern[str]) -> bool:
    return isinstance(term, URIRef) and form.fullmatch(term) is not None
