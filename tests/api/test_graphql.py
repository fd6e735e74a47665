import json
import math
import re
import threading
from importlib.resources import files
from pathlib import Path

import pytest
from graphql import build_schema, get_introspection_query, parse, validate

from neil import KnowledgeBase
from neil.api.graphql import Service, limits
from neil.graph.store.database import Database
from neil.ontology import Box, Kind, Label, Provenance, SkippedFile, Source, Term
from neil.vocabulary.pushing import MAX_PHRASES
from tests.support.graphql_client import Api
from tests.support.labels import replace_labels
from tests.support.small_base import CAR

PUSH = """mutation ($phrases: [PhraseInput!]!) {
    pushVocabulary(phrases: $phrases, by: "a test") {
        added known refused results { phrase outcome reason concept { name kind synonyms } }
    }
}"""


@pytest.fixture
def api(kb):
    return Api(kb)


def sentences(things):
    return [thing["sentence"] for thing in things]


def test_the_committed_schema_is_the_served_one(kb):
    committed = files("neil.api.graphql").joinpath("schema.graphql").read_text("utf-8")
    assert committed == f"{Service(kb)}\n", "Run: neil graphql --schema > api/graphql/schema.graphql"


def test_the_documented_requests_fit_the_schema(kb):
    page = (Path(__file__).parents[2] / "docs" / "graphql.md").read_text("utf-8")
    requests = re.findall(r"```graphql\n(.*?)```", page, re.DOTALL)
    schema = build_schema(str(Service(kb)))
    assert len(requests) >= 5
    assert [error for request in requests for error in validate(schema, parse(request))] == []


# Questions


def test_found_in(api):
    assert api('{ foundIn(scene: "Raceway") { concept { name } confidence support } }')["foundIn"] == [
        {"concept": {"name": "car"}, "confidence": 0.88, "support": 4},
        {"concept": {"name": "race car"}, "confidence": 0.85, "support": 4},
    ]


def test_inferred_answers_are_offered_and_marked(kb, api):
    kb.judge_fact("car", "found_in", "street", "confirmed")
    query = '{ foundIn(scene: "street", inferred: true) { concept { name } inferred fact { id } chain { sentence } } }'
    stored, inferred = api(query)["foundIn"]
    assert (stored["concept"]["name"], stored["inferred"]) == ("car", False) and stored["fact"]
    assert (inferred["concept"]["name"], inferred["inferred"], inferred["fact"]) == ("race car", True, None)
    assert sentences(inferred["chain"]) == ["Race car is a kind of Car", "Car is found in Street"]
    assert len(api('{ foundIn(scene: "street") { inferred } }')["foundIn"]) == 1


def test_an_empty_answer_says_why(api):
    reply = api.service.run(
        '{ foundIn(scene: "savanna") { confidence } ask(question: "what is in savanna") { reason } }'
    )
    assert reply["data"]["foundIn"] == []
    assert reply["extensions"]["notes"] == [reply["data"]["ask"]["reason"]]
    assert "No photo shows Savanna" in reply["data"]["ask"]["reason"]


def test_statements_ask_and_path(api):
    data = api("""{
        parts: statements(relation: PART_OF, object: "Automobile", inferred: true) { sentence inferred }
        places: statements(relation: FOUND_IN, subject: "car") { object { name } }
        ask(question: "what is found in Raceway") { statements { subject { name } } reason }
        path(start: "hubcap", end: "street") { sentence }
        none: path(start: "zebra", end: "car") { sentence }
    }""")
    assert data["parts"] == [
        {"sentence": "Wheel is a part of Car", "inferred": False},
        {"sentence": "Hubcap is a part of Car", "inferred": True},
    ]
    assert [place["object"]["name"] for place in data["places"]] == ["raceway", "street"]
    assert data["ask"]["statements"][0] == {"subject": {"name": "car"}} and data["ask"]["reason"] is None
    assert sentences(data["path"]) == ["Hubcap is a part of Wheel", "Wheel is a part of Car", "Car is found in Street"]
    assert data["none"] == []


# The graph


def test_facts_in_both_directions(api):
    def facts(name, arguments):
        data = api(f'{{ concept(name: "{name}") {{ facts({arguments}) {{ nodes {{ sentence }} }} }} }}')
        return sentences(data["concept"]["facts"]["nodes"])

    assert facts("wheel", "direction: OUTGOING") == ["Wheel is a part of Car", "Wheel is/has Round"]
    assert facts("wheel", "direction: INCOMING") == ["Hubcap is a part of Wheel"]
    assert facts("wheel", "relation: PART_OF") == ["Wheel is a part of Car", "Hubcap is a part of Wheel"]
    assert facts("van", "direction: OUTGOING") == facts("van", "direction: INCOMING") == ["Car looks similar to Van"]


def test_a_fact_with_its_evidence_geometry_and_history(api):
    [fact] = api("""{ facts(first: 1) { nodes {
        family iteration iri provenance { source } geometry { feature mean } history { event iteration }
        evidence(first: 2) { photo { name } subject { box { width } url } object { box { width } } }
    } } }""")["facts"]["nodes"]
    assert (fact["family"], fact["iteration"], fact["provenance"]["source"]) == ("object-object", 0, "LEARNER")
    assert fact["iri"].endswith("fact/object/wheel/part_of/object/car")
    assert fact["geometry"][2] == {"feature": "size", "mean": -2.5}
    assert fact["history"] == [{"event": "found", "iteration": 0}]
    first, _ = fact["evidence"]
    assert first["photo"]["name"] == "track 0.png"
    assert (first["subject"]["box"]["width"], first["object"]["box"]["width"]) == (24.25, 120)
    assert first["subject"]["url"].endswith("box=30,65,24.25,24")


def test_a_concept_with_its_instances_subcategories_and_priors(api):
    car = api("""{ concept(name: "AUTOMOBILE") {
        name synonyms provenance { source detail } priors { space dimensions vector provenance { source } }
        subcategories { size icon { photo { name } box { x } } instances { totalCount } }
        instances(first: 1) { totalCount nodes { score trains terms { name value concept { name } } } }
    } }""")["concept"]
    assert (car["name"], car["synonyms"], car["provenance"]["detail"]) == ("car", ["automobile"], "words.csv")
    assert car["priors"] == [
        {"space": "test-space", "dimensions": 4, "vector": [0] * 4, "provenance": {"source": "NAME"}}
    ]
    assert car["subcategories"] == [
        {"size": 4, "icon": {"photo": {"name": "track 0.png"}, "box": {"x": CAR.x}}, "instances": {"totalCount": 4}}
    ]
    [instance] = car["instances"]["nodes"]
    assert car["instances"]["totalCount"] == 4 and instance["trains"]
    assert [term["concept"] for term in instance["terms"]] == [None, {"name": "wheel"}]
    log_odds = sum(term["value"] for term in instance["terms"])
    assert instance["score"] == pytest.approx(1 / (1 + math.exp(-log_odds)), abs=1e-4)


def test_things_by_id_and_the_state_of_the_base(api, kb, tmp_path):
    kb.graph.photos.record_skipped([SkippedFile(tmp_path / "photos" / "torn.jpg", "damaged photo")])
    data = api("""{
        concept(id: 1) { name } fact(id: 1) { sentence } instance(id: 1) { iri photo { digest } }
        photo(id: 2) { name width url(size: 64) instances { nodes { concept { name } box { x } } } }
        concepts(containing: "MOBIL") { nodes { name } } scenes: concepts(kind: SCENE) { totalCount }
        iterations { nodes { number instances } }
        status { photos instances facts { name count } lastIteration { number } skipped { name reason } }
    }""")
    assert data["concept"] == data["concepts"]["nodes"][0] == {"name": "car"}
    assert data["fact"] == {"sentence": "Wheel is a part of Car"}
    assert data["instance"]["photo"]["digest"] in data["instance"]["iri"]
    assert data["photo"]["instances"]["nodes"][0] == {"concept": {"name": "raceway"}, "box": None}
    assert data["scenes"] == {"totalCount": 3}
    assert data["iterations"]["nodes"] == [{"number": 0, "instances": 20}]
    assert (data["status"]["photos"], data["status"]["instances"]) == (4, 20)
    assert data["status"]["skipped"] == [{"name": "torn.jpg", "reason": "damaged photo"}]
    assert str(tmp_path) not in json.dumps(data)


def test_cursors_lead_through_a_list(api):
    query = """query ($after: String) { instances(first: 7, after: $after) {
        edges { cursor node { id } } pageInfo { hasNextPage hasPreviousPage endCursor }
    } }"""
    pages = [api(query)["instances"]]
    while pages[-1]["pageInfo"]["hasNextPage"]:
        pages.append(api(query, after=pages[-1]["pageInfo"]["endCursor"])["instances"])
    assert [int(edge["node"]["id"]) for page in pages for edge in page["edges"]] == list(range(1, 21))
    assert [page["pageInfo"]["hasPreviousPage"] for page in pages] == [False, True, True]
    assert pages[0]["edges"][-1]["cursor"] == pages[0]["pageInfo"]["endCursor"]


def test_the_number_of_sql_statements_does_not_grow_with_the_reply(api, kb, monkeypatch):
    car = kb.graph.concepts.find("car")
    photos = [kb.graph.photos.add(f"{number:064x}", 160, 120, f"{number}.jpg") for number in range(60)]
    labels = [(photo, Label(concept.id, CAR, 0.8)) for photo in photos for concept in (car, *kb.concepts()[3:6])]
    replace_labels(kb.graph, labels, 0)
    statements = []
    execute = Database.execute
    monkeypatch.setattr(Database, "execute", lambda db, sql, *rest: statements.append(sql) or execute(db, sql, *rest))

    def count(first):
        statements.clear()
        query = """query ($first: Int) { concepts(first: $first) { nodes {
            iri priors { space } subcategories { icon { url } }
            facts(first: $first) { totalCount nodes { history { event } evidence { photo { name } } } }
            instances(first: $first) { nodes {
                iri crop { url } terms { concept { name } } photo { instances(first: 3) { nodes { concept { name } } } }
            } }
        } } }"""
        return len(json.dumps(api(query, first=first))), len(statements)

    (small_reply, few), (large_reply, many) = count(1), count(100)
    assert large_reply > 50 * small_reply
    assert many <= few + 2 <= 25


def test_a_query_sees_one_state_while_another_connection_commits(api, kb, monkeypatch):
    by_ids = kb.graph.photos.by_ids

    def commit_midway(ids):
        learner = threading.Thread(target=replace_labels, args=(kb.graph, [], 1))
        learner.start()
        learner.join()
        return by_ids(ids)

    monkeypatch.setattr(kb.graph.photos, "by_ids", commit_midway)
    query = "{ photos(first: 1) { nodes { instances { totalCount } } } }"
    assert api(query)["photos"]["nodes"] == [{"instances": {"totalCount": 5}}]
    assert api(query)["photos"]["nodes"] == [{"instances": {"totalCount": 0}}]


# Mutations


def test_push_vocabulary_says_what_became_of_each_phrase(api, kb):
    phrases = [
        {"name": " Pit  lane ", "kind": "SCENE", "synonyms": ["pits"]},
        {"name": "helmet"},
        {"name": "HELMET"},
        {"name": "Raceway", "synonyms": ["circuit"]},
        {"name": "automobile"},
        {"name": "orange", "kind": "ATTRIBUTE"},
        {"name": "orange"},
        *({"name": name} for name in ["", "_", "x" * 201, "bell\a", "half \ud83d"]),
        {"name": "kerb", "synonyms": [" "]},
    ]
    report = api(PUSH, phrases=phrases)["pushVocabulary"]
    assert (report["added"], report["known"], report["refused"]) == (3, 4, 6)
    assert [result["phrase"] for result in report["results"]] == [phrase["name"] for phrase in phrases]
    assert [(result["outcome"], *result["concept"].values()) for result in report["results"][:7]] == [
        ("ADDED", "Pit lane", "SCENE", ["pits"]),
        ("ADDED", "helmet", "OBJECT", []),
        ("KNOWN", "helmet", "OBJECT", []),
        ("KNOWN", "raceway", "SCENE", ["circuit"]),
        ("KNOWN", "car", "OBJECT", ["automobile"]),
        ("ADDED", "orange", "ATTRIBUTE", []),
        ("KNOWN", "orange", "OBJECT", []),
    ]
    causes = ["empty", "no letter", "longer than 200", "control character", "control character", "empty"]
    for result, cause in zip(report["results"][7:], causes, strict=True):
        assert result["outcome"] == "REFUSED" and result["concept"] is None and cause in result["reason"]
    assert kb.graph.concepts.find("pits").provenance.detail == "a test"
    assert api(PUSH, phrases=phrases)["pushVocabulary"]["added"] == 0


def test_the_largest_batch_fits_the_budget_and_a_larger_one_changes_nothing(tmp_path):
    api = Api(kb := KnowledgeBase(tmp_path / "new"))
    phrases = [{"name": f"thing {number}"} for number in range(MAX_PHRASES + 1)]
    assert api(PUSH, phrases=phrases[1:])["pushVocabulary"]["added"] == MAX_PHRASES
    assert "at most 5,000 phrases" in api.error(PUSH, phrases=phrases)["message"]
    assert len(kb.concepts()) == MAX_PHRASES


def test_verdicts_on_facts(api):
    fact = 'subject: "car", relation: FOUND_IN, object: "raceway"'
    data = api(f"""mutation {{
        veto: judgeFact({fact}, verdict: REJECTED, by: "a test") {{ status verdictProvenance {{ source detail }} }}
        new: judgeFact(subject: "zebra", relation: FOUND_IN, object: "raceway", verdict: CONFIRMED) {{ confidence }}
    }}""")
    assert data["veto"] == {"status": "VETOED", "verdictProvenance": {"source": "PERSON", "detail": "a test"}}
    assert data["new"] == {"confidence": 1}
    data = api('{ foundIn(scene: "raceway") { concept { name } } facts(status: VETOED) { nodes { sentence } } }')
    assert [found["concept"]["name"] for found in data["foundIn"]] == ["zebra", "race car"]
    assert sentences(data["facts"]["nodes"]) == ["Car is found in Raceway"]
    assert (
        api(f"mutation {{ withdrawFactVerdict({fact}) {{ status }} }}")["withdrawFactVerdict"]["status"] == "BELIEVED"
    )


def test_each_mutation_of_a_request_answers_with_its_own_effect(api):
    counts = "verdict concept { instances { totalCount } rejected: instances(verdict: REJECTED) { totalCount } }"
    data = api(f"""mutation {{
        judgeInstance(id: 1, verdict: REJECTED) {{ {counts} }} withdrawInstanceVerdict(id: 1) {{ {counts} }}
    }}""")
    assert [(r["verdict"], *(page["totalCount"] for page in r["concept"].values())) for r in data.values()] == [
        ("REJECTED", 3, 1),
        (None, 4, 0),
    ]


def test_a_kind_settles_an_ambiguous_name(api, kb):
    kb.add_concepts([Term("street")])
    judge = 'mutation ($kind: Kind) { judgeFact(subject: "street", subjectKind: $kind, relation: HAS_ATTRIBUTE, '
    judge += 'object: "outdoor", verdict: CONFIRMED) { family } }'
    assert api.error(judge)["code"] == api.error('{ concept(name: "street") { id } }')["code"] == "AMBIGUOUS_NAME"
    assert api(judge, kind="SCENE")["judgeFact"]["family"] == "scene-attribute"
    assert api('{ concept(name: "street", kind: OBJECT) { kind } }')["concept"]["kind"] == "OBJECT"


# Errors and limits


def test_an_unknown_name_gets_the_nearest(api):
    error = api.error('{ foundIn(scene: "racewya") { confidence } }')
    assert (error["code"], error["nearest"][0]) == ("UNKNOWN_NAME", "raceway")


def nested(levels):
    return "{ photo(id: 1) " + "{ instances(first: 1) { nodes { photo " * levels + "{ id }" + " } } }" * levels + " }"


REFUSALS = [
    ("{ photo(id: 99) { id } }", "NOT_FOUND", "no photo 99"),
    ("{ learningJob { id } }", "NOT_FOUND", "No learning job"),
    ('{ photo(id: "99999999999999999999") { id } }', "INVALID_INPUT", "not an id"),
    ("{ concept { id } }", "INVALID_INPUT", "`name` or its `id`"),
    ('{ photos(after: "page 2") { totalCount } }', "INVALID_INPUT", "not a cursor"),
    ('{ labelPhoto(photo: "cat.jpg") { name } }', "INVALID_INPUT", "multipart"),
    ("mutation { startLearning(iterations: -1) { id } }", "INVALID_INPUT", "from 0 to"),
    (
        'mutation { judgeFact(subject: "vehicle", relation: KIND_OF, object: "vehicle", verdict: CONFIRMED) { id } }',
        "INVALID_INPUT",
        "to itself",
    ),
    ("{ photos {", "INVALID_QUERY", "Syntax Error"),
    ("{ photo(id: 1) { path } }", "INVALID_QUERY", "Cannot query field"),
    ('mutation { startLearning(photos: "holiday") { id } }', "INVALID_QUERY", "Unknown argument"),
    ("query ($id: ID!) { photo(id: $id) { id } }", "INVALID_QUERY", "$id"),
    (nested(4), "INVALID_QUERY", "depth of 12"),
    (nested(600), "INVALID_QUERY", "nested too deeply"),
    ("{ ...f0 }" + "".join(f" fragment f{n} on Query {{ ...f{n + 1} }}" for n in range(1200)), "INVALID_QUERY", "deep"),
    ("{" + " ".join(f"a{n}: __typename" for n in range(51)) + "}", "INVALID_QUERY", "51 aliases"),
    ("{" + "a" * 101 + ": __typename }", "INVALID_QUERY", "alias is longer"),
    ("{" + " __typename" * 10_001 + "}", "INVALID_QUERY", "10000 tokens"),
    ("{ photos(first: 501) { totalCount } }", "LIMIT_EXCEEDED", "from 0 to 500"),
    ("{ concepts { nodes { facts(first: -1) { totalCount } } } }", "LIMIT_EXCEEDED", "from 0 to 500"),
    ('{ ask(question: "' + "why " * 300 + '") { reason } }', "LIMIT_EXCEEDED", "1,000 characters"),
]


def test_refusals_have_a_code_and_name_the_cause(api, caplog):
    for query, code, cause in REFUSALS:
        error = api.error(query)
        assert error["code"] == code and cause in error["message"], (query[:80], error)
    assert api.error("query ($n: String!) { concept(name: $n) { id } }", n="\ud83d")["code"] == "INVALID_INPUT"
    assert not caplog.records


def test_requests_within_the_limits_pass(api):
    assert api(nested(3))["photo"]
    assert api(get_introspection_query())["__schema"]["subscriptionType"]["name"] == "Subscription"
    assert len(api("{ facts(first: 500) { nodes { status subject { name } } } }")["facts"]["nodes"]) == 10


def test_nested_lists_share_one_budget(api, kb):
    [crowd] = kb.graph.concepts.add([Term("crowd", Kind.OBJECT)], Provenance(Source.PERSON))
    replace_labels(kb.graph, [(1, Label(crowd.id, Box(x, 0, 5, 5), 0.9)) for x in range(300)], 0)
    query = """query ($inner: Int) { concept(name: "crowd") { instances(first: 300) { nodes {
        photo { instances(first: $inner) { nodes { id } } }
    } } } }"""
    assert len(api(query, inner=2)["concept"]["instances"]["nodes"]) == 300
    error = api.error(query, inner=limits.MAX_PAGE_SIZE)
    assert error["code"] == "LIMIT_EXCEEDED" and "100,000" in error["message"]


def test_a_fault_is_logged_and_not_served(api, kb, caplog):
    kb.graph.db.execute("DROP TABLE evidence")
    error = api.error("{ facts(first: 1) { nodes { evidence { score } } } }")
    assert error["code"] == "INTERNAL" and "evidence" not in error["message"]
    assert "no such table: evidence" in caplog.text


# The command


def test_the_command_prints_the_standard_reply(neil, kb):
    query = "query ($scene: String!) { foundIn(scene: $scene) { concept { name } } }"
    result = neil("graphql", "-", "--variables", '{"scene": "Street"}', "--kb", kb.folder, input="\ufeff" + query)
    assert json.loads(result.stdout) == {"data": {"foundIn": [{"concept": {"name": "car"}}]}}


def test_the_command_creates_a_base_only_to_write(neil, tmp_path):
    folder = tmp_path / "new"
    result = neil("graphql", "{ status { photos } }", "--kb", folder, refused=True)
    assert json.loads(result.stdout)["errors"][0]["extensions"] == {"code": "NOT_FOUND"}
    assert "no knowledge base" in result.stderr and not folder.exists()
    neil("graphql", 'mutation { pushVocabulary(phrases: [{name: "kite"}]) { added } }', "--kb", folder)
    assert [concept.name for concept in KnowledgeBase(folder).concepts()] == ["kite"]


def test_the_command_refuses_what_it_cannot_run(neil, kb):
    assert "needs a server" in neil("graphql", "subscription { learningProgress { id } }", refused=True).stderr
    assert "not JSON" in neil("graphql", "{ __typename }", "--variables", "{", refused=True).stderr
