import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil import KnowledgeBase, NeilError
from neil.ontology import InvalidInputError, Kind, Provenance, Source, Term, UnknownNameError, Verdict
from neil.questions.forms import EXAMPLES
from tests.support.small_base import build_small_base


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """The small base with awkward names added. Tests only read it."""
    kb = build_small_base(tmp_path_factory.mktemp("questions"))
    objects = ["bird of paradise", "jack in a box", "puppy", "dog", "goose", "knife", "glass", "glasses", "banana"]
    kb.add_concepts(map(Term, objects))
    kb.add_concepts(Term(name, Kind.SCENE) for name in ["hall of fame", "drive in", "Washington D.C.", "ocean"])
    kb.add_concepts(Term(name, Kind.ATTRIBUTE) for name in ["orange", "yellow", "curved"])
    for fact in [
        ("bird of paradise", "found_in", "hall of fame"),
        ("jack in a box", "found_in", "drive in"),
        ("goose", "found_in", "Washington D.C."),
        ("knife", "similar_to", "glass"),
        ("glass", "part_of", "glasses"),
        ("puppy", "kind_of", "dog"),
        ("race car", "kind_of", "car"),
        ("orange", "has_attribute", "orange"),
        ("orange", "has_attribute", "round"),
        ("banana", "has_attribute", "yellow"),
        ("banana", "has_attribute", "curved"),
    ]:
        kb.judge_fact(*fact, "confirmed")
    return kb


ANSWERS = {
    "Car is found in Raceway; Race car is found in Raceway": [
        "what is found in Raceway",
        "  WHAT IS FOUND IN THE RACEWAY ? ",
        "What's in a raceway?",
        "which objects are found on raceways",
        "what can you find at a raceway",
        'what is found in "raceway"',
    ],
    "Car is found in Raceway; Car is found in Street": [
        "where is a car found",
        "where are automobiles",
        "where can cars be found?",
        "in which scenes are cars found",
    ],
    "Wheel is a part of Car; Hubcap is a part of Car": [
        "what are the parts of a car",
        "what is part of a car",
        "what parts does a car have",
        "parts of a car",
    ],
    "Wheel is a part of Car; Wheel is a part of Race car": ["what is a wheel part of", "what has wheels"],
    "Race car is a kind of Car": ["what kinds of car are there", "types of cars", "is a race car a car"],
    "Puppy is a kind of Dog": ["what is a puppy", "what are puppies?", "what is a puppy a kind of"],
    "Car looks similar to Van": ["what looks like a van", "what is similar to vans", "does a car look like a van"],
    "Van looks similar to Car": ["what looks like a car", "is a van similar to a car"],
    "Banana is/has Yellow": ["what is yellow", "what colour is a banana", "are bananas yellow?", "yellow"],
    "Raceway is/has Outdoor": ["what is the raceway like", "what are the attributes of raceway", "what is outdoor"],
    "Wheel is a part of Car": ["is a wheel part of a car", "do cars have wheels"],
    "Hubcap is a part of Race car": ["is a hubcap a part of a race car"],
    "Wheel is a part of Car; Car is found in Raceway": [
        "how is wheel connected to raceway",
        "how are wheels and raceways related",
    ],
    "Car is found in Street; Race car is found in Street": ["street", "tell me about streets", "what is a street"],
    "Orange is/has Orange": ["what is orange", "what color is an orange", "is an orange orange"],
    "Orange is/has Orange; Orange is/has Round": ["what is an orange", "orange"],
    "Bird of paradise is found in Hall of fame": [
        "where are birds of paradise found",
        "is a bird of paradise found in the hall of fame",
    ],
    "Jack in a box is found in Drive in": ["is a jack in a box in a drive in", "what is found in drive in"],
    "Goose is found in Washington D.C.": ["what is found in Washington D.C.?", "where are geese found"],
    "Glass looks similar to Knife": ["what looks like knives"],
    "Glass is a part of Glasses": ["what are the parts of glasses"],
}


@pytest.mark.parametrize(("question", "expected"), [(q, answer) for answer, asked in ANSWERS.items() for q in asked])
def test_questions_get_their_answers(base, question, expected):
    answer = base.ask(question)
    assert "; ".join(statement.sentence for statement in answer.statements) == expected
    assert answer.reason is None


def test_every_form_that_is_offered_is_understood(base):
    with pytest.raises(InvalidInputError, match="not understood") as refusal:
        base.ask("why is the sky blue")
    for example in EXAMPLES:
        assert example in str(refusal.value)
        assert str(base.ask(example))


@pytest.mark.parametrize(
    ("question", "name", "nearest"),
    [
        ("what is found in Racway", "racway", "raceway"),
        ("is a whel part of a car", "whel", "wheel"),
        ("is a wheel part of a vehicel", "vehicel", "vehicle"),
        ("is a banana yelow", "yelow", "yellow"),
        ("what is a pupy", "pupy", "puppy"),
        ("zebar", "zebar", "zebra"),
    ],
)
def test_an_unknown_name_gets_the_nearest(base, question, name, nearest):
    with pytest.raises(UnknownNameError) as refusal:
        base.ask(question)
    assert (refusal.value.name, refusal.value.nearest[0]) == (name, nearest)


def test_a_name_of_the_wrong_kind_is_explained(base):
    with pytest.raises(InvalidInputError, match=r"No scene .* known as an object"):
        base.ask("what is found in a car")


def test_an_endless_question_is_refused(base):
    with pytest.raises(InvalidInputError, match="at most 500"):
        base.ask("is a " * 1000)


@given(st.lists(st.sampled_from(["what", "is", "a", "of", "in", "part", "car", "raceway", "?", '"']) | st.text()))
def test_any_text_gets_an_answer_or_a_refusal(base, words):
    with suppress(NeilError):
        answer = base.ask(" ".join(words))
        assert bool(answer.statements) != bool(answer.reason)


def test_an_empty_answer_says_why(kb):
    assert kb.ask("what is found in savanna").reason.startswith("No photo shows Savanna")
    assert kb.ask("what looks like a wheel").reason.startswith("Too few photos show Wheel: 4,")

    photo_id = kb.graph.photos.add("0" * 64, 10, 10, "fifth.png")
    wheel = kb.graph.concepts.find("wheel")
    kb.graph.instances.supply(photo_id, wheel.id, None, Verdict.CONFIRMED, Provenance(Source.PERSON))
    assert kb.ask("what looks like a wheel").reason == "5 photos show Wheel, but no such fact stands out."
    assert kb.ask("what colour is a wheel").reason == "5 photos show Wheel, but no colour stands out."

    kb.judge_fact("wheel", "part_of", "car", "rejected")
    assert kb.ask("is a wheel part of a car").reason == 'No: a person rejected "Wheel is a part of Car".'

    kb.graph.concepts.add([Term("yak")], Provenance(Source.PERSON, at="9999-01-01T00:00:00+00:00"))
    assert "added after the last iteration" in kb.ask("yak").reason


@pytest.mark.parametrize("terms", [[], [Term("raceway", Kind.SCENE)]])
def test_a_new_base_says_that_nothing_has_been_learnt(tmp_path, terms):
    kb = KnowledgeBase(tmp_path)
    kb.add_concepts(terms)
    assert kb.ask("what is found in Raceway").reason.startswith("Nothing has been learnt")


def test_ask_prints_figures_and_marks_inferences(base, neil):
    stored = "Car is found in Street  (confidence 0.80, 4 photos)"
    assert neil("ask", "what is found in Street", "--kb", base.folder).stdout.splitlines() == [
        stored,
        "Race car is found in Street  (confidence 0.80, inferred: Race car is a kind of Car; Car is found in Street)",
    ]
    assert neil("ask", "what", "is", "in", "street", "--no-inferred", "--kb", base.folder).stdout == stored + "\n"


def test_ask_as_json(base, neil):
    reply = json.loads(neil("ask", "what is found in Street", "--json", "--kb", base.folder).stdout)
    assert [(s["subject"], s["inferred"], len(s["chain"])) for s in reply["statements"]] == [
        ("car", False, 1),
        ("race car", True, 2),
    ]
    assert "raceway" in neil("ask", "what is found in Racway", "--kb", base.folder, refused=True).stderr


def test_asking_loads_no_heavy_library(base):
    script = "import sys; from neil.api.cli import app; app(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "ask", "race car", "--kb", base.folder]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "inferred:" in output
    assert not set(output.split()) & {"torch", "numpy", "networkx", "rdflib", "pyoxigraph", "fastapi", "neo4j", "PIL"}


def test_facts_are_listed_filtered_and_shown(kb, neil):
    def listed(*options):
        return [fact["sentence"] for fact in json.loads(neil("facts", *options, "--json", "--kb", kb.folder).stdout)]

    vetoed = kb.judge_fact("wheel", "part_of", "car", "rejected", by="a test")
    assert listed("--limit", 2) == ["Wheel is/has Round", "Car is a kind of Vehicle"]
    assert listed("--about", "CAR", "--relation", "found_in", "--min-confidence", 0.85) == ["Car is found in Raceway"]
    assert listed("--retracted") == ["Wheel is a part of Car"]

    shown = neil("facts", vetoed.id, "--kb", kb.folder).stdout
    for text in ("vetoed", "track 3.png", "wheel: 30,65,24.25,24", "found in iteration 0", "rejected by person a test"):
        assert text in shown
    detail = json.loads(neil("facts", vetoed.id, "--json", "--kb", kb.folder).stdout)
    assert detail["evidence"][0]["object_box"] == [20, 30.5, 120, 60]
    assert [event["event"] for event in detail["history"]] == ["found", "rejected"]
    assert "no fact 999" in neil("facts", 999, "--kb", kb.folder, refused=True).stderr
