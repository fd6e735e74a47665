"""Our parsers, on damaged forms of good input: each reads it or refuses it, and none crashes. Names stay text."""

import csv
import io
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
import rdflib
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from neil.graph.datasets.coco_reader import read_coco
from neil.ontology import InvalidInputError, Label, NeilError, Term
from neil.ontology.tables import SEPARATORS, Table
from neil.seeds import read_vocabulary
from neil.truth import read_scene_truth
from tests.support.labels import replace_labels
from tests.support.small_base import CAR, build_small_base
from tests.support.small_study import add_study

fuzz = settings(
    max_examples=int(os.environ.get("NEIL_FUZZ_EXAMPLES", 80)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SPLINTERS = st.sampled_from(
    [
        *("", *SEPARATORS, '"', "'", "\n", "\r", "\0", " ", "#", ":", "_", "\\", "%", "[", "]", "{}", "[]", "[[1]]"),
        *("-1", "0", "1e999", "NaN", "null", "true", "9" * 30, "9" * 5000, "²", "\ufeff", "\u2028", "ß", r"\ud800"),
    ]
) | st.text(max_size=3)


@st.composite
def damaged(draw, text):
    """The text with a few of its words or signs replaced, moved or added to, and perhaps cut short."""
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces) - 1))
        pieces[at] = draw(st.sampled_from(["", pieces[at]])) + draw(SPLINTERS | st.sampled_from(pieces))
    return "".join(pieces[: draw(st.none() | st.none() | st.integers(0, len(pieces)))])


def saved(folder, name, text):
    (folder / name).write_text(text, "utf-8", newline="")
    return folder / name


@fuzz
@given(
    st.lists(st.lists(st.text("a1é ,;|\t\"'\n#=", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=2)),
    st.sampled_from(SEPARATORS),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\ufeff", "My table\r\n\r\n"]),
)
def test_a_table_gives_back_what_was_written(rows, separator, quoting, above):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["Left", "Right"], *rows])
    table = Table(Path("table.csv"), (above + text.getvalue()).encode())
    assert [[row["left"], row["right"]] for row in table.rows(["left", "right"])] == rows


@fuzz
@given(damaged('name,kind,synonyms\ncar,object,"auto;motor"\nred,attribute,\n') | damaged("# mine\ncar\nrace car\n"))
def test_vocabularies(tmp_path, text):
    with suppress(InvalidInputError):
        terms = read_vocabulary(saved(tmp_path, "words.csv", text))
        assert terms and all(term.name == term.name.strip() != "" for term in terms)


@fuzz
@given(damaged("file,scene\na.jpg,street\nb.jpg,raceway\n"))
def test_true_scenes(tmp_path, text):
    with suppress(InvalidInputError):
        assert all(map(all, read_scene_truth(saved(tmp_path, "truth.csv", text)).photos.items()))


@fuzz
@given(damaged("what are the parts of a race car?") | damaged("how is wheel related to raceway"))
def test_questions(kb, text):
    with suppress(NeilError):
        answer = kb.ask(text)
        assert answer.statements or answer.reason


COCO = {
    "images": [{"id": 1, "file_name": "track 0.png", "width": 160, "height": 120}],
    "categories": [{"id": 2, "name": "van"}],
    "annotations": [{"image_id": 1, "category_id": 2, "bbox": [10, 20, 30, 40], "iscrowd": 0}],
}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | SPLINTERS | st.sampled_from([10**400, "\ud800", 1e-9]),
    lambda values: st.lists(values, max_size=4) | st.dictionaries(st.sampled_from(["id", "name"]), values),
    max_leaves=5,
)


@st.composite
def with_another_value(draw, value):
    if not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(JSON_VALUES)
    copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(with_another_value(value[key]))
    return copy


@fuzz
@given(damaged(json.dumps(COCO)) | with_another_value(COCO).map(json.dumps))
def test_coco(kb, tmp_path, text):
    with suppress(NeilError):
        assert all(min(box.bbox[2:]) >= 0 for box in read_coco(saved(tmp_path, "boxes.json", text)).annotations)
        kb.import_boxes(tmp_path / "boxes.json")
        assert all(min(i.box[2:]) > 0 for i in kb.graph.instances.all() if i.box)


NELL = "Entity\tRelation\tValue\tIteration of Promotion\tProbability\n" + "".join(
    f"concept:mammal:{name}\tgeneralizations\tconcept:mammal\t{numbers}\n"
    for name, numbers in [("red_foxes", "12\t0.9"), ("otter", "[3, 4]\t[0.5, 0.75]")]
)


@fuzz
@given(damaged(NELL) | damaged("phrases\nred foxes\notter\n"))
def test_nell_feeds(kb, tmp_path, text):
    with suppress(InvalidInputError):
        assert kb.vocabulary.feed(str(saved(tmp_path, "feed.tsv", text))).rows <= len(text.splitlines())


@pytest.fixture
def stimulus(kb):
    add_study(kb)
    return kb.imagine.stimuli("car", 1)[0].stimulus


@fuzz
@given(
    damaged("participant,stimulus,answer,milliseconds,cohort\np1,STIMULUS,yes,850,north\n")
    | damaged("WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.image_1,Answer.answer_1\nW1,Approved,4,STIMULUS,no\n")
    | damaged('WorkerId,Input.image,Answer.taskAnswers\nW2,STIMULUS,"[{""answer"": {""yes"": true}}]"\n')
)
def test_study_answers(kb, stimulus, text):
    revision = kb.graph.db.revision
    try:
        kb.imagine.import_answers("car", "answers.csv", content=text.replace("STIMULUS", stimulus).encode())
    except NeilError:
        assert kb.graph.db.revision == revision


HAZARDS = [*"\"'`\\/<>&;,=+-@#%{}*:$|. ", "../", "</name>", "]]>", "> .", "^^", "null", "CON", "車", "\uffff"]


@settings(max_examples=8)
@given(
    st.lists(st.sampled_from(HAZARDS), min_size=1, max_size=6).map("".join).map(str.split).filter(bool).map(" ".join)
)
@example("=" + "".join(HAZARDS))
@example("../../x")
def test_a_name_stays_text_in_every_view(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("names")
    kb = build_small_base(folder)
    try:
        [concept] = kb.add_concepts([Term(name)])
    except InvalidInputError:
        assert "\uffff" in name  # which XML cannot hold
        return
    kb.judge_fact(concept, "found_in", "savanna", "confirmed")
    replace_labels(kb.graph, [(1, Label(concept.id, CAR, 0.9))], 0)
    before, out = set(folder.rglob("*")), folder / "out"
    out.mkdir()
    for format, file in [("turtle", "a.ttl"), ("jsonld", "a.jsonld"), ("graphml", "a.xml"), ("relations", "a.csv")]:
        kb.export(format, out / file)
    kb.export("yolo", out / "yolo")
    assert all(path.is_relative_to(out) for path in set(folder.rglob("*")) - before)

    iri = kb.graph.iris.concept(concept)
    assert re.fullmatch(r"https://example\.org/neil/object/[\w-]+", iri, re.ASCII)
    for dump in ("a.ttl", "a.jsonld"):
        assert str(rdflib.Graph().parse(out / dump).value(rdflib.URIRef(iri), rdflib.RDFS.label)) == name
    assert name in ElementTree.parse(out / "a.xml").getroot().itertext()
    assert name in yaml.safe_load((out / "yolo/data.yaml").read_text("utf-8"))["names"].values()
    with (out / "a.csv").open(encoding="utf-8", newline="") as file:
        [cell] = [row[0] for row in csv.reader(file) if row[2] == "savanna"]
    assert not cell.startswith(tuple("=+-@")) and cell.replace("'", "") == name.replace("'", "")
    query = "SELECT ?name { ?thing neil:foundIn scene:savanna ; rdfs:label ?name }"
    assert kb.rdf.sparql(query).rows() == [{"name": name}]
    assert name in ElementTree.fromstring(kb.rdf.sparql(query, "xml").content).itertext()
