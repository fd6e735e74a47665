import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import rdflib
import uvicorn
from fastapi import FastAPI
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import CSV, GET, JSON, JSONLD, POST, POSTDIRECTLY, TURTLE, URLENCODED, XML, SPARQLWrapper

from neil.api.sparql import router
from neil.ontology.iris import DEFAULT_BASE, ONTOLOGY
from neil.ontology.queries import Limits
from tests.graph.sparql.test_sparql import ENDLESS, IN_RACEWAY
from tests.support.small_base import build_small_base

SLICE = "CONSTRUCT WHERE { ?object neil:foundIn ?scene }"
JSON_RESULTS, XML_RESULTS = "application/sparql-results+json", "application/sparql-results+xml"

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    app = FastAPI()
    app.include_router(router(build_small_base(tmp_path_factory.mktemp("served")), Limits(seconds=6)))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/sparql"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def client():
    with httpx2.Client(trust_env=False, timeout=60) as client:
        yield client


def wrapper(url, query, format):
    sparql = SPARQLWrapper(url, returnFormat=format)
    sparql.setQuery(query)
    return sparql


@pytest.mark.parametrize(("method", "encoding"), [(GET, URLENCODED), (POST, URLENCODED), (POST, POSTDIRECTLY)])
def test_sparqlwrapper_sends_a_query_in_each_way(url, method, encoding):
    sparql = wrapper(url, 'SELECT ?name { object:car rdfs:label ?label BIND (CONCAT(?label, " é+&") AS ?name) }', JSON)
    sparql.setMethod(method)
    sparql.setRequestMethod(encoding)
    assert sparql.queryAndConvert()["results"]["bindings"] == [{"name": {"type": "literal", "value": "car é+&"}}]


def test_sparqlwrapper_reads_each_format(url):
    assert len(wrapper(url, IN_RACEWAY, XML).queryAndConvert().getElementsByTagName("result")) == 2
    assert wrapper(url, IN_RACEWAY, CSV).queryAndConvert() == b"name\r\ncar\r\nrace car\r\n"
    assert len(wrapper(url, SLICE, XML).queryAndConvert()) == 3
    assert len(wrapper(url, SLICE, JSONLD).queryAndConvert()) == 3
    assert len(rdflib.Graph().parse(data=wrapper(url, SLICE, TURTLE).queryAndConvert())) == 3


@pytest.mark.parametrize("identifier", [None, DEFAULT_BASE])
def test_rdflibs_store_sees_a_graph(url, identifier):
    graph = rdflib.Graph(SPARQLStore(url), identifier)
    scenes = graph.objects(rdflib.URIRef(DEFAULT_BASE + "object/car"), rdflib.URIRef(ONTOLOGY + "foundIn"))
    assert {scene.removeprefix(DEFAULT_BASE) for scene in scenes} == {"scene/raceway", "scene/street"}
    assert [str(row.name) for row in graph.query(IN_RACEWAY)] == ["car", "race car"]
    assert len(graph.query(SLICE)) == 3
    assert len(graph) > 500


@pytest.mark.parametrize(
    ("query", "accept", "media_type"),
    [
        (IN_RACEWAY, "", JSON_RESULTS),
        (IN_RACEWAY, "*/*", JSON_RESULTS),
        (IN_RACEWAY, "application/json", JSON_RESULTS),
        (IN_RACEWAY, "*/*, Text/CSV", "text/csv"),
        (IN_RACEWAY, f"text/csv;q=0.2, text/turtle, {XML_RESULTS};q=0.7", XML_RESULTS),
        (IN_RACEWAY, "text/*, text/csv;q=0", "text/tab-separated-values"),
        (IN_RACEWAY, "text/html, *; q=.2", JSON_RESULTS),
        ("ASK {}", XML_RESULTS, XML_RESULTS),
        (SLICE, "*/*", "text/turtle"),
        (SLICE, f"{JSON_RESULTS}, application/n-triples;q=0.1", "application/n-triples"),
    ],
)
def test_the_accept_header_chooses_the_format(url, client, query, accept, media_type):
    reply = client.get(url, params={"query": query}, headers={"Accept": accept})
    assert (reply.status_code, reply.headers["content-type"].partition(";")[0]) == (200, media_type)
    assert reply.headers["vary"] == "Accept"


@pytest.mark.parametrize(
    ("method", "options", "status", "message"),
    [
        ("GET", {}, 400, "one query"),
        ("GET", {"params": [("query", "ASK {}")] * 2}, 400, "one query"),
        ("GET", {"params": {"query": "ASK {"}}, 400, "not valid SPARQL"),
        ("GET", {"params": {"query": "ASK {}", "default-graph-uri": "urn:other"}}, 400, "only the default graph"),
        ("GET", {"params": {"query": "ASK {}"}, "headers": {"Accept": "nonsense"}}, 400, "Accept"),
        ("GET", {"params": {"query": SLICE}, "headers": {"Accept": "text/csv"}}, 406, "turtle"),
        ("POST", {"data": {"query": "CLEAR ALL"}}, 400, "read-only"),
        ("POST", {"data": {"update": "CLEAR ALL"}}, 403, "read-only"),
        ("POST", {"content": "CLEAR ALL", "headers": {"Content-Type": "application/sparql-update"}}, 403, "read-only"),
        ("POST", {"content": b"\xff", "headers": {"Content-Type": "application/sparql-query"}}, 400, "utf-8"),
        ("POST", {"json": {"query": "ASK {}"}}, 415, "application/sparql-query"),
        ("PUT", {}, 405, "Not Allowed"),
    ],
)
def test_a_bad_request_gets_its_status_and_cause(url, client, method, options, status, message):
    reply = client.request(method, url, **options)
    assert reply.status_code == status
    assert message in reply.text


def test_other_queries_go_on_beside_a_runaway(url, client):
    with ThreadPoolExecutor(1) as pool:
        runaway = pool.submit(client.get, url, params={"query": ENDLESS})
        for _ in range(20):
            assert client.get(url, params={"query": "ASK {}"}).json()["boolean"]
        assert not runaway.done()
        assert runaway.result().status_code == 503
        assert "time limit" in runaway.result().text
