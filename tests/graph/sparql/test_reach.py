"""A query that cannot match an instance is answered without loading any, and gets the same answer."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store

from neil.graph.rdf.mapping import Mapping
from neil.graph.sparql import engine
from neil.graph.sparql.reach import FACT_PROPERTIES, FACT_TYPES, may_match_instances
from neil.ontology.iris import Iris, shorten
from tests.support.small_base import build_small_base

CONTEXT = {"base_iri": Iris().base, "prefixes": Iris().prefixes}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """With instances and without, of a base that has verdicts and a photo that nothing cites."""
    kb = build_small_base(tmp_path_factory.mktemp("reach"))
    kb.graph.photos.add("0" * 64, 10, 10, "uncited.png")
    kb.judge_instance(1, "confirmed", by="a test")
    kb.judge_instance(2, "rejected")
    kb.judge_fact("car", "found_in", "street", "rejected")
    both = Store(), Store()
    for store, mapping in zip(both, (Mapping(kb.graph), Mapping(kb.graph, instances=False)), strict=True):
        store.load(mapping.header + "".join(mapping.parts()), RdfFormat.TURTLE)
    return both


def test_what_is_left_out_is_said_of_nothing_that_is_kept(stores):
    whole, small = map(set, stores)
    left_out = whole - small
    assert small < whole
    assert not {triple.subject for triple in left_out} & {term for t in small for term in (t.subject, t.object)}
    assert not {shorten(triple.predicate.value) for triple in left_out} & FACT_PROPERTIES
    assert not {shorten(triple.object.value) for triple in left_out} & FACT_TYPES


@pytest.mark.parametrize(
    "query",
    [
        "ASK {}",
        "SELECT ?name { ?thing neil:foundIn scene:raceway ; rdfs:label ?name }",
        "SELECT * { ?fact a neil:Fact ; ?property ?value }",
        "SELECT * { ?fact neil:evidence/prov:wasDerivedFrom/neil:fileName ?file }",
        "SELECT * { ?kind neil:kindOf* object:vehicle OPTIONAL { ?kind skos:altLabel ?synonym } }",
        "CONSTRUCT WHERE { ?part neil:partOf ?whole }",
        "DESCRIBE object:car",
    ],
)
def test_queries_about_facts_need_no_instances(query):
    assert not may_match_instances(query, **CONTEXT)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?s ?p object:car }",
        "SELECT * { ?photo neil:fileName ?file }",
        "SELECT * { ?a neil:kindOf* ?b }",
        "SELECT * { object:car !rdfs:label/^oa:hasBody ?instance }",
        "SELECT * { ?c a neil:Object FILTER NOT EXISTS { [] oa:hasBody ?c } }",
        "SELECT (EXISTS { ?i neil:score ?s } AS ?any) {}",
        "SELECT ?c { ?c a neil:Object } GROUP BY ?c HAVING EXISTS { ?i oa:hasBody ?c }",
        "SELECT ?c { ?c a neil:Object } ORDER BY EXISTS { ?i oa:hasBody ?c }",
        "PREFIX rdfs: <http://www.w3.org/ns/oa#> SELECT * { ?i rdfs:hasBody ?c }",
        "PREFIX object: <photo/> SELECT * { object:car ?p ?o }",
        "CONSTRUCT WHERE { ?s ?p ?o }",
        "DESCRIBE ?x { BIND (<photo/0> AS ?x) }",
        "DESCRIBE * { VALUES ?x { <photo/0> } }",
        "not a query",
    ],
)
def test_any_other_query_gets_the_whole_store(query):
    assert may_match_instances(query, **CONTEXT)


ENDS = st.sampled_from(["?a", "?b", "?c", "object:car", "neil:Fact"])
PATHS = st.sampled_from(
    [
        *("a", "?p", "rdfs:label", "rdf:subject", "^rdf:subject", "neil:kindOf+", "neil:kindOf*", "neil:partOf?"),
        *("neil:evidence/prov:wasDerivedFrom", "(neil:partOf|^neil:kindOf)", "neil:fileName", "^oa:hasBody"),
    ]
)
BLOCKS = st.lists(st.tuples(ENDS, PATHS, ENDS).map(" ".join), min_size=1, max_size=2).map(" . ".join)


@settings(max_examples=150)
@given(BLOCKS, st.sampled_from(["", "OPTIONAL", "MINUS", "FILTER EXISTS"]), BLOCKS)
def test_the_answers_are_the_same(stores, first, joint, second):
    query = f"SELECT ?a ?b ?c {{ {first} {joint} {{ {second} }} }}"
    if not may_match_instances(query, **CONTEXT):
        whole, small = (Counter(map(tuple, store.query(query, **CONTEXT))) for store in stores)
        assert whole == small


def test_a_large_base_loads_its_instances_only_for_a_query_that_needs_them(kb, monkeypatch):
    monkeypatch.setattr(engine, "FEW_INSTANCES", 10)
    kb.judge_fact("van", "found_in", "raceway", "confirmed")
    assert len(kb.rdf.sparql("SELECT * { ?thing neil:foundIn scene:raceway }").rows()) == 3
    assert not (kb.folder / "cache/sparql/whole").exists()
    assert len(kb.rdf.sparql("SELECT * { ?instance oa:hasBody object:car }").rows()) == 4
    kb.judge_fact("van", "found_in", "raceway", "rejected")
    assert len(kb.rdf.sparql("SELECT * { ?thing neil:foundIn scene:raceway }").rows()) == 2
