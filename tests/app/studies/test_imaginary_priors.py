import json
from dataclasses import replace
from importlib.resources import files

import pyshacl
import pytest
import rdflib

from neil import KnowledgeBase
from neil.ontology import InvalidInputError, Prior, Provenance, Source, Term
from tests.support.small_study import SIZE, add_study, answer_as_model, take_part


@pytest.fixture
def priors(kb):
    add_study(kb, 'car "1"')
    take_part(kb, cohort="São Paulo/SP", study='car "1"')
    answer_as_model(kb, study='car "1"')
    return [kb.imagine.attach('car "1"', cohort="São Paulo/SP"), kb.imagine.attach('car "1"', observer="model")]


def base_in_space(folder, space, size=SIZE):
    kb = KnowledgeBase(folder)
    [bus] = kb.add_concepts([Term("bus")])
    kb.graph.concepts.set_priors([Prior(bus.id, space, Provenance(Source.NAME, "bus"), bytes(4 * (size + 1)))])
    return kb


def test_attaching_again_replaces_the_prior(kb, priors):
    again = kb.imagine.attach('car "1"', observer="model", angle=10)
    assert kb.imagine.priors.all() == [priors[0], again] and (again.id, again.angle) == (priors[1].id, 10)
    for angle in (-1, 91, float("nan")):
        with pytest.raises(InvalidInputError, match="from 0 to 90 degrees"):
            kb.imagine.attach('car "1"', angle=angle)


def test_a_prior_moves_to_a_base_of_the_same_space_and_no_other(kb, priors, tmp_path):
    kb.imagine.export_prior(priors[1].id, tmp_path / "car.json")
    assert "model-labelled" in (tmp_path / "car.json").read_text()
    same = base_in_space(tmp_path / "same", "region:test")
    moved = same.imagine.import_prior(tmp_path / "car.json")
    assert replace(moved, id=priors[1].id, concept_id=priors[1].concept_id) == priors[1]
    revision = same.graph.db.revision
    assert same.imagine.import_prior(tmp_path / "car.json") == moved and same.graph.db.revision == revision

    for space, size, reason in (("region:other", SIZE, "region:test.*region:other"), ("region:test", 4, "5 numbers")):
        other = base_in_space(tmp_path / str(size), space, size)
        with pytest.raises(InvalidInputError, match=reason):
            other.imagine.import_prior(tmp_path / "car.json")
        assert [concept.name for concept in other.concepts()] == ["bus"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": "other"}, "At format"),
        ({"vector": [0] * (SIZE + 1)}, "no direction"),
        ({"vector": [float("nan")] * (SIZE + 1)}, "At vector.0"),
        ({"angle": 120}, "from 0 to 90"),
        ({"template": "PHN2Zz4="}, "not a photo"),
        ({"origin": {"observer": "people"}}, "a prior from people names none"),
        ({"origin": {"made_at": "soon"}}, "At origin.made_at"),
    ],
)
def test_a_damaged_file_is_refused(kb, priors, change, reason):
    file = json.loads(kb.imagine.prior_json(priors[1]))
    file |= change | {"origin": file["origin"] | change.get("origin", {})}
    with pytest.raises(InvalidInputError, match=reason):
        kb.imagine.import_prior("car.json", content=json.dumps(file).encode())
    assert kb.imagine.priors.all() == priors


def test_rdf_has_the_provenance_and_no_participant(kb, priors, tmp_path, caplog):
    kb.export("turtle", tmp_path / "base.ttl")
    text = (tmp_path / "base.ttl").read_text()
    assert not any(one.pseudonym in text for one in kb.imagine.participants('car "1"'))
    dump = rdflib.Graph().parse(data=text)
    shapes = rdflib.Graph().parse(data=files("neil.ontology").joinpath("shapes.ttl").read_text())
    conforms, _, report = pyshacl.validate(dump, shacl_graph=shapes)
    assert conforms, report
    rows = dump.query(
        """SELECT ?study ?label ?trials ?space WHERE {
            ?prior neil:priorOf object:car ; prov:wasGeneratedBy/rdfs:label ?study ; neil:trialCount ?trials ;
                   prov:wasAttributedTo/rdfs:comment ?label ; neil:featureSpace ?space } ORDER BY ?trials"""
    )
    assert [tuple(cell.toPython() for cell in row) for row in rows] == [
        ('car "1"', "answered by people", 40, "region:test"),
        ('car "1"', "model-labelled", 80, "region:test"),
    ]

    restored = KnowledgeBase(tmp_path / "restored")
    imported = restored.rdf.import_file(tmp_path / "base.ttl")
    assert (imported.priors, imported.ignored_triples) == (2, 0)
    assert restored.imagine.priors.all() == [replace(prior, template=None) for prior in priors]
    assert kb.rdf.import_file(tmp_path / "base.ttl").priors == 0 and kb.imagine.priors.all() == priors

    imported = base_in_space(tmp_path / "other", "region:other").rdf.import_file(tmp_path / "base.ttl")
    assert (imported.priors, imported.facts) == (0, 10) and "work in region:other" in caplog.text


def test_neo4j_follows_attaching_and_detaching(kb, priors, neo4j):
    def in_neo4j():
        kb.neo4j.sync()
        return neo4j.cypher(
            """MATCH (p:Prior)-[:PRIOR_OF]->(c:Object {base: $base})
               RETURN c.name, p.study, p.label, p.cohort, p.trials, p.angle ORDER BY p.trials""",
            base=kb.graph.id,
        )

    kb.neo4j.connect(neo4j.uri)
    people = ("car", 'car "1"', "answered by people", "São Paulo/SP", 40, 30)
    assert in_neo4j() == in_neo4j() == [people, ("car", 'car "1"', "model-labelled", None, 80, 30)]
    kb.imagine.detach(priors[1].id)
    assert in_neo4j() == [people]
    kb.neo4j.disconnect(remove=True)
    assert neo4j.cypher("MATCH (p:Prior) RETURN p") == []


def test_a_retired_concept_takes_no_prior_and_nor_does_the_heir_of_its_name(kb, priors):
    file = kb.imagine.prior_json(priors[0]).encode()
    kb.vocabulary.retire("car")
    with pytest.raises(InvalidInputError, match='"car" is retired'):
        kb.imagine.import_prior("car.json", content=file)
    kb.vocabulary.add_synonyms("wheel", ["car"])
    with pytest.raises(InvalidInputError, match='"car" is retired'):
        kb.imagine.attach('car "1"')
    assert kb.imagine.priors.all() == priors


def test_a_merged_concept_hands_over_its_study_and_priors(kb, priors):
    heir = kb.vocabulary.merge("car", "zebra")
    assert kb.imagine.attach('car "1"', observer="model").id == priors[1].id
    assert [prior.concept_id for prior in kb.imagine.priors.all()] == [heir.id] * 2
