"""Adding, moving, renaming and removing boxes, in Python and GraphQL."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil.ontology import AmbiguousNameError, Box, InvalidInputError, Kind, NeilError, Source, Term
from tests.support.boxes import boxes_in, complete, id_of
from tests.support.graphql_client import Api
from tests.support.small_base import CAR, WHEEL, build_small_base

NEAR_CAR, CORNER = Box(22, 30, 120, 60), Box(2, 2, 20, 10)
OTHERS = {("wheel", WHEEL): None}


def test_a_box_is_confirmed_and_cut_to_the_photo(kb):
    van = kb.boxes.add("track 1.png", "VAN", (-5, 100, 30.004, 50), by="me")
    assert (van.photo_id, van.box, van.verdict) == (2, Box(0, 100, 25, 20), "confirmed")
    assert (van.verdict_provenance.source, van.verdict_provenance.detail) == (Source.PERSON, "me")
    assert kb.boxes.add(2, "van", van.box).id == van.id


def test_a_box_replaces_the_label_of_the_same_thing_and_takes_its_attributes(kb):
    kb.judge_instance(id_of(kb, 1, "red"), "confirmed")
    kb.boxes.add(1, "car", NEAR_CAR)
    assert boxes_in(kb, 1) == OTHERS | {("car", NEAR_CAR): "confirmed", ("red", NEAR_CAR): "confirmed"}


def test_scenes_and_attributes_can_be_added(kb):
    kb.add_concepts([Term("orange", Kind.ATTRIBUTE)])
    assert kb.boxes.add(1, "street", None).box is None
    assert kb.boxes.add(1, "round", NEAR_CAR).box == CAR
    assert kb.boxes.add(1, "orange", CORNER).concept_id == kb.browse.concept("orange", Kind.OBJECT).id
    assert kb.boxes.add(1, "orange", None).concept_id == kb.browse.concept("orange", Kind.ATTRIBUTE).id


@pytest.mark.parametrize(("box", "left"), [(NEAR_CAR, {}), (CORNER, {("car", CAR): "rejected"})], ids=["near", "far"])
def test_a_moved_label_is_rejected_only_if_it_was_something_else(kb, box, left):
    old = id_of(kb, 1, "car")
    assert kb.boxes.move(old, box).id != old
    assert boxes_in(kb, 1) == OTHERS | left | {("car", box): "confirmed", ("red", box): None}


def test_a_renamed_label_is_rejected_under_its_old_name(kb):
    van = kb.boxes.rename(id_of(kb, 1, "car"), "van")
    assert boxes_in(kb, 1) == OTHERS | {("car", CAR): "rejected", ("van", CAR): "confirmed", ("red", CAR): None}
    kb.boxes.rename(van.id, "car")
    assert boxes_in(kb, 1) == OTHERS | {("car", CAR): "confirmed", ("red", CAR): None}


def test_removing_rejects_a_label_and_deletes_a_drawn_box(kb):
    car = id_of(kb, 1, "car")
    assert kb.boxes.remove(car).verdict == "rejected" == kb.boxes.remove(car).verdict
    assert kb.boxes.remove(kb.boxes.add(1, "van", CORNER).id) is None
    assert boxes_in(kb, 1) == OTHERS | {("car", CAR): "rejected"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda kb: kb.boxes.add(99, "car", CAR), "no photo 99"),
        (lambda kb: kb.boxes.add("nowhere.png", "car", CAR), 'no photo called "nowhere.png"'),
        (lambda kb: kb.boxes.add(1, "cra", CAR), "cra"),
        (lambda kb: kb.boxes.add(1, "car", None), "needs a box"),
        (lambda kb: kb.boxes.add(1, "street", CAR), "takes no box"),
        (lambda kb: kb.boxes.add(1, "round", CORNER), "needs an object"),
        (lambda kb: kb.boxes.add(1, "car", (1, 2, 3)), "four finite numbers"),
        (lambda kb: kb.boxes.add(1, "car", "1234"), "four finite numbers"),
        (lambda kb: kb.boxes.add(1, "car", (1, 2, math.inf, 4)), "four finite numbers"),
        (lambda kb: kb.boxes.add(1, "car", (50, 50, -10, 4)), "not -10 x 4"),
        (lambda kb: kb.boxes.add(1, "car", (0.1, 0.2, 0.5, 0.5)), "in pixels"),
        (lambda kb: kb.boxes.add(1, "car", (160, 0, 10, 10)), "outside track 0.png, which has 160 x 120"),
        (lambda kb: kb.boxes.move(999, CAR), "no instance 999"),
        (lambda kb: kb.boxes.move(id_of(kb, 1, "red"), CORNER), "Only objects"),
        (lambda kb: kb.boxes.rename(id_of(kb, 1, "car"), "street"), "cannot become the scene"),
        (lambda kb: kb.boxes.remove(999), "no instance 999"),
        (lambda kb: kb.boxes.mark_complete(1, ["car", "cra"]), "cra"),
        (lambda kb: kb.boxes.mark_partial(99), "no photo 99"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(kb, edit, cause):
    revision = kb.graph.db.revision
    with pytest.raises(NeilError, match=cause):
        edit(kb)
    assert kb.graph.db.revision == revision


def test_rejected_boxes_retired_concepts_and_shared_names_are_refused(kb):
    with pytest.raises(InvalidInputError, match="is rejected"):
        kb.boxes.move(kb.boxes.remove(id_of(kb, 1, "car")).id, CORNER)
    with pytest.raises(NeilError, match="is retired"):
        kb.boxes.add(1, kb.vocabulary.retire("van"), CORNER)
    kb.graph.photos.add("0" * 64, 160, 120, "track 0.png")
    with pytest.raises(AmbiguousNameError, match="such as 1, 5"):
        kb.boxes.mark_complete("track 0.png")


NAMES = st.sampled_from(["car", "van", "wheel"])
BOXES = st.sampled_from([CAR, NEAR_CAR, WHEEL, CORNER, CORNER._replace(x=3)])
EDITS = st.sampled_from(["add", "move", "rename", "remove", "mark_complete", "mark_partial"])


@given(st.lists(st.tuples(EDITS, NAMES, BOXES, st.integers(0, 9)), min_size=3, max_size=12))
def test_random_edits_do_what_they_say_and_nothing_else(edits):
    with TemporaryDirectory() as folder:
        kb = build_small_base(Path(folder))
        objects = {concept.id: concept.name for concept in kb.concepts("object")}
        confirmed, marked, elsewhere = set(), set(), boxes_in(kb, 2)
        for edit, name, box, pick in edits:
            standing = [i for i in kb.graph.instances.in_photos([1]) if i.concept_id in objects]
            if edit == "add":
                kb.boxes.add(1, name, box)
                confirmed.add((name, box))
            elif edit.startswith("mark"):
                getattr(kb.boxes, edit)(1, name)
                (marked.add if edit == "mark_complete" else marked.discard)(name)
            elif standing:
                target = standing[pick % len(standing)]
                old = objects[target.concept_id]
                getattr(kb.boxes, edit)(target.id, *{"move": [box], "rename": [name], "remove": []}[edit])
                confirmed -= {(old, target.box)}
                confirmed |= {"move": {(old, box)}, "rename": {(name, target.box)}, "remove": set()}[edit]

            boxes = boxes_in(kb, 1)
            assert {key for key, verdict in boxes.items() if verdict == "confirmed"} == confirmed
            assert complete(kb).get("track 0.png", set()) == marked
            assert not marked & {name for (name, _), verdict in boxes.items() if verdict is None}
            owners = {box for (name, box), verdict in boxes.items() if name != "red" and verdict != "rejected"}
            assert {box for name, box in boxes if name == "red"} <= owners
        assert boxes_in(kb, 2) == elsewhere
        kb.graph.db.close()


def test_graphql_edits_a_box(kb):
    api, fields = Api(kb), "{ id verdict concept { name } box { x } }"
    add = f'mutation ($box: BoxInput) {{ it: addBox(photo: 1, concept: "van", box: $box, by: "me") {fields} }}'
    move = f"mutation ($id: ID!, $box: BoxInput!) {{ it: moveBox(id: $id, box: $box) {fields} }}"
    rename = f'mutation ($id: ID!) {{ it: renameBox(id: $id, concept: "zebra") {fields} }}'
    remove = "mutation ($id: ID!) { it: removeBox(id: $id) { verdict } }"

    van = api(add, box=CORNER._asdict())["it"]
    van = api(move, id=van["id"], box=CORNER._replace(x=50)._asdict())["it"]
    zebra = api(rename, id=van["id"])["it"]
    assert (zebra["verdict"], zebra["concept"], zebra["box"]) == ("CONFIRMED", {"name": "zebra"}, {"x": 50})
    assert api(remove, id=zebra["id"]) == {"it": None}
    assert api(remove, id=id_of(kb, 1, "car")) == {"it": {"verdict": "REJECTED"}}
    assert boxes_in(kb, 1) == OTHERS | {("car", CAR): "rejected"}

    assert api.error(add, box=CORNER._replace(width=0)._asdict())["code"] == "INVALID_INPUT"
    assert api.error(rename, id=zebra["id"])["code"] == "NOT_FOUND"


def test_graphql_marks_a_photo(kb):
    api = Api(kb)

    def mark(call):
        return [
            concept["name"]
            for concept in api(f"mutation {{ it: {call} {{ completeFor {{ name }} }} }}")["it"]["completeFor"]
        ]

    assert mark('markComplete(photo: 1, concepts: ["van", "automobile"])') == ["car", "van"]
    assert mark("markComplete(photo: 1, kind: SCENE)") == ["car", "van", "raceway", "street", "savanna"]
    assert mark("markPartial(photo: 1)") == ["raceway", "street", "savanna"]
    photos = api("{ photos { nodes { completeFor { id } } } }")["photos"]["nodes"]
    assert sorted(len(photo["completeFor"]) for photo in photos) == [0, 0, 0, 3]
    assert api.error('mutation { markComplete(photo: 1, concepts: ["cra"]) { id } }')["code"] == "UNKNOWN_NAME"
    assert api.error("mutation { markPartial(photo: 99) { id } }")["code"] == "NOT_FOUND"
