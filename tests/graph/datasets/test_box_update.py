"""What a COCO file says about completeness, and what a corrected file changes."""

import json

import pytest

from neil.ontology import Box
from tests.support.boxes import boxes_in, complete, id_of, write_coco
from tests.support.small_base import CAR, WHEEL

LEFT, NUDGED, RIGHT = Box(5, 5, 30, 20), Box(7, 5, 30, 20), Box(100, 5, 30, 20)


@pytest.fixture
def load(kb, tmp_path):
    """Import boxes on the first photo, with the categories van and zebra."""

    def load(*boxes, name="boxes.json", partial=False):
        return kb.import_boxes(write_coco(tmp_path / name, {"track 0.png": boxes}, ["van", "zebra"]), partial=partial)

    return load


def judged(kb):
    return {key: verdict for key, verdict in boxes_in(kb, 1).items() if verdict}


def test_each_listed_photo_is_complete_unless_a_box_is_skipped(kb, tmp_path):
    photos = {
        "track 0.png": [("car", LEFT)],
        "track 1.png": [],
        "track 2.png": [("car", LEFT, 1), ("van", [5, 5, 0, 9])],
    }
    result = kb.import_boxes(write_coco(tmp_path / "boxes.json", photos, ["car", "van", "zebra"]))
    everything = {"car", "van", "zebra"}
    assert complete(kb) == {"track 0.png": everything, "track 1.png": everything, "track 2.png": {"zebra"}}
    assert (result.complete_photos, result.skipped_boxes, result.removed_labels) == (3, 2, 4)
    assert boxes_in(kb, 1) == {("car", LEFT): "confirmed", ("wheel", WHEEL): None}
    assert ("car", CAR) in boxes_in(kb, 3)


def test_a_partial_import_replaces_only_the_labels_of_what_it_boxes(kb, tmp_path):
    near = CAR._replace(x=22)
    photos = {"track 0.png": [("car", near)], "track 1.png": [("car", LEFT)]}
    result = kb.import_boxes(write_coco(tmp_path / "boxes.json", photos, ["car", "wheel"]), partial=True)
    assert (result.complete_photos, result.removed_labels) == (0, 1) and not complete(kb)
    assert boxes_in(kb, 1) == {("car", near): "confirmed", ("red", near): None, ("wheel", WHEEL): None}
    assert ("car", CAR) in boxes_in(kb, 2)


def test_a_repeated_import_writes_nothing(kb, load):
    boxes = ("van", LEFT), ("van", NUDGED), ("van", LEFT)
    assert load(*boxes).new_boxes == 2
    revision, again = kb.graph.db.revision, load(*boxes)
    assert (again.new_boxes, again.known_boxes, again.removed_boxes, again.complete_photos) == (0, 3, 0, 1)
    assert kb.graph.db.revision == revision


@pytest.mark.parametrize(
    "corrected",
    [[], [("van", NUDGED)], [("van", RIGHT)], [("zebra", LEFT)], [("van", NUDGED), ("van", LEFT._replace(x=4))]],
    ids=["deleted", "nudged", "moved", "renamed", "split"],
)
def test_a_corrected_file_replaces_the_earlier_one_and_can_be_undone(kb, load, corrected):
    load(("van", LEFT))
    result = load(*corrected, name="boxes v2.json")
    assert judged(kb) == dict.fromkeys(corrected, "confirmed")
    assert (result.new_boxes, result.removed_boxes) == (len(corrected), 1)
    load(("van", LEFT))
    assert judged(kb) == {("van", LEFT): "confirmed"}


def test_a_label_that_a_corrected_export_drops_goes_with_its_attributes(kb, tmp_path):
    for boxes in ([("car", CAR)], []):
        kb.import_boxes(write_coco(tmp_path / "boxes.json", {"track 0.png": boxes}, ["car"]))
    assert boxes_in(kb, 1) == {("wheel", WHEEL): None}


def test_a_partial_file_moves_boxes_but_drops_none(kb, load):
    load(("van", LEFT), ("zebra", RIGHT))
    load(("van", NUDGED), partial=True)
    assert judged(kb) == {("van", NUDGED): "confirmed", ("zebra", RIGHT): "confirmed"}


def test_a_file_leaves_other_categories_alone(kb, load, tmp_path):
    load(("van", LEFT))
    kb.import_boxes(write_coco(tmp_path / "boxes.json", {"track 0.png": []}, ["zebra"]))
    assert judged(kb) == {("van", LEFT): "confirmed"} and complete(kb) == {"track 0.png": {"van", "zebra"}}


def test_a_partial_import_undoes_what_an_import_marked_and_not_what_a_person_did(kb, load):
    load(("van", LEFT))
    kb.boxes.mark_complete(1, "zebra")
    load(("van", LEFT), partial=True)
    assert complete(kb) == {"track 0.png": {"zebra"}}


@pytest.mark.parametrize(
    "edit",
    [
        lambda boxes, id: boxes.move(id, NUDGED),
        lambda boxes, id: boxes.move(id, RIGHT),
        lambda boxes, id: boxes.rename(id, "zebra"),
        lambda boxes, id: boxes.remove(id),
        lambda boxes, id: boxes.add(1, "van", RIGHT),
    ],
    ids=["nudge", "move", "rename", "remove", "add"],
)
def test_an_edit_made_in_neil_survives_another_import(kb, load, edit):
    load(("van", LEFT))
    edit(kb.boxes, id_of(kb, 1, "van"))
    edited = judged(kb)
    assert load(("van", LEFT)).known_boxes == 1 and judged(kb) == edited


def test_the_command_takes_partial_for_coco_only(kb, neil, tmp_path):
    boxes = write_coco(tmp_path / "boxes.json", {"track 0.png": [("van", LEFT)]}, ["van"])
    assert "Complete photos: 1\n" in neil("import", boxes, "--kb", kb.folder).stdout
    assert json.loads(neil("import", boxes, "--partial", "--json", "--kb", kb.folder).stdout)["complete_photos"] == 0
    kb.export("turtle", tmp_path / "base.ttl")
    assert "is for COCO" in neil("import", tmp_path / "base.ttl", "--partial", "--kb", kb.folder, refused=True).stderr
