import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import psutil
import pyoxigraph
import pytest
import rdflib
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.graph.sparql import stores
from neil.ontology import InvalidInputError, Kind, Label, NotFoundError, Term
from neil.ontology.queries import MAX_QUERY_LENGTH, Limits, QueryFormatError, QueryLimitError
from tests.support.labels import replace_labels
from tests.support.listener import listener  # noqa: F401
from tests.support.small_base import CAR

IN_RACEWAY = "SELECT ?name { ?object neil:foundIn scene:raceway ; rdfs:label ?name } ORDER BY ?name"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"
GREEDY = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l } ORDER BY ?l"


def names(kb):
    return [row["name"] for row in kb.rdf.sparql(IN_RACEWAY).rows()]


def assert_store_is_the_dump(kb):
    kb.export("ntriples", kb.folder.parent / "dump.nt")
    stored = rdflib.Graph().parse(data=kb.rdf.sparql("CONSTRUCT WHERE { ?s ?p ?o }").content, format="turtle")
    assert set(stored) == set(rdflib.Graph().parse(kb.folder.parent / "dump.nt"))


def test_the_default_graph_is_the_default_dump(kb):
    assert_store_is_the_dump(kb)


def test_each_form_of_query_is_answered(kb):
    query = """SELECT ?name ?confidence ?support ?sure ?nothing {
        ?fact rdf:object scene:street ; rdf:subject/skos:prefLabel ?name ;
              neil:confidence ?confidence ; neil:support ?support .
        BIND (?confidence >= 0.8 AS ?sure) }"""
    assert kb.rdf.sparql(query).rows() == [{"name": "car", "confidence": 0.8, "support": 4, "sure": True}]
    assert kb.rdf.sparql("ASK { <object/van> neil:similarTo object:car }").json()["boolean"] is True
    assert '"automobile"' in kb.rdf.sparql("DESCRIBE object:car").text
    assert kb.rdf.sparql(IN_RACEWAY, "csv").text == "name\r\ncar\r\nrace car\r\n"
    with pytest.raises(QueryFormatError, match="turtle"):
        kb.rdf.sparql("DESCRIBE object:car", "csv")


@pytest.mark.parametrize("patch_bytes", [stores.PATCH_BYTES, 0], ids=["patched", "reloaded"])
def test_the_store_follows_every_kind_of_change(kb, monkeypatch, patch_bytes):
    monkeypatch.setattr(stores, "PATCH_BYTES", patch_bytes)
    monkeypatch.setattr(stores, "LOAD_BYTES", 5000)
    for change in [
        lambda: None,
        lambda: kb.add_concepts([Term("pit lane", Kind.SCENE), Term("car", synonyms=("motor",))]),
        lambda: kb.judge_fact("car", "found_in", "raceway", "rejected"),
        lambda: kb.judge_fact("van", "similar_to", "car", "confirmed"),
        lambda: kb.judge_instance(1, "rejected"),
        lambda: replace_labels(kb.graph, [(2, Label(1, CAR, 1e-05))], 1),
        lambda: kb.graph.facts.replace_findings([], 1),
        lambda: setattr(kb.rdf, "base_iri", "urn:cars:"),
    ]:
        change()
        assert_store_is_the_dump(kb)
    assert len(list(kb.folder.glob("cache/sparql/whole/*/revision-*"))) == 1


def test_an_edit_is_patched_in_without_loading_again(kb, monkeypatch):
    names(kb)
    monkeypatch.delattr(stores.Stores, "_load")
    kb.judge_fact("van", "found_in", "raceway", "confirmed")
    assert names(kb) == ["car", "race car", "van"]


def test_it_is_current_while_another_process_writes_and_queries(kb):
    script = """if True:
        import sys
        from neil import KnowledgeBase
        from neil.ontology import Term
        kb = KnowledgeBase(sys.argv[1])
        for number in range(1, 9):
            with kb.graph.db.transaction():
                kb.judge_fact(*kb.add_concepts([Term(f"kart {number}")]), "found_in", "raceway", "confirmed")
            print(number, flush=True)
            kb.rdf.sparql("ASK {}")"""
    # It has no __main__ guard, as users' scripts often have none.
    (kb.folder.parent / "writer.py").write_text(script)
    with subprocess.Popen(
        [sys.executable, kb.folder.parent / "writer.py", kb.folder], stdout=subprocess.PIPE
    ) as writer:
        for line in writer.stdout:
            assert f"kart {int(line)}" in names(kb)
    assert writer.returncode == 0
    assert len(names(kb)) == 10


def test_threads_query_through_edits(kb):
    def edit_and_ask(name):
        kb.judge_fact(name, "found_in", "raceway", "confirmed")
        return name in names(kb)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(edit_and_ask, ["van", "zebra", "wheel", "hubcap", "orange", "vehicle"]))


def test_the_cache_can_be_deleted_and_the_base_moved(kb, tmp_path):
    before = names(kb)
    shutil.rmtree(kb.folder / "cache")
    assert names(kb) == before
    assert names(KnowledgeBase(shutil.copytree(kb.folder, tmp_path / "moved"))) == before


@pytest.mark.parametrize("changed", ["mapping", "turtle", "priors", "credits"])
def test_a_store_from_another_version_of_the_mapping_is_not_used(kb, monkeypatch, changed):
    stores.Stores(kb.graph, instances=True).current()
    assert stores.Stores(kb.graph, instances=True).is_current
    source = stores.inspect.getsource
    monkeypatch.setattr(stores.inspect, "getsource", lambda m: "" if m.__name__.endswith(changed) else source(m))
    assert not stores.Stores(kb.graph, instances=True).is_current


def test_a_damaged_cache_is_rebuilt_at_the_next_change(kb):
    names(kb)
    for part in kb.folder.glob("cache/sparql/whole/*/parts/*"):
        part.unlink()
    kb.judge_fact("car", "found_in", "raceway", "rejected")
    assert names(kb) == ["race car"]


def test_a_missing_base_is_not_made(tmp_path):
    with pytest.raises(NotFoundError):
        KnowledgeBase(tmp_path / "missing").rdf.sparql("ASK {}")
    assert not (tmp_path / "missing").exists()


@pytest.mark.parametrize(
    ("query", "limits", "message"),
    [
        (ENDLESS, Limits(seconds=0.5), "time limit of 0.5 s"),
        (GREEDY, Limits(megabytes=120), "memory limit of 120 MB"),
        ("ASK " + "{" * 400_000 + "}" * 400_000, Limits(), "nested too deeply"),
    ],
    ids=["time", "memory", "depth"],
)
def test_a_runaway_is_stopped_and_the_next_query_is_answered(kb, query, limits, message):
    others = set(psutil.Process().children())
    with pytest.raises(QueryLimitError, match=message):
        kb.rdf.sparql(query, limits=limits)
    assert set(psutil.Process().children()) <= others
    assert names(kb) == ["car", "race car"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n ?s ?p ?o FILTER }", r"(?s)not valid SPARQL: error at 2:.*\?s \?p \?o FILTER \}\n +\^"),
        ('SELECT * { ?s ?p "service" ', "not valid SPARQL"),
        ("", "not valid SPARQL"),
        ("INSERT DATA { <urn:a> <urn:b> <urn:c> }", "read-only"),
        ("PREFIX a: <urn:a> DROP ALL", "read-only"),
        ("SELECT (<urn:unknown>(1) AS ?x) {}", "cannot be answered"),
        ("ASK { ?s ?p '\ud800' }", "cannot be answered"),
        pytest.param("ASK {}" + " " * MAX_QUERY_LENGTH, "longer than", id="long"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(kb, query, message):
    with pytest.raises(InvalidInputError, match=message):
        kb.rdf.sparql(query)


SERVICE_CALLS = [
    "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
    "ASK { sErViCe SILENT <URL> { ?s ?p ?o } }",
    "ASK {SERVICESILENT<URL>{?s ?p ?o}}",
    "ASK { SERVICE # a comment\n <URL> { ?s ?p ?o } }",
    "PREFIX : <URL> ASK { SERVICE:x { ?s ?p ?o } }",
    "PREFIX a: <URL> ASK { SERVICEa:x { ?s ?p ?o } }",
    "ASK { ?f neil:support 4SERVICE<URL>{ ?s ?p ?o } }",
    "ASK { BIND('#' AS ?x) SERVICE <URL> { ?s ?p ?o } }",
    "ASK { # '''\n SERVICE <URL> { ?s ?p ?o } # '''\n }",
    "PREFIX : <URL> ASK { FILTER(1<2)SERVICE:x#>\n{ ?s ?p ?o } }",
    "ASK { FILTER EXISTS { { SELECT * { SERVICE <URL> { ?s ?p ?o } } } } }",
]


def test_service_and_load_call_nobody(kb, listener):  # noqa: F811
    for query in SERVICE_CALLS:
        with pytest.raises(InvalidInputError, match="SERVICE is not allowed"):
            kb.rdf.sparql(query.replace("URL", listener.url))
    for query in [r"ASK { \u0053ERVICE <URL> {} }", r"ASK { SERVI\U00000043E <URL> {} }", "LOAD <URL>"]:
        with pytest.raises(InvalidInputError, match="not allowed"):
            kb.rdf.sparql(query.replace("URL", listener.url))
    assert kb.rdf.sparql(f"SELECT * FROM <{listener.url}> {{ ?s ?p ?o }}").rows() == []
    assert listener.requests == []


def test_the_refused_queries_are_ones_that_oxigraph_would_send(listener):  # noqa: F811
    store = pyoxigraph.Store()
    store.load("<urn:fact> <urn:support> 4 .", pyoxigraph.RdfFormat.TURTLE)
    for number, query in enumerate(SERVICE_CALLS, 1):
        with suppress(OSError, RuntimeError):  # the listener answers 404
            store.query(query.replace("URL", listener.url), prefixes={"neil": "urn:"}).serialize(
                format=pyoxigraph.QueryResultsFormat.JSON
            )
        assert len(listener.requests) == number, query


def test_the_word_service_is_free_everywhere_else(kb):
    kb.add_concepts([Term("service station", Kind.SCENE)])
    query = """PREFIX service: <https://example.org/neil/scene/service_> PREFIX Service: <urn:other>
        SELECT ?service ?SERVICE { # SERVICE <urn:a> {}
            ?service rdfs:label "service station", '''s\\u0065rvice station''' .
            BIND ("SERVICE <urn:a> {}" AS ?SERVICE)
            FILTER (?service = service:station && ?service = scene:service_station) }"""
    assert kb.rdf.sparql(query).rows() == [
        {"service": "https://example.org/neil/scene/service_station", "SERVICE": "SERVICE <urn:a> {}"}
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["service", "SERVICE ", "<urn:a>", "{}", '"', "'", "#", "\n", "\\", "é"])).map("".join))
def test_any_text_can_be_a_literal(kb, text):
    assert kb.rdf.sparql(f"SELECT ({pyoxigraph.Literal(text)} AS ?text) {{}}").rows() == [{"text": text}]


def test_the_command_prints_a_table_json_or_triples(kb, neil):
    def sparql(*arguments, **options):
        return neil("sparql", *arguments, "--kb", kb.folder, **options)

    table = sparql("SELECT ?o ?name { ?o neil:foundIn scene:raceway ; rdfs:label ?name } ORDER BY ?name").stdout
    assert (
        table == "o                name\n---------------  --------\nobject:car       car\nobject:race_car  race car\n"
    )
    assert json.loads(sparql("-", "--json", input=IN_RACEWAY).stdout) == {
        "head": {"vars": ["name"]},
        "results": {"bindings": [{"name": {"type": "literal", "value": name}} for name in ("car", "race car")]},
    }
    assert sparql("ASK { object:car neil:partOf ?anything }").stdout == "false\n"
    assert len(rdflib.Graph().parse(data=sparql("CONSTRUCT WHERE { ?s neil:foundIn ?o }").stdout)) == 3
    assert "time limit" in sparql(ENDLESS, "--timeout", "0.3", refused=True).stderr


def test_the_manuals_examples_work(kb, tmp_path):
    docs = Path(__file__).parents[3] / "docs"
    *selects, construct = re.findall(r"```sparql\n(.*?)```", (docs / "sparql.md").read_text("utf-8"), re.DOTALL)
    assert [len(kb.rdf.sparql(query).rows()) for query in selects] == [10, 4, 4]
    (tmp_path / "slice.ttl").write_bytes(kb.rdf.sparql(construct).content)
    assert KnowledgeBase(tmp_path / "other").rdf.import_file(tmp_path / "slice.ttl").facts == 2
    (written,) = re.findall(r"```turtle title=\S+\n(@prefix.*?)```", (docs / "rdf.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "facts.ttl").write_text(written)
    assert astuple(kb.rdf.import_file(tmp_path / "facts.ttl"))[:3] == (1, 3, 3)
