"""NELL's categories as hints at what a concept is a kind of."""

from collections.abc import Sequence

from neil.graph import Graph
from neil.graph.reasoning import Reasoning
from neil.graph.store.tables.candidates import Candidates
from neil.ontology import Concept, Kind, Relation, Status
from neil.ontology.candidates import Hint
from neil.seeds.nell.categories import VISIBLE


def hints_of(graph: Graph, concepts: Sequence[Concept]) -> list[Hint]:
    """One for each object and broader word, except those that a person has vetoed as facts."""
    objects = {concept.id: concept for concept in concepts if concept.kind is Kind.OBJECT}
    reasoning, hints = Reasoning(graph), dict[tuple[int, str], Hint]()
    for id, belief in Candidates(graph.db).beliefs(objects):
        category = VISIBLE.get(belief.category or "")
        if category is None or category.broader is None:
            continue
        unconfirmed = True
        for broader in graph.concepts.named(category.broader, Kind.OBJECT):
            fact = graph.facts.between(id, Relation.KIND_OF, broader.id)
            if broader.id == id or (fact and fact.status is Status.VETOED):
                break
            unconfirmed &= not reasoning.statements(
                Relation.KIND_OF, subject=objects[id], object=broader, inferred=True
            )
        else:
            hints.setdefault((id, category.broader), Hint(objects[id], category.broader, belief, unconfirmed))
    return list(hints.values())
