"""GraphQL, SPARQL and Cypher give the same answers to the same questions."""

import pytest

from tests.support.graphql_client import Api

# For each question: GraphQL, the way from its reply to rows, SPARQL and Cypher.
QUESTIONS = {
    "What is found in Raceway?": (
        '{ foundIn(scene: "Raceway") { concept { name } confidence support } }',
        lambda data: [(f["concept"]["name"], f["confidence"], f["support"]) for f in data["foundIn"]],
        """SELECT ?name ?confidence ?support {
             ?object neil:foundIn scene:raceway ; skos:prefLabel ?name .
             [] rdf:subject ?object ; rdf:predicate neil:foundIn ; rdf:object scene:raceway ;
                neil:confidence ?confidence ; neil:support ?support }""",
        "MATCH (object)-[f:FOUND_IN]->(:Scene {name: 'raceway'}) RETURN object.name, f.confidence, f.support",
    ),
    "What looks like a van?": (
        '{ statements(relation: SIMILAR_TO, subject: "van") { object { name } } }',
        lambda data: [(s["object"]["name"],) for s in data["statements"]],
        "SELECT ?name { object:van neil:similarTo/skos:prefLabel ?name }",
        "MATCH (:Object {name: 'van'})-[:SIMILAR_TO]-(other) RETURN other.name",
    ),
    "What is a kind of vehicle, at any remove?": (
        '{ statements(relation: KIND_OF, object: "vehicle", inferred: true) { subject { name } } }',
        lambda data: [(s["subject"]["name"],) for s in data["statements"]],
        "SELECT ?name { ?kind neil:kindOf+ object:vehicle ; skos:prefLabel ?name }",
        "MATCH (kind)-[:KIND_OF*]->(:Object {name: 'vehicle'}) RETURN DISTINCT kind.name",
    ),
    "Which facts are believed?": (
        "{ facts(first: 50) { nodes { iri confidence } } }",
        lambda data: [(f["iri"], f["confidence"]) for f in data["facts"]["nodes"]],
        "SELECT ?fact ?confidence { ?fact a neil:Fact ; neil:confidence ?confidence }",
        "MATCH (:Concept)-[fact]->(:Concept) RETURN fact.iri, fact.confidence",
    ),
    "Which photos show a car?": (
        '{ concept(name: "car") { instances { nodes { iri score photo { name } } } } }',
        lambda data: [(i["iri"], i["score"], i["photo"]["name"]) for i in data["concept"]["instances"]["nodes"]],
        "SELECT ?i ?score ?name { ?i oa:hasBody object:car ; neil:score ?score ; neil:photo/neil:fileName ?name }",
        "MATCH (photo:Photo)-[s:SHOWS]->(:Object {name: 'car'}) RETURN s.iri, s.score, photo.name",
    ),
    "Which photos are the evidence for what is part of what?": (
        "{ facts(relation: PART_OF) { nodes { iri evidence { photo { iri } } } } }",
        lambda data: [(f["iri"], e["photo"]["iri"]) for f in data["facts"]["nodes"] for e in f["evidence"]],
        """SELECT ?fact ?photo {
             ?fact a neil:Fact ; rdf:predicate neil:partOf ; neil:evidence/prov:wasDerivedFrom ?photo }""",
        "MATCH ()-[fact:PART_OF]->(), (photo:Photo) WHERE photo.neil_id IN fact.evidence RETURN fact.iri, photo.iri",
    ),
}


@pytest.fixture
def agreed_answers(kb, neo4j):
    kb.neo4j.connect(neo4j.uri)
    api = Api(kb)

    def agreed_answers():
        kb.neo4j.sync()
        answers = {}
        for question, (graphql, rows_of, sparql, cypher) in QUESTIONS.items():
            answers[question] = answer = sorted(rows_of(api(graphql)))
            assert answer, question
            assert sorted(tuple(row.values()) for row in kb.rdf.sparql(sparql).rows()) == answer, question
            assert sorted(neo4j.cypher(cypher)) == answer, question
        return answers

    return agreed_answers


def test_all_three_agree_before_and_after_edits(kb, neo4j, agreed_answers):
    before = agreed_answers()
    assert before["What is found in Raceway?"] == [("car", 0.88, 4), ("race car", 0.85, 4)]

    neo4j.cypher("MATCH ({name: 'race car'})-[fact:FOUND_IN]->() SET fact.verdict = 'rejected'")
    neo4j.cypher("MATCH (van {name: 'van'}), (raceway {name: 'raceway'}) MERGE (van)-[:FOUND_IN]->(raceway)")
    kb.judge_fact("van", "kind_of", "vehicle", "confirmed")
    kb.judge_fact("van", "similar_to", "race car", "confirmed")
    kb.judge_fact("hubcap", "part_of", "wheel", "rejected")
    kb.judge_instance(kb.graph.instances.of_concept(kb.graph.concepts.find("car").id, 1)[0].id, "rejected")

    after = agreed_answers()
    assert after["What is found in Raceway?"] == [("car", 0.88, 4), ("van", 1, 0)]
    assert all(after[question] != before[question] for question in QUESTIONS)
