import tempfile
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.ontology import Finding, Kind, Relation, Term, UnknownNameError


def inferred(kb):
    return {s.sentence: s for relation in Relation for s in kb.reasoning.inferences(relation)}


def test_exactly_what_the_two_rules_give_is_inferred(kb):
    assert set(inferred(kb)) == {
        "Race car is a kind of Vehicle",
        "Wheel is a part of Race car",
        "Hubcap is a part of Car",
        "Hubcap is a part of Race car",
    }


def test_a_place_passes_down_only_on_a_persons_word(kb):
    assert "Race car is found in Street" not in inferred(kb)
    kb.judge_fact("car", "found_in", "street", "confirmed")
    assert "Race car is found in Street" in inferred(kb)


def test_an_inference_carries_its_chain_from_subject_to_object(kb):
    statement = inferred(kb)["Hubcap is a part of Race car"]
    assert [fact.sentence for fact in statement.chain] == [
        "Hubcap is a part of Wheel",
        "Wheel is a part of Car",
        "Race car is a kind of Car",
    ]
    assert statement.inferred
    assert statement.confidence == pytest.approx(0.7 * 0.95 * 0.9)
    assert statement.support == 4


def test_attributes_pass_down_but_a_kind_of_part_is_not_a_part(kb):
    kb.add_concepts([Term("ferris wheel")])
    kb.judge_fact("ferris wheel", "kind_of", "wheel", "confirmed")
    assert {sentence for sentence in inferred(kb) if sentence.startswith("Ferris")} == {"Ferris wheel is/has Round"}


def test_the_surest_chain_is_the_one_given(kb):
    kb.judge_fact("race car", "kind_of", "van", "confirmed")
    kb.judge_fact("van", "kind_of", "vehicle", "confirmed")
    assert [fact.object.name for fact in inferred(kb)["Race car is a kind of Vehicle"].chain] == ["van", "vehicle"]


def test_a_veto_stops_the_fact_and_all_that_would_rest_on_it(kb):
    kb.add_concepts([Term("dragster")])
    kb.judge_fact("dragster", "kind_of", "race car", "confirmed")
    before = set(inferred(kb))
    kb.judge_fact("wheel", "part_of", "race car", "rejected")
    assert before - set(inferred(kb)) == {
        f"{part} is a part of {whole}" for part in ("Wheel", "Hubcap") for whole in ("Race car", "Dragster")
    }
    kb.judge_fact("wheel", "part_of", "race car", None)
    assert set(inferred(kb)) == before


def test_retracted_facts_give_nothing(kb):
    kb.graph.facts.replace_findings([], 1)
    assert inferred(kb) == {}
    assert kb.reasoning.path("wheel", "car") == []


def test_a_path_takes_the_fewest_facts_and_then_the_surest(kb):
    assert [fact.sentence for fact in kb.reasoning.path("hubcap", "outdoor")] == [
        "Hubcap is a part of Wheel",
        "Wheel is a part of Car",
        "Car is found in Raceway",
        "Raceway is/has Outdoor",
    ]
    kb.judge_fact("van", "found_in", "street", "confirmed")
    kb.judge_fact("van", "found_in", "raceway", "confirmed")
    assert [fact.subject.name for fact in kb.reasoning.path("street", "raceway")] == ["van", "van"]


def test_no_path_leads_to_a_lone_concept_or_over_a_veto(kb):
    assert kb.reasoning.path("zebra", "car") == []
    kb.judge_fact("wheel", "part_of", "car", "rejected")
    assert kb.reasoning.path("wheel", "raceway") == []
    with pytest.raises(UnknownNameError, match="zebra"):
        kb.reasoning.path("zebar", "car")


OBJECTS, SCENE = range(1, 6), 6
TRIPLES = [
    *((a, Relation.KIND_OF, b) for a, b in product(OBJECTS, OBJECTS) if a < b),
    *((a, Relation.PART_OF, b) for a, b in product(OBJECTS, OBJECTS) if a != b),
    *((a, Relation.FOUND_IN, SCENE) for a in OBJECTS),
]


def closure(triples):
    """The two rules, applied naively until nothing is new."""
    known = set(triples)
    while True:
        new = set()
        for (a, first, b), (c, second, d) in product(known, known):
            if first is Relation.KIND_OF and b == c and second is not Relation.PART_OF:
                new.add((a, second, d))
            if first is Relation.KIND_OF and b == d and second is Relation.PART_OF:
                new.add((c, second, a))
            if first is second is Relation.PART_OF and b == c:
                new.add((a, first, d))
        if new <= known:
            return known
        known |= new


@given(st.sets(st.sampled_from(TRIPLES), max_size=10), st.sets(st.sampled_from(TRIPLES), max_size=3))
def test_inference_agrees_with_a_naive_closure_from_either_end(stored, vetoed):
    with tempfile.TemporaryDirectory() as folder:
        kb = KnowledgeBase(folder)
        terms = [*(Term(f"thing {id}") for id in OBJECTS), Term("place", Kind.SCENE)]
        concepts = {concept.id: concept for concept in kb.add_concepts(terms)}
        kb.graph.facts.replace_findings([Finding(*triple, 0.9, 5) for triple in sorted(stored)], 0)
        for subject, relation, object in sorted(stored):
            if relation is Relation.FOUND_IN:
                kb.judge_fact(concepts[subject], relation, concepts[object], "confirmed")

        def triples(statements):
            return {(s.subject.id, s.relation, s.object.id) for s in statements}

        found, follows = triples(inferred(kb).values()), closure(stored) - stored
        absurd = {(a, relation, b) for a, relation, b in follows if a == b}
        # No chain goes on from a thing that would be a part of itself.
        assert found <= follows - absurd if absurd else found == follows

        for subject, relation, object in sorted(vetoed):
            kb.judge_fact(concepts[subject], relation, concepts[object], "rejected")
        statements = inferred(kb).values()
        assert triples(statements) <= closure(stored - vetoed) - stored - vetoed
        for id, concept in concepts.items():
            about = triples(s for s in kb.reasoning.about(concept) if s.inferred)
            assert about == {triple for triple in triples(statements) if id in (triple[0], triple[2])}
        for statement in statements:
            ends = [{statement.subject}, *({f.subject, f.object} for f in statement.chain), {statement.object}]
            assert all(one & following for one, following in pairwise(ends))
