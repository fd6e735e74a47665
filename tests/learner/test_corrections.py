"""What a correction puts out of date."""

import pytest

from tests.learner.bases import detectors, differences, labels, labels_of_a_full_pass, twin
from tests.support.boxes import id_of
from tests.support.generated_base import LOW, RIGHT, Thing, Whole, build_generated_base, photos_with

CUP, VASE, WIDGET = Thing("cup"), Thing("vase", name="cup", clarity=0.8), Thing("widget", LOW, name=None)
PHOTOS = [
    *[[CUP, Whole("kitchen")]] * 6,
    *[[VASE]] * 6,
    *[[WIDGET]] * 6,
    *[[Thing("dog", RIGHT, attribute="red"), Whole("park")]] * 12,
]
CUPS, VASES, WIDGETS, DOGS = (set(range(*ids)) for ids in ((1, 7), (7, 13), (13, 19), (19, 31)))


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    kb = build_generated_base(tmp_path_factory.mktemp("corrections") / "kb", PHOTOS)
    kb.learn(iterations=1)
    return kb


@pytest.fixture
def kb(learnt, tmp_path):
    return twin(learnt, tmp_path / "kb")


def reject_a_vase(kb):
    kb.judge_instance(id_of(kb, 7, "cup"), "rejected")


def box_widgets(kb):
    for photo_id in (13, 14, 15):
        kb.boxes.add(photo_id, "widget", WIDGET.box)


def draw_taller_cups(kb):
    for photo_id in (1, 2, 3, 4):
        kb.boxes.move(id_of(kb, photo_id, "cup"), CUP.box._replace(height=1.4 * CUP.box.height))


CORRECTIONS = {
    "a rejection": (reject_a_vase, "cup"),
    "moved boxes": (draw_taller_cups, "cup"),
    "a complete photo": (lambda kb: kb.boxes.mark_complete(7, "cup"), "cup"),
    "a scene": (lambda kb: kb.judge_instance(id_of(kb, 1, "kitchen"), "rejected"), "kitchen"),
}


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_correction_retrains_its_concept_and_labels_some_photos_as_a_full_pass_would(kb, correction, scored, trained):
    (correct, name), before = CORRECTIONS[correction], detectors(kb)
    correct(kb)
    kb.learn(iterations=0)
    assert trained == [kb.graph.concepts.find(name).id]
    assert {name for name, own in detectors(kb).items() if own != before.get(name)} == {name}
    assert scored and not {slot + 1 for slot in scored} & DOGS
    assert differences(labels(kb), labels_of_a_full_pass(kb), 0.01) == []


def test_boxes_that_no_name_finds_label_photos_that_showed_nothing_before(kb, trained):
    box_widgets(kb)
    kb.learn(iterations=0)
    assert trained == [kb.graph.concepts.find("widget").id] and photos_with(kb, "widget") == WIDGETS
    assert differences(labels(kb), labels_of_a_full_pass(kb), 0.01) == []


def test_boxes_that_no_name_finds_still_let_screening_skip_most_other_photos(kb, scored):
    box_widgets(kb)
    kb.learn(iterations=0)
    photos = {slot + 1 for slot in scored}
    assert photos >= WIDGETS and len(photos - WIDGETS) < len(PHOTOS) / 5


def test_without_a_correction_nothing_is_trained_or_labelled(kb, scored, trained):
    before = labels(kb)
    kb.learn(iterations=0)
    assert (scored, trained) == ([], []) and labels(kb) == before


@pytest.mark.parametrize("on_a_fact", [False, True], ids=["an attribute", "a fact"])
def test_a_verdict_that_can_change_any_label_labels_every_photo(kb, on_a_fact, scored):
    if on_a_fact:
        kb.judge_fact("dog", "found_in", "park", "rejected")
    else:
        kb.judge_instance(id_of(kb, 19, "red"), "rejected")
    kb.learn(iterations=0)
    assert len(scored) == len(PHOTOS)


def test_adding_and_removing_a_box_between_iterations_brings_the_learners_label_back(kb, scored, trained):
    before = labels(kb)
    kb.boxes.remove(kb.boxes.add(1, "cup", CUP.box._replace(x=70)).id)
    assert 1 not in photos_with(kb, "cup")
    kb.learn(iterations=0)
    assert (scored, trained) == ([0], []) and differences(labels(kb), before, 1e-3) == []


def test_marking_a_photo_complete_and_partial_between_iterations_brings_its_labels_back(kb):
    before = labels(kb)
    assert kb.boxes.mark_complete(19) > 0
    kb.boxes.mark_partial(19)
    kb.learn(iterations=0)
    assert differences(labels(kb), before, 1e-3) == []


def test_withdrawn_boxes_take_their_detector_labels_and_quality_with_them(kb):
    box_widgets(kb)
    kb.learn(iterations=0)
    assert photos_with(kb, "widget") == WIDGETS and len(kb.graph.quality.all()) == 1
    for photo_id in (13, 14, 15):
        kb.boxes.remove(id_of(kb, photo_id, "widget"))
    kb.learn(iterations=0)
    assert photos_with(kb, "widget") == set() and kb.graph.quality.all() == []


def test_a_verdict_that_comes_during_a_pass_is_kept_and_trains_at_the_next(kb, trained):
    def correct(stage, done, total):
        if stage == "Iteration 2" and done == total:
            reject_a_vase(kb)

    kb.learn(iterations=1, progress=correct)
    assert photos_with(kb, "cup") == CUPS | VASES - {7}
    trained.clear()
    kb.learn(iterations=0)
    assert trained == [kb.graph.concepts.find("cup").id]
