"""The graph's facts, in the form in which scoring uses them."""

from collections.abc import Iterable
from typing import NamedTuple

from neil.graph import Graph
from neil.ontology import Fact, Finding, Geometry, Relation, Verdict


class Constraint(NamedTuple):
    subject_id: int
    relation: Relation
    object_id: int
    confidence: float
    geometry: Geometry | None
    confirmed: bool


def read_constraints(graph: Graph) -> list[Constraint]:
    return [_of_fact(fact) for fact in graph.facts.all()]


def updated_constraints(graph: Graph, findings: Iterable[Finding]) -> list[Constraint]:
    """What the graph will believe once these findings are stored."""
    found = {
        (f.subject_id, f.relation, f.object_id): Constraint(
            f.subject_id, f.relation, f.object_id, f.confidence, f.geometry, confirmed=False
        )
        for f in findings
    }
    for fact in graph.facts.judged():
        key = fact.subject.id, fact.relation, fact.object.id
        mined = found.pop(key, None)
        if fact.verdict is Verdict.CONFIRMED:
            found[key] = _of_fact(fact)._replace(geometry=mined.geometry if mined else fact.geometry)
    return list(found.values())


def _of_fact(fact: Fact) -> Constraint:
    confirmed = fact.verdict is Verdict.CONFIRMED
    return Constraint(fact.subject.id, fact.relation, fact.object.id, fact.confidence, fact.geometry, confirmed)
