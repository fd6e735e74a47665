"""Facts as relationships between concepts: reading them, and making them match the base."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from neil.graph.neo4j.keys import keys_of
from neil.graph.store.graph import Graph
from neil.ontology import Concept, Fact, Relation

if TYPE_CHECKING:
    from neo4j import Transaction

Properties = dict[str, Any]

_TYPES = "|".join(relation.name for relation in Relation)

# Setting a property locks the relationship. If its verdict changed after it was read, it waits for the next pull.
_UNCHANGED_EDGES = """
UNWIND $edges AS row
MATCH (:Concept {neil_id: row.subject})-[fact]->(:Concept {neil_id: row.object}) WHERE elementId(fact) = row.id
SET fact.neil_lock = true
REMOVE fact.neil_lock
WITH fact, row WHERE coalesce(fact.verdict, '') = coalesce(row.verdict, '')
"""


@dataclass(frozen=True, slots=True)
class Edge:
    """A relationship of a fact's type between two of the base's concepts, whoever made it."""

    id: str
    subject: Concept
    relation: Relation
    object: Concept
    key: str
    """The `neil_id` of the fact that it states."""
    properties: Properties

    @property
    def synced(self) -> bool:
        """NEIL wrote it, or has adopted it."""
        return self.properties.get("neil_id") == self.key

    @property
    def edited(self) -> bool:
        return not self.synced or self.properties.get("verdict") != self.properties.get("neil_verdict")


def read_edges(graph: Graph, transaction: Transaction) -> list[Edge]:
    keys = keys_of(graph)
    concepts = {keys.concept(concept): concept for concept in graph.concepts.all()}
    edges = []
    for id, subject_key, type, object_key, properties in transaction.run(
        f"""MATCH (subject:Concept)-[fact:{_TYPES}]->(object:Concept)
            WHERE subject.neil_id STARTS WITH $prefix AND object.neil_id STARTS WITH $prefix
            RETURN elementId(fact), subject.neil_id, type(fact), object.neil_id, properties(fact)""",
        prefix=keys.base,
    ):
        if subject_key in concepts and object_key in concepts:
            ends = concepts[subject_key], Relation[type], concepts[object_key]
            edges.append(Edge(id, *ends, keys.fact(*ends), properties))
    return edges


def push_facts(graph: Graph, transaction: Transaction, edges: Iterable[Edge]) -> int:
    """Leave one of these edges, or a new one, for each believed fact. Returns how many were written or removed."""
    facts = graph.facts.all()
    wanted = _properties(graph, facts)
    kept: dict[str, Edge] = {}
    unwanted = []
    for edge in sorted(edges, key=lambda edge: not edge.synced):
        if edge.key not in wanted or kept.setdefault(edge.key, edge) is not edge:
            unwanted.append(edge)
    for duplicate in unwanted:  # made with CREATE beside the fact's own edge, which inherits its properties
        if duplicate.key in wanted:
            wanted[duplicate.key] = duplicate.properties | wanted[duplicate.key]
    outdated = [
        edge for key, edge in kept.items() if any(edge.properties.get(name) != v for name, v in wanted[key].items())
    ]
    keys = keys_of(graph)
    missing = [fact for fact in facts if keys.fact(fact.subject, fact.relation, fact.object) not in kept]

    _change(graph, transaction, "DELETE fact", unwanted, {})
    _change(graph, transaction, "SET fact += row.properties", outdated, wanted)
    _create(graph, transaction, missing, wanted)
    return len(unwanted) + len(outdated) + len(missing)


def _properties(graph: Graph, facts: Collection[Fact]) -> dict[str, Properties]:
    """By `neil_id`. None removes a property."""
    keys, iris = keys_of(graph), graph.iris
    evidence = graph.facts.evidence(fact.id for fact in facts)
    photos = graph.photos.by_ids({item.photo_id for items in evidence.values() for item in items})
    properties: dict[str, Properties] = {}
    for fact in facts:
        key = keys.fact(fact.subject, fact.relation, fact.object)
        verdict, judge = fact.verdict and fact.verdict.value, fact.verdict_provenance
        properties[key] = {
            "neil_id": key,
            "iri": iris.fact(fact.subject, fact.relation, fact.object),
            "confidence": fact.confidence,
            "support": fact.support,
            "iteration": fact.iteration,
            "evidence": [keys.photo(photos[item.photo_id]) for item in evidence[fact.id]],
            "source": fact.provenance.source.value,
            "verdict": verdict,
            "neil_verdict": verdict,  # an edit shows as a difference between these two
            "verdict_source": judge and judge.source.value,
            "verdict_by": judge and judge.detail,
            "verdict_at": judge and judge.at,
            "by": None,  # otherwise the next edit would be attributed to this one's author
        }
    return properties


def _change(
    graph: Graph, transaction: Transaction, clause: str, edges: Collection[Edge], properties: dict[str, Properties]
) -> None:
    keys = keys_of(graph)
    rows = [
        {
            "id": edge.id,
            "subject": keys.concept(edge.subject),
            "object": keys.concept(edge.object),
            "verdict": edge.properties.get("verdict"),
            "properties": properties.get(edge.key),
        }
        for edge in edges
    ]
    if rows:
        transaction.run(_UNCHANGED_EDGES + clause, edges=rows).consume()


def _create(graph: Graph, transaction: Transaction, facts: Collection[Fact], properties: dict[str, Properties]) -> None:
    keys = keys_of(graph)
    for relation in {fact.relation for fact in facts}:
        rows = [
            [keys.concept(f.subject), keys.concept(f.object), properties[keys.fact(f.subject, relation, f.object)]]
            for f in facts
            if f.relation is relation
        ]
        transaction.run(
            f"""UNWIND $facts AS row
                MATCH (subject:Concept {{neil_id: row[0]}}), (object:Concept {{neil_id: row[1]}})
                CREATE (subject)-[fact:{relation.name}]->(object) SET fact = row[2]""",
            facts=rows,
        ).consume()
