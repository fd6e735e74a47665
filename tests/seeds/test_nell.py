"""NELL's dumps and plain lists become candidates: repeatably, with their provenance, and all or not at all."""

import csv
import gzip
import io
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase
from neil.ontology import InvalidInputError, Kind, NeilError, Source, Term
from neil.ontology.candidates import Belief
from neil.seeds.nell import categories, phrases
from neil.seeds.nell.phrases import choose
from tests.support.graphql_client import Api

HEADER = "Entity\tRelation\tValue\tIteration of Promotion\tProbability\tSource"
PUSH = """mutation($phrases: [PhraseInput!]!, $hearsay: Boolean! = false) {
    pushVocabulary(phrases: $phrases, hearsay: $hearsay) { added known refused candidates
        results { outcome reason concept { name } candidate { name kind beliefs { category iteration } } } } }"""


def belief(name, category, iteration=1100, probability=0.95):
    return f'concept:{category}:{name}\tgeneralizations\tconcept:{category}\t{iteration}\t{probability}\t"a quote'


ROWS = [
    belief("Fire_Engines", "vehicle"),
    belief("zebras", "mammal"),
    belief("automobiles", "vehicle"),
    belief("attics", "room"),
    belief("purple", "color"),
    belief("acme", "company"),
    "concept:company:acme\tconcept:companyceo\tconcept:ceo:someone\t1100\t0.9\tsource",
]
DUMP = "\n".join([HEADER, *ROWS, ""])
NEW = {("fire engine", Kind.OBJECT), ("attic", Kind.SCENE), ("purple", Kind.ATTRIBUTE)}


@pytest.fixture
def feed(kb, tmp_path):
    def feed(content, **options):
        path = tmp_path / "beliefs.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return kb.vocabulary.feed(path, **options)

    return feed


def resaved(dump, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(line.split("\t") for line in dump.splitlines())
    return text.getvalue()


def waiting(kb):
    return {(candidate.name, candidate.kind) for candidate in kb.vocabulary.candidates()}


@pytest.mark.parametrize(
    ("phrase", "category", "expected"),
    [
        ("Traffic_Lights", "", ("traffic light", "object")),
        ("Grip001", "", ("grip", "object")),
        ("mice", "mammal", ("mouse", "object")),
        ("bus", "vehicle", ("bus", "object")),
        ("oak_leaves", "plant", ("oak leaf", "object")),
        ("T-Shirts", "clothing", ("t-shirt", "object")),
        ("shinguards", "sportsequipment", ("shinguard", "object")),
        ("rose", "plant", ("rose", "object")),
        ("jeans", "clothing", ("jeans", "object")),
        ("three_large_cows", "mammal", ("cow", "object")),
        ("kitchens", "buildingfeature", ("kitchen", "scene")),
        ("pine forests", "", ("pine forest", "scene")),
        ("Red", "", ("red", "attribute")),
        ("acme", "company", categories.ORGANISATION),
        ("Acme Inc.", "", categories.ORGANISATION),
        ("someone", "politician", categories.PERSON),
        ("Microsoft", "", phrases.PROPER_NAME),
        ("north_america", "mammal", phrases.PROPER_NAME),
        ("democracy", "", categories.ABSTRACTION),
        ("joy", "emotion", categories.ABSTRACTION),
        ("thing", "categoryofthefuture", categories.OTHER),
        ("_", "mammal", phrases.NO_WORD),
        ("n100_rooms", "room", phrases.NOT_WORDS),
        ("how_to_feed_fish", "fish", phrases.NOT_A_NAME),
    ],
)
def test_phrases_are_normalised_and_typed_or_turned_away(phrase, category, expected):
    assert choose(phrase, category) == expected


@given(st.text(), st.sampled_from(["", "mammal", "room"]))
def test_any_text_gives_a_reason_or_a_name_that_a_concept_may_have(phrase, category):
    choice = choose(phrase, category)
    assert isinstance(choice, str) or Term(choice[0]).name == choice[0]


def test_a_dump_gives_candidates_and_no_concept(kb, feed):
    concepts = kb.concepts()
    fed = feed(DUMP)
    assert (fed.rows, fed.accepted, fed.refused, fed.relations, fed.bad, fed.new_candidates) == (7, 5, 1, 1, 0, 3)
    assert [(r.reason, r.examples) for r in fed.refusals] == [(categories.ORGANISATION, ["concept:company:acme"])]
    assert waiting(kb) == NEW and kb.concepts() == concepts
    [engine] = kb.vocabulary.candidates("object")
    assert engine.beliefs == (Belief("vehicle", "concept:vehicle:Fire_Engines", 1100, 0.95),)
    assert (engine.provenance.source, engine.provenance.detail) == (Source.NELL, "beliefs.csv")


def test_feeding_again_changes_nothing_but_a_later_belief_counts(kb, feed):
    feed(DUMP)
    before = kb.vocabulary.candidates()
    assert feed(DUMP).new_candidates == 0 and kb.vocabulary.candidates() == before
    feed("\n".join([HEADER, belief("attic", "room", 1101, 0.6), belief("attic", "room", 900, 0.99)]))
    assert kb.vocabulary.candidates("scene")[0].beliefs == (Belief("room", "concept:room:attic", 1101, 0.6),)


def test_a_list_does_not_hide_the_entity_that_a_dump_gave(kb, feed):
    feed("rake")
    feed("concept:tool:rake\tgeneralizations\tconcept:tool")
    assert [belief.entity for belief in kb.vocabulary.candidates()[0].beliefs] == ["concept:tool:rake", None]


@pytest.mark.parametrize("quote", ["", '"'], ids=["bare", "from a spreadsheet"])
def test_a_candidate_dump_gives_its_most_probable_pair(kb, feed, quote):
    header = "Entity\tRelation\tValue\tIteration of Candidacy\tCandidate Probability"
    numbers = f"{quote}[1096, 592]{quote}\t{quote}[0.5, 0.75]{quote}"
    feed(f"{header}\nconcept:tool:rake001\tcandidate:generalizations\tconcept:tool\t{numbers}")
    [rake] = kb.vocabulary.candidates()
    assert (rake.name, rake.beliefs) == ("rake", (Belief("tool", "concept:tool:rake001", 592, 0.75),))


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(DUMP.encode()),
        "\ufeff" + DUMP.replace("\n", "\r\n\r\n"),
        "A title\n" + DUMP.replace(HEADER, HEADER.upper()),
        DUMP + DUMP,
        "\n".join(ROWS),
        "\n".join("\t".join(row.split("\t")[2::-1]) for row in DUMP.splitlines()),
        DUMP.replace("a quote", "x" * 700_000),
        "A title\n" + "\n".join(ROWS),
        resaved(DUMP),
        resaved("\n".join(ROWS)),
        resaved(DUMP.replace("0.9", "0,9"), delimiter=";"),
        resaved(DUMP, delimiter="\t", quoting=csv.QUOTE_ALL),
        HEADER + "\n" + resaved("\n".join(ROWS), delimiter="\t", quoting=csv.QUOTE_ALL),
        DUMP.replace("\t", ",").replace("a quote", "x" * 700_000),
        2 * f"\ufeff{DUMP}",
        DUMP.replace("1100", "1100.0"),
    ],
    ids=[
        *("gzip", "windows", "title", "joined", "no header", "other order", "long rows", "title and no header"),
        *("commas", "commas and no header", "semicolons", "quotes", "quoted rows", "long rows with commas", "marks"),
        "iterations with a point",
    ],
)
def test_other_forms_of_a_dump_give_the_same_candidates(kb, feed, content):
    assert feed(content).bad == 0 and waiting(kb) == NEW


@pytest.mark.parametrize(
    "content",
    [
        "Fire Engines\n# a comment\n\nzebras\n attic ,\npurple",
        '\ufeff"Phrase";\r\n"Fire Engines";\r\n;\r\n"attic";\r\n"purple";\r\n',
        "Garden things\n\nName\nfire engine\nattic\npurple",
        "attic\nfire engine\nname\npurple",
        "# a comment\n,words\n,fire engine\n\ufeffattic001\npurple",
    ],
    ids=["plain", "spreadsheet", "title", "sorted", "joined"],
)
def test_other_forms_of_a_list_give_the_same_candidates(kb, feed, content):
    fed = feed(content)
    assert fed.bad == fed.refused == 0
    assert {name for name, _ in waiting(kb)} == {name for name, _ in NEW}


def test_bad_rows_are_counted_and_placed(kb, feed):
    bad = ["cut short", belief("rake", "tool", probability=7), belief("hoe", "tool", iteration="soon")]
    fed = feed("\n".join([HEADER, *bad, *ROWS, ""]).encode() + belief("caf\xe9", "room").encode("latin-1"))
    assert fed.bad == 4 and waiting(kb) == NEW
    assert [problem.examples for problem in fed.problems] == [["line 3", "line 4"], ["line 2"], ["line 12"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 20, "neither a NELL dump nor a list"),
        (b"name,kind\nrake,object\n", "not one short phrase"),
        (b"<html>\n<p>Not found</p>\nSorry\n</html>", "not one short phrase"),
        (DUMP.replace("\t", " ").encode(), "between tabs"),
        (DUMP.encode("utf-16"), "Save the file as UTF-8"),
        ("rake\r\nhoe\r\n".encode("utf-16"), "Save the file as UTF-8"),
        (HEADER.encode(), "empty, but for headings"),
        (b"Entity\tRelation\tValue\nconcept:tool:rake\t\tconcept:tool", "no relation"),
    ],
    ids=["empty", "binary", "table", "page", "spaces", "utf-16", "utf-16 list", "header alone", "no relation"],
)
def test_a_wrong_file_is_refused_and_makes_no_base(tmp_path, content, cause):
    (tmp_path / "wrong").write_bytes(content)
    kb = KnowledgeBase(tmp_path / "new")
    with pytest.raises(InvalidInputError, match=cause):
        kb.vocabulary.feed(tmp_path / "wrong")
    assert not kb.exists


def test_a_dump_that_breaks_off_leaves_nothing(kb, feed):
    with pytest.raises(InvalidInputError, match="cut short"):
        feed(gzip.compress((DUMP * 3000).encode())[:-20])
    assert not waiting(kb)
    assert feed(DUMP).new_candidates == 3


def test_an_unchanged_file_is_not_read_again(kb, feed, tmp_path):
    feed(DUMP)
    revision = kb.graph.db.revision
    assert kb.vocabulary.feed(os.path.relpath(tmp_path / "beliefs.csv"), if_changed=True).unchanged
    assert kb.graph.db.revision == revision
    assert feed(DUMP + belief("rake", "tool"), if_changed=True).new_candidates == 1


@pytest.mark.parametrize("tag", ['"1"', None])
def test_a_url_is_fed_and_then_polled(kb, tag):
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status = 404 if "gone" in self.path else 304 if tag and self.headers["If-None-Match"] == tag else 200
            sent.append(status)
            self.send_response(status)
            if tag:
                self.send_header("ETag", tag)
            self.end_headers()
            self.wfile.write(gzip.compress(DUMP.encode(), mtime=0) if status == 200 else b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/beliefs.gz?key=swordfish"
        assert kb.vocabulary.feed(url, if_changed=True).new_candidates == 3
        assert kb.vocabulary.feed(url, if_changed=True).unchanged
        with pytest.raises(NeilError, match="404"):
            kb.vocabulary.feed(url + "gone")
        server.shutdown()
    assert sent == [200, 304 if tag else 200, 404]
    assert not any(b"swordfish" in file.read_bytes() for file in kb.folder.glob("graph.sqlite*"))


def test_the_command_reads_standard_input_and_lists_candidates(neil, tmp_path):
    base = ("--kb", tmp_path / "new")
    neil("vocab", "add", "zebra", "automobile", *base)
    assert json.loads(neil("vocab", "nell", "-", "--json", *base, input=DUMP).stdout)["new_candidates"] == 3
    listed = json.loads(neil("vocab", "list", "--json", *base).stdout)
    assert {(entry["name"], entry["kind"]) for entry in listed if entry["status"] == "candidate"} == NEW
    assert all(entry.keys() >= listed[0].keys() for entry in listed) and listed[0]["name"] == "zebra"


def test_a_name_that_a_person_adds_is_a_candidate_no_longer(kb, feed):
    feed(DUMP + belief("orange", "color"))
    kb.add_concepts([Term("Fire Engine"), Term("loft", Kind.SCENE, ("attic",))])
    assert waiting(kb) == {("purple", Kind.ATTRIBUTE), ("orange", Kind.ATTRIBUTE)}


def test_hints_are_hearsay_until_believed_and_go_when_vetoed(kb, feed):
    feed(DUMP + "\n".join(belief(name, "vehicle") for name in ("vans", "race_car", "orange", "vehicles")))

    def hints():
        return {(hint.concept.name, hint.broader): hint.hearsay for hint in kb.vocabulary.hints()}

    seen = {("car", "vehicle"): False, ("race car", "vehicle"): False, ("zebra", "mammal"): True}
    assert hints() == seen | {("van", "vehicle"): True, ("orange", "vehicle"): True}
    answer = kb.ask("what is a zebra")
    assert not answer.statements and answer.reason.endswith("According to NELL, Zebra is a kind of mammal.")
    kb.judge_fact("van", "kind_of", "vehicle", "confirmed")
    kb.judge_fact("orange", "kind_of", "vehicle", "rejected")
    assert hints() == seen | {("van", "vehicle"): False}
    assert Api(kb)('{ hints(concept: "zebra") { broader hearsay belief { iteration } } }')["hints"] == [
        {"broader": "mammal", "hearsay": True, "belief": {"iteration": 1100}}
    ]


def test_graphql_says_what_became_of_each_phrase(kb):
    api = Api(kb)
    batch = [
        {"name": "Fire_Engines", "category": "concept:vehicle", "iteration": 7},
        {"name": "Trowels"},
        {"name": "automobiles", "entity": "concept:vehicle:automobiles"},
        {"name": "acme", "category": "company"},
        {"name": "rake", "probability": 2},
    ]
    report = api(PUSH, phrases=batch)["pushVocabulary"]
    engine, trowels, car, acme, rake = report.pop("results")
    assert report == {"added": 1, "known": 1, "refused": 2, "candidates": 1}
    beliefs = [{"category": "vehicle", "iteration": 7}]
    assert engine["candidate"] == {"name": "fire engine", "kind": "OBJECT", "beliefs": beliefs}
    assert (trowels["outcome"], trowels["concept"]) == ("ADDED", {"name": "Trowels"})
    assert (car["concept"], acme["reason"]) == ({"name": "car"}, categories.ORGANISATION)
    assert "probability" in rake["reason"]
    assert api(PUSH, phrases=batch)["pushVocabulary"]["results"][0] == engine and len(waiting(kb)) == 1


def test_graphql_pages_through_candidates(kb):
    api, names = Api(kb), ["rake", "trowel", "garden rake"]
    assert api(PUSH, phrases=[{"name": name} for name in names], hearsay=True)["pushVocabulary"]["candidates"] == 3
    query = """query($after: String) { candidates(containing: "RAKE", first: 1, after: $after) {
        totalCount nodes { name } pageInfo { endCursor hasNextPage } } }"""
    first = api(query)["candidates"]
    second = api(query, after=first["pageInfo"]["endCursor"])["candidates"]
    assert {page["nodes"][0]["name"] for page in (first, second)} == {"rake", "garden rake"}
    assert first["totalCount"] == 2 and not second["pageInfo"]["hasNextPage"]


def test_nells_own_files_are_read_without_a_bad_row(data, kb):
    for name in ("NELL.08m.1110.cesv.head.csv", "NELL.08m.1115.esv.head.csv", "nell995-entities.tsv"):
        fed = kb.vocabulary.feed(data / "nell" / name)
        assert fed.rows > 3 and fed.bad == 0
    assert 5000 < fed.new_candidates < fed.refused
    with pytest.raises(InvalidInputError):
        kb.vocabulary.feed(data / "nell" / "ontology.tsv")
