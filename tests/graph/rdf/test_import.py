import gzip
import io
import json
import random
from dataclasses import astuple, replace

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.graph.rdf import nesting
from neil.graph.store.tables.credits import Credits
from neil.ontology import Box, InvalidInputError, Iteration, Kind, Provenance, Source, Status, Term, Verdict
from neil.ontology.credits import Credit
from tests.support.labels import replace_labels
from tests.support.listener import listener  # noqa: F401
from tests.support.small_base import CAR, FACTS, TERMS

PREFIXES = """@prefix neil: <urn:neil:ontology#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <https://example.com/mine/> .
"""
KART = ':kart a neil:Object ; skos:prefLabel "go-kart" ; neil:foundIn <scene/raceway> .\n'
SUFFIXES = {"turtle": ".ttl", "ntriples": ".nt", "jsonld": ".jsonld"}
LONG_AGO = Provenance(Source.PERSON, "", "2020-01-01T00:00:00+00:00")


def load(kb, turtle):
    path = kb.folder.parent / "mine.ttl"
    path.write_text(PREFIXES + turtle, "utf-8")
    return kb.rdf.import_file(path)


def dump(kb, format="turtle", suffix=".ttl", **options):
    path = kb.folder.with_name(kb.folder.name + suffix)
    kb.export(format, path, **options)
    return path


def fact(kb, subject, relation, object):
    return next(
        f
        for f in kb.graph.facts.all(None)
        if (f.subject.name, f.relation, f.object.name) == (subject, relation, object)
    )


@pytest.fixture
def empty(tmp_path):
    return KnowledgeBase(tmp_path / "empty")


@pytest.mark.parametrize(
    ("format", "packing"), [("turtle", ""), ("ntriples", ".gz"), ("jsonld", ""), ("jsonld", ".gz")]
)
def test_a_dump_restores_a_base_and_a_second_import_changes_nothing(kb, empty, format, packing):
    kb.rdf.base_iri = "https://data.example.com/cars/"
    kb.add_concepts([Term('crème "brûlée"'), Term("orange", Kind.ATTRIBUTE)], by="editor")
    kb.judge_fact("wheel", "part_of", "car", "confirmed", by="editor")
    kb.judge_fact("car", "found_in", "street", "rejected")
    kb.judge_fact("zebra", "found_in", "savanna", "confirmed")
    kb.judge_fact("van", "found_in", "street", "confirmed")
    kb.judge_fact("van", "found_in", "street", None)
    kb.judge_instance(1, "rejected")
    kb.graph.instances.supply(2, 4, Box(1.25, 2, 3, 4), Verdict.CONFIRMED, Provenance(Source.IMPORT, "boxes.json"))
    path = dump(kb, format, SUFFIXES[format] + packing)

    assert astuple(empty.rdf.import_file(path)) == (len(TERMS) + 2, len(FACTS) + 2, 5, 4, 21, 0, 0, 0)
    assert dump(empty).read_text("utf-8") == dump(kb).read_text("utf-8")
    assert [replace(f, id=0) for f in empty.facts()] == [replace(f, id=0) for f in kb.facts()]
    assert empty.judge_fact("wheel", "part_of", "car", None).confidence == 0.95

    revision = kb.graph.db.revision
    assert astuple(kb.rdf.import_file(path)) == (0,) * 8
    assert kb.graph.db.revision == revision


def test_mined_facts_stay_the_learners_to_retract(kb, empty):
    empty.rdf.import_file(dump(kb, instances=False))
    assert {(f.verdict, f.provenance.source) for f in empty.facts()} == {(None, Source.LEARNER)}
    empty.graph.facts.replace_findings([], 1)
    assert empty.facts() == []


def test_imported_labels_give_way_to_the_next_iteration_but_verdicts_stay(kb, empty):
    kb.judge_instance(2, "confirmed")
    empty.rdf.import_file(dump(kb))
    replace_labels(empty.graph, [], empty.graph.iterations.next_number())
    assert [instance.verdict for instance in empty.graph.instances.all()] == [Verdict.CONFIRMED]


def test_the_order_of_triples_does_not_matter(kb, empty, tmp_path):
    lines = dump(kb, "ntriples", ".nt").read_text().splitlines(keepends=True)
    (tmp_path / "shuffled.nt").write_text("".join(random.Random(0).sample(lines * 2, 2 * len(lines))))
    empty.rdf.import_file(tmp_path / "shuffled.nt")
    restored = set(dump(empty, "ntriples", ".nt").read_text().splitlines(keepends=True))
    assert all("similar_to" in line for line in restored ^ set(lines))  # whose ends follow the concepts' order


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
@pytest.mark.parametrize(("format", "suffix"), [("turtle", ".ttl"), ("json-ld", ".json")])
def test_a_dump_that_rdflib_rewrote_is_read(kb, empty, tmp_path, format, suffix):
    rdflib.Graph().parse(dump(kb)).serialize(tmp_path / f"rewritten{suffix}", format)
    assert astuple(empty.rdf.import_file(tmp_path / f"rewritten{suffix}")) == (
        len(TERMS),
        len(FACTS),
        0,
        4,
        20,
        0,
        0,
        0,
    )


def test_another_bases_dump_joins_by_name_and_leaves_this_bases_history(kb, empty):
    empty.rdf.base_iri = "urn:other:"
    empty.add_concepts([Term("Van"), Term("CAR")])
    empty.graph.iterations.add(Iteration(0, 0, 0, 0, 0, 0.0, LONG_AGO.at))
    assert empty.rdf.import_file(dump(kb)).concepts == len(TERMS) - 2
    assert empty.rdf.base_iri == "urn:other:"
    assert [iteration.finished_at for iteration in empty.graph.iterations.all()] == [LONG_AGO.at]
    assert {fact.iteration for fact in empty.facts()} == {None}
    assert fact(empty, "Van", "similar_to", "CAR").confidence == 0.6


def test_an_old_dump_does_not_undo_what_came_since(kb):
    car, street, wheel = map(kb.graph.concepts.find, ["car", "street", "wheel"])
    kb.graph.facts.judge(car, fact(kb, "car", "found_in", "street").relation, street, Verdict.CONFIRMED, LONG_AGO)
    kb.graph.facts.judge(wheel, fact(kb, "wheel", "part_of", "car").relation, car, Verdict.REJECTED, LONG_AGO)
    kb.graph.instances.judge(1, Verdict.CONFIRMED, LONG_AGO)
    old = dump(kb, suffix=".old.ttl")
    kb.judge_fact("car", "found_in", "street", "rejected")
    kb.judge_fact("wheel", "part_of", "car", None)
    kb.judge_instance(1, "rejected")
    kb.graph.facts.replace_findings([], 1)
    labels = kb.graph.instances.of_concept(wheel.id, 10)
    replace_labels(kb.graph, [(label.photo_id, label) for label in labels], 1)
    now = dump(kb).read_text()
    kb.rdf.import_file(old)
    assert dump(kb).read_text() == now


def test_hand_written_facts_are_confirmed_with_the_files_name(kb):
    turtle = """
        :kart a neil:Object ; skos:prefLabel "Kart"@de, "go-kart"@en ; skos:altLabel "kart", "karting"@fr ;
            neil:foundIn <scene/raceway> ; neil:kindOf <object/vehicle> ; neil:hasAttribute _:low ; :colour "any" .
        _:low a neil:Attribute ; rdfs:label "low" .
        :auto a neil:Object ; rdfs:label "CAR" ; neil:similarTo :kart ; neil:foundIn <scene/street> .
        <object/van> skos:altLabel "minivan" .
        [] a neil:Fact ; rdf:subject <object/wheel> ; rdf:predicate neil:partOf ; rdf:object :kart ;
            neil:confidence 0.5 .
        [] a neil:VetoedFact ; rdf:subject <object/car> ; rdf:predicate neil:similarTo ; rdf:object <object/van> ."""
    assert astuple(load(kb, turtle)) == (2, 5, 7, 0, 0, 1, 0, 0)
    kart = kb.graph.concepts.find("kart")
    assert (kart.name, kart.synonyms, kart.provenance.source) == ("go-kart", ("kart",), Source.IMPORT)
    assert kb.graph.concepts.find("minivan").name == "van"
    for found in [*kb.graph.facts.touching([kart.id]), fact(kb, "car", "found_in", "street")]:
        assert (found.verdict, found.confidence) == (Verdict.CONFIRMED, 1)
        assert astuple(found.verdict_provenance)[:2] == (Source.IMPORT, "mine.ttl")
    assert fact(kb, "car", "similar_to", "van").status is Status.VETOED
    revision = kb.graph.db.revision
    assert astuple(load(kb, turtle)) == (0, 0, 0, 0, 0, 1, 0, 0)
    assert kb.graph.db.revision == revision


def test_a_triple_added_to_a_dump_is_confirmed(kb, empty):
    kb.graph.facts.replace_findings([], 1)
    path = dump(kb)
    path.write_text(path.read_text() + "object:car neil:foundIn scene:street, scene:savanna .")
    empty.rdf.import_file(path)
    assert {(f.object.name, f.verdict) for f in empty.facts()} == {("street", "confirmed"), ("savanna", "confirmed")}


def test_mined_kind_of_gives_way_to_a_written_one(kb):
    load(kb, "<object/vehicle> neil:kindOf <object/car> .")
    assert fact(kb, "car", "kind_of", "vehicle").status is Status.RETRACTED


VETO = "[] a neil:VetoedFact ; rdf:subject :kart ; rdf:predicate neil:foundIn ; rdf:object <scene/raceway>"


@pytest.mark.parametrize(
    ("turtle", "message"),
    [
        (":kart neil:foundIn .", "line 5"),
        ("oops:kart a neil:Object .", "line 5.*oops"),
        (":kart neil:foundin <scene/street> .", "line 5: .*no term neil:foundin. The nearest is neil:foundIn"),
        (':pit a neil:Place ; skos:prefLabel "pit" .', "line 5: .*neil:Place"),
        (":pit a neil:Scene .", "line 5: .*mine/pit> breaks shape:Concept.*needs a name"),
        (':pit a skos:Concept ; skos:prefLabel "pit" .', "line 5: .*shape:Concept.*exactly one of"),
        ("<object/car> a neil:Scene .", "line 5: .*shape:Concept"),
        (':pit a neil:Scene ; skos:prefLabel "pit", "pits" .', "line 5: .*shape:Concept.*altLabel"),
        (':pit a neil:Scene ; skos:prefLabel " " .', "line 5: .*cannot be empty"),
        ("\n\n:kart neil:foundIn <scene/stret> .", "line 7: .*stret> breaks shape:FoundIn"),
        (':kart neil:foundIn "street" .', "line 5: .*'street' breaks shape:FoundIn"),
        ("<scene/street> neil:partOf :kart .", "line 5: .*shape:ObjectRelation"),
        (":kart neil:hasAttribute <object/car> .", "line 5: .*shape:HasAttribute"),
        (":kart neil:partOf :kart .", "line 5: .*itself"),
        (":kart neil:kindOf <object/van> .\n<object/van> neil:kindOf :kart .", "line 6: .*cycle"),
        (VETO + " .", "line 4: .*both states and vetoes"),
        (VETO + " ;\n neil:confidence 7 .", "line 6: .*shape:Fact.*between 0 and 1"),
        (VETO + ' ; neil:support "many"^^<http://www.w3.org/2001/XMLSchema#integer> .', "line 5: .*shape:Fact"),
        (VETO.replace("foundIn", "partOf") + " .", "line 5: .*joins object to object"),
        ("[] rdf:subject :kart ; rdf:predicate neil:partOf .", "line 5: .*none of its classes"),
        (":kart :said <<( :a :b :c )>> .", "line 5: Quoted triples"),
        pytest.param(":a :b " + "<<( :a :b " * 5000 + ":c" + " )>>" * 5000 + " .", "Quoted triples", id="deep"),
    ],
)
def test_a_fault_is_named_and_nothing_changes(kb, turtle, message):
    revision = kb.graph.db.revision
    with pytest.raises(InvalidInputError, match=f"mine.ttl.*{message}"):
        load(kb, KART + turtle)
    assert kb.graph.db.revision == revision
    assert not kb.graph.concepts.named("go-kart")


@pytest.mark.parametrize(
    ("sound", "damaged", "message"),
    [
        ('"0.7311"^^xsd:double', "7.5", "between 0 and 1"),
        ('"track 3.png"', '"../../track.png"', "below a folder"),
        ('"track 3.png"', '"/home/track.png"', "below a folder"),
        (f'neil:box "{CAR}"', 'neil:box "1,2,nan,4"', "x,y,width,height"),
        ("neil:width 160", "neil:width 0", "whole number from 1"),
        ("oa:hasBody object:wheel", "oa:hasBody object:tyre", "not a concept"),
    ],
)
def test_a_damaged_dump_is_refused_at_its_line(kb, empty, sound, damaged, message):
    path = dump(kb)
    before, _, after = path.read_text().rpartition(sound)
    path.write_text(before + damaged + after)
    empty.create()
    with pytest.raises(InvalidInputError, match=f"line {before.count(chr(10)) + 1}: .*{message}"):
        empty.rdf.import_file(path)
    assert (empty.concepts(), empty.graph.photos.count(), empty.graph.iterations.all()) == ([], 0, [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.ttl", b"", "no concept and no fact"),
        ("other.ttl", b"<urn:a> <urn:b> <urn:c> .", "no concept and no fact"),
        ("wide.ttl", KART.encode("utf-16"), "not UTF-8"),
        ("cut.ttl.gz", gzip.compress(PREFIXES.encode())[:-9], "Cannot read"),
        ("plain.ttl.gz", PREFIXES.encode(), "Not a gzipped file"),
        ("deep.jsonld", b'{"urn:a":' * 30_000 + b"1" + b"}" * 30_000, "nested"),
        ("missing.ttl", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_makes_no_base(empty, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInputError, match=message):
        empty.rdf.import_file(tmp_path / name)
    assert not empty.folder.exists()


def test_a_file_saved_on_windows_is_read(kb, tmp_path):
    (tmp_path / "MINE.TTL").write_text(PREFIXES + KART, "utf-8-sig", newline="\r\n")
    assert kb.rdf.import_file(tmp_path / "MINE.TTL").facts == 1


def test_a_remote_context_is_never_fetched(kb, tmp_path, listener):  # noqa: F811
    for context in (listener.url, [{}, listener.url], {"@version": 1.1, "@import": listener.url}):
        (tmp_path / "remote.jsonld").write_text(json.dumps({"@context": context, "@id": "urn:a", "name": "b"}))
        with pytest.raises(InvalidInputError, match="fetches no remote @context"):
            kb.rdf.import_file(tmp_path / "remote.jsonld")
    assert listener.requests == []


@given(st.text('[]{}"\\a', max_size=30), st.integers(1, 9), st.sampled_from([3, 4]))
def test_json_depth_ignores_strings_wherever_chunks_end(text, chunk, depth):
    document = json.dumps([text, {text: [text] if depth == 3 else [[text]]}, text])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nesting, "_CHUNK", chunk)
        patch.setattr(nesting, "MAX_JSON_DEPTH", depth)
        nesting.check_json(io.StringIO(document))
        patch.setattr(nesting, "MAX_JSON_DEPTH", depth - 1)
        with pytest.raises(SyntaxError):
            nesting.check_json(io.StringIO(document))


def test_the_command_prints_counts_and_refuses_cleanly(kb, empty, neil, tmp_path):
    assert "Facts: 10\n" in neil("import", dump(kb, "jsonld", ".json"), "--kb", empty.folder).stdout
    (tmp_path / "bad.ttl").write_text(PREFIXES + ":pit a neil:Scene .")
    assert "bad.ttl, line 4" in neil("import", tmp_path / "bad.ttl", "--kb", empty.folder, refused=True).stderr


def test_the_command_takes_other_json_for_coco(kb, neil, tmp_path):
    coco = {
        "images": [{"id": 1, "file_name": "track 0.png", "width": 160, "height": 120}],
        "categories": [{"id": 1, "name": "van"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 40]}],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    assert 1 in json.loads(neil("import", tmp_path / "boxes.json", "--json", "--kb", kb.folder).stdout).values()
    (judged,) = kb.graph.instances.judged_by_photo().values()
    assert [instance.box for instance in judged] == [Box(1, 2, 30, 40)]


def test_a_renamed_concept_keeps_its_iri_and_a_photo_its_credit(kb, empty):
    kb.vocabulary.rename("van", "minibus")
    credit = Credit(
        "CC BY 4.0", "https://licences.example/by/4.0/", 'A "name"', "", "https://photos.example/1", "Openverse"
    )
    Credits(kb.graph.db).add(1, credit)
    path = dump(kb)
    assert empty.rdf.import_file(path).ignored_triples == 0
    assert empty.graph.concepts.find("minibus").slug == "van"
    assert Credits(empty.graph.db).all() == {1: credit}

    path.write_text(path.read_text().replace("https://photos.example/1", "javascript:alert"))
    with pytest.raises(InvalidInputError, match="not an http or https URL"):
        empty.rdf.import_file(path)
