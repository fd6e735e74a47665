import gzip
import json
import tracemalloc
from importlib.resources import files

import pyoxigraph
import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib import OWL, PROV, RDF, RDFS, SKOS, Literal, Namespace, URIRef

from neil import KnowledgeBase
from neil.graph.rdf import dump
from neil.graph.rdf.mapping import Mapping
from neil.ontology import Box, InvalidInputError, Label, Provenance, Source, Term
from neil.ontology.iris import DEFAULT_BASE, ONTOLOGY, Iris
from tests.support.labels import replace_labels
from tests.support.small_base import CAR

NEIL, OA, BASE = Namespace(ONTOLOGY), Namespace("http://www.w3.org/ns/oa#"), Namespace(DEFAULT_BASE)
FORMATS = {"turtle": "turtle", "ntriples": "nt", "jsonld": "json-ld"}
AWKWARD = ['say "hi" \\ <b> . #', "crème brûlée", "車", "a> . <urn:x> <urn:y> <urn:z", "50%", "'''", "@id"]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


def dumped(kb, format="turtle", **options):
    path = kb.folder.parent / "dump"
    dump(kb.graph, format, path, **options)
    return rdflib.Graph().parse(path, format=FORMATS[format])


def shipped(name):
    return rdflib.Graph().parse(data=files("neil.ontology").joinpath(name).read_bytes(), format="turtle")


@pytest.fixture
def edited(kb):
    """A base with every kind of node and awkward names."""
    kb.add_concepts([Term(name, synonyms=(name + "s",)) for name in AWKWARD], by='An "editor"\nof two lines')
    kb.judge_fact("wheel", "part_of", "car", "confirmed")
    kb.judge_fact("car", "found_in", "street", "rejected")
    kb.judge_fact("zebra", "found_in", "savanna", "confirmed")
    kb.judge_fact("zebra", "found_in", "savanna", None)
    kb.judge_instance(1, "rejected")
    kb.judge_instance(2, "confirmed")
    kb.boxes.mark_complete(2, ["van", "street"], by="editor")
    return kb


def test_the_three_formats_parse_to_one_graph(edited):
    turtle, ntriples, jsonld = (set(dumped(edited, format)) for format in FORMATS)
    assert turtle == ntriples == jsonld
    assert {str(name) for _, predicate, name in turtle if predicate == SKOS.prefLabel} >= set(AWKWARD)


@pytest.mark.parametrize("instances", [True, False])
def test_dumps_pass_the_shapes(edited, instances):
    conforms, _, report = pyshacl.validate(dumped(edited, instances=instances), shacl_graph=shipped("shapes.ttl"))
    assert conforms, report


def test_the_shapes_are_valid_shacl_and_catch_faults(kb):
    graph = dumped(kb)
    graph.set((BASE["fact/object/car/found_in/scene/raceway"], NEIL.confidence, Literal(1.5)))
    graph.add((BASE["scene/street"], NEIL.partOf, BASE["object/car"]))
    graph.remove((next(graph.subjects(RDF.type, NEIL.Instance)), OA.hasBody, None))
    _, report, _ = pyshacl.validate(graph, shacl_graph=shipped("shapes.ttl"), meta_shacl=True)
    assert len(list(report.objects(None, rdflib.SH.result))) == 3


def test_the_ontology_documents_every_term_in_use(edited):
    ontology = shipped("ontology.ttl")
    used = {term for graph in (dumped(edited), shipped("shapes.ttl")) for triple in graph for term in triple}
    ours = {term for term in used if term.startswith(ONTOLOGY)}
    assert len(ours) > 50
    for term in ours:
        assert set(ontology.objects(term, RDF.type)) & {OWL.Class, OWL.ObjectProperty, OWL.DatatypeProperty}, term
        assert ontology.value(term, RDFS.label) and ontology.value(term, RDFS.comment), term


def test_a_fact_is_a_plain_triple_and_a_node(kb):
    graph, fact = dumped(kb), BASE["fact/object/car/found_in/scene/raceway"]
    assert (BASE["object/car"], NEIL.foundIn, BASE["scene/raceway"]) in graph
    assert graph.value(fact, RDF.subject) == BASE["object/car"]
    assert [graph.value(fact, p).toPython() for p in (NEIL.confidence, NEIL.support, NEIL.source)] == [
        0.88,
        4,
        "learner",
    ]
    assert graph.value(fact, PROV.wasGeneratedBy) == BASE["iteration/0"]
    regions = set(graph.objects(fact, NEIL.evidence / NEIL.subjectRegion))
    assert regions == {BASE[f"photo/{photo.digest}#xywh=20,30,120,61"] for photo in kb.graph.photos.all()}


def test_a_symmetric_fact_has_two_triples_and_one_node(kb):
    graph, car, van = dumped(kb), BASE["object/car"], BASE["object/van"]
    assert set(graph.subject_objects(NEIL.similarTo)) == {(car, van), (van, car)}
    assert len(set(graph.subjects(RDF.predicate, NEIL.similarTo))) == 1


def test_only_what_is_believed_is_stated(edited):
    graph = dumped(edited)
    assert set(graph.objects(None, NEIL.foundIn)) == {BASE["scene/raceway"]}
    assert len(set(graph.subjects(RDF.type, NEIL.Fact))) == len(edited.facts())
    assert (BASE["fact/object/car/found_in/scene/street"], RDF.type, NEIL.VetoedFact) in graph
    assert (BASE["fact/object/zebra/found_in/scene/savanna"], RDF.type, NEIL.RetractedFact) in graph
    assert len(set(graph.subjects(OA.hasBody, BASE["object/car"]))) == 3
    assert len(set(graph.subjects(NEIL.isNot, BASE["object/car"]))) == 1


def test_leaving_out_instances_keeps_facts_and_the_photos_they_cite(kb):
    kb.graph.photos.add("f" * 64, 1, 1, "uncited.jpg")
    whole, slim = dumped(kb), dumped(kb, instances=False)
    left_out = {subject for subject, _, _ in set(whole) - set(slim)}
    assert left_out == {*whole.subjects(RDF.type, NEIL.Instance), BASE["photo/" + "f" * 64]}
    assert set(slim) < set(whole)


def test_iris_outlast_iterations_and_follow_the_base_iri(kb):
    photo = next(kb.graph.photos.all())
    before = set(dumped(kb).subjects())
    replace_labels(kb.graph, [(photo.id, Label(kb.graph.concepts.find("car").id, CAR, 0.6))], 1)
    assert set(dumped(kb).subjects(RDF.type, NEIL.Instance)) < before
    kb.rdf.base_iri = "https://data.example.com/cars"
    assert all(subject.startswith("https://data.example.com/cars/") for subject in dumped(kb).subjects())
    assert (URIRef("https://data.example.com/cars/object/race_car"), None, None) in dumped(kb, "jsonld")


@pytest.mark.parametrize("iri", ["cars", "", "https://a.example/b c/", "https://a.example/#", "file:///home/", "neil:"])
def test_a_bad_base_iri_is_refused(kb, iri):
    with pytest.raises(InvalidInputError, match="IRI"):
        kb.rdf.base_iri = iri
    assert kb.rdf.base_iri == DEFAULT_BASE


@pytest.mark.parametrize("format", FORMATS)
def test_gzipped_dumps_hold_the_same_bytes_and_no_local_path(kb, tmp_path, format):
    dump(kb.graph, format, tmp_path / "plain")
    dump(kb.graph, format, tmp_path / "packed.gz")
    content = gzip.decompress((tmp_path / "packed.gz").read_bytes())
    assert content == (tmp_path / "plain").read_bytes()
    assert b"track 0.png" in content
    assert tmp_path.name.encode() not in content and b"file:" not in content


def test_jsonld_is_in_streaming_order(edited, tmp_path):
    dump(edited.graph, "jsonld", tmp_path / "dump.jsonld")
    streamed = pyoxigraph.parse(path=tmp_path / "dump.jsonld", format=pyoxigraph.RdfFormat.STREAMING_JSON_LD)
    assert len(list(streamed)) == len(dumped(edited))


def test_an_empty_base_dumps_as_valid_json(tmp_path):
    dump(KnowledgeBase(tmp_path / "kb").create(), "jsonld", tmp_path / "empty.jsonld")
    assert [node["@id"] for node in json.loads((tmp_path / "empty.jsonld").read_text())["@graph"]] == [DEFAULT_BASE]


def test_a_failed_dump_leaves_the_old_file(kb, tmp_path):
    (tmp_path / "dump.ttl").write_text("old")
    kb.graph.db.execute("UPDATE instances SET box = 'damaged' WHERE id = 1")
    with pytest.raises(ValueError, match="damaged"):
        dump(kb.graph, "turtle", tmp_path / "dump.ttl")
    assert (tmp_path / "dump.ttl").read_text() == "old"


def test_a_dump_shows_one_state_of_the_base(kb, monkeypatch):
    before, parts = set(dumped(kb)), Mapping.parts

    def parts_with_an_edit_between(mapping):
        for number, part in enumerate(parts(mapping)):
            if number == 1:
                KnowledgeBase(kb.folder).judge_fact("zebra", "found_in", "savanna", "confirmed")
            yield part

    monkeypatch.setattr(Mapping, "parts", parts_with_an_edit_between)
    assert set(dumped(kb)) == before
    assert set(dumped(kb)) > before


def test_memory_does_not_grow_with_the_dump(kb, tmp_path):
    with kb.graph.db.transaction():
        ids = [kb.graph.photos.add(f"{number:064x}", 640, 480, f"{number}.jpg") for number in range(6000)]
        replace_labels(kb.graph, [(id, Label(1, CAR, 0.5)) for id in ids], 1)
    tracemalloc.start()
    dump(kb.graph, "turtle", tmp_path / "dump.ttl")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "dump.ttl").stat().st_size / 4


@given(st.builds(Box, *[st.floats(0, 5000)] * 4))
def test_a_media_fragment_is_the_whole_pixels_around_its_box(box):
    box = Box.parse(str(box))
    left, top, width, height = map(int, Iris.region("urn:photo", str(box)).removeprefix("urn:photo#xywh=").split(","))
    assert 0 <= box.x - left < 1 and 0 <= box.y - top < 1
    assert 0 <= left + width - (box.x + box.width) <= 1 and 0 <= top + height - (box.y + box.height) <= 1


def test_a_synonym_is_an_alternative_label(kb):
    kb.graph.concepts.add([Term("van", synonyms=("minivan",))], Provenance(Source.PERSON))
    assert dumped(kb).value(BASE["object/van"], SKOS.altLabel) == Literal("minivan")


def test_the_commands_show_the_base_iri_the_ontology_and_the_shapes(neil, tmp_path):
    assert neil("rdf", "base", "urn:cars:", "--kb", tmp_path / "new").stdout == "urn:cars:\n"
    assert json.loads(neil("rdf", "base", "--json", "--kb", tmp_path / "new").stdout) == {"base_iri": "urn:cars:"}
    assert "owl:Ontology" in neil("rdf", "ontology").stdout
    assert "sh:NodeShape" in neil("rdf", "shapes").stdout
