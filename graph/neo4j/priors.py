"""Writes imaginary priors, each as a node beside its concept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from neil.graph.neo4j.keys import keys_of
from neil.graph.neo4j.nodes import remove_nodes
from neil.graph.store.graph import Graph
from neil.graph.store.tables.imaginary_priors import ImaginaryPriors

if TYPE_CHECKING:
    from neo4j import Session

_WRITE_PRIORS = """
UNWIND $priors AS row
MATCH (concept:Concept {neil_id: row.concept})
MERGE (prior:Prior {neil_id: row.properties.neil_id})
SET prior += row.properties
MERGE (prior)-[:PRIOR_OF {neil_id: row.properties.neil_id}]->(concept)
"""


def push_priors(graph: Graph, session: Session) -> None:
    """A base has few, so all are written each time."""
    keys, iris = keys_of(graph), graph.iris
    concepts = {concept.id: concept for concept in graph.concepts.all()}
    rows, wanted = [], set()
    for prior in ImaginaryPriors(graph.db).of_concepts(concepts):
        concept, origin = concepts[prior.concept_id], prior.origin
        key = keys.prior(concept, origin)
        properties = {
            "neil_id": key,
            "base": graph.id,
            "iri": iris.prior(concept, origin),
            "source": prior.provenance.source.value,
            "space": prior.space,
            "version": prior.version,
            "angle": prior.angle,
            "study": origin.study,
            "observer": origin.observer.value,
            "label": origin.observer.label,
            "model": origin.model,
            "cohort": origin.cohort,
            "participants": origin.participants,
            "trials": origin.trials,
            "yes": origin.yes,
            "no": origin.no,
            "made_at": origin.made_at,
        }
        rows.append({"concept": keys.concept(concept), "properties": properties})
        wanted.add(key)
    if rows:
        session.run(_WRITE_PRIORS, priors=rows).consume()
    remove_nodes(graph, session, "Prior", keep=wanted)
