"""Concepts and believed facts as GraphML."""

from pathlib import Path

import networkx

from neil.graph.files import replacing
from neil.graph.store.graph import Graph
from neil.ontology import Concept


def write_graphml(graph: Graph, path: Path) -> None:
    iris = graph.iris
    network: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for concept in graph.concepts.all():
        network.add_node(
            _node_id(concept),
            label=concept.name,  # which is what graph viewers draw
            name=concept.name,
            kind=concept.kind.value,
            iri=iris.concept(concept),
        )
    for fact in graph.facts.all():
        network.add_edge(
            _node_id(fact.subject),
            _node_id(fact.object),
            key=f"fact.{fact.id}",
            relation=fact.relation.value,
            confidence=float(fact.confidence),
            support=fact.support,
            iri=iris.fact(fact.subject, fact.relation, fact.object),
        )
    with replacing(path) as temporary:
        networkx.write_graphml(network, temporary, named_key_ids=True)


def _node_id(concept: Concept) -> str:
    return f"{concept.kind}.{concept.slug}"
