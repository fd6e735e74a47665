"""The record of facts: retraction, history, verdicts and an acyclic kind-of."""

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.ontology import Finding, InvalidInputError, Relation, Status, Term


def test_verdicts_outlast_what_the_learner_finds(kb):
    vetoed = kb.judge_fact("car", "found_in", "street", "rejected")
    confirmed = kb.judge_fact("wheel", "part_of", "car", "confirmed")
    kb.graph.facts.replace_findings([Finding(vetoed.subject.id, Relation.FOUND_IN, vetoed.object.id, 0.99, 50)], 1)
    assert [(fact.id, fact.confidence) for fact in kb.facts()] == [(confirmed.id, 1)]
    assert kb.judge_fact("car", "found_in", "street", None).status is Status.BELIEVED
    assert kb.judge_fact("wheel", "part_of", "car", None).status is Status.RETRACTED


def test_a_retracted_fact_can_return_with_its_history(kb):
    fact = kb.facts()[0]
    kb.graph.facts.replace_findings([], 1)
    kb.graph.facts.replace_findings([Finding(fact.subject.id, fact.relation, fact.object.id, 0.7, 6)], 2)
    history = [(event.event, event.iteration) for event in kb.graph.facts.history([fact.id])[fact.id]]
    assert history == [("found", 0), ("retracted", 1), ("found", 2)] and kb.facts()[0].iteration == 0


def test_a_relation_joins_only_its_own_kinds(kb):
    with pytest.raises(InvalidInputError, match="joins object to scene"):
        kb.judge_fact(kb.graph.concepts.find("car"), "found_in", kb.graph.concepts.find("red"), "confirmed")


edges = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)).filter(lambda edge: edge[0] != edge[1]), unique=True)


@given(mined=edges, asserted=edges)
def test_kind_of_stays_acyclic(tmp_path_factory, mined, asserted):
    kb = KnowledgeBase(tmp_path_factory.mktemp("kb"))
    concepts = kb.add_concepts(map(Term, "abcde"))
    kb.graph.facts.replace_findings(
        [Finding(concepts[a].id, Relation.KIND_OF, concepts[b].id, 0.5, 5) for a, b in mined], 1
    )
    for a, b in asserted:
        try:
            assert kb.judge_fact(concepts[a], "kind_of", concepts[b], "confirmed").status is Status.BELIEVED
        except InvalidInputError as error:
            assert "cycle" in str(error)
    believed = networkx.DiGraph((fact.subject.id, fact.object.id) for fact in kb.facts())
    assert networkx.is_directed_acyclic_graph(believed)
