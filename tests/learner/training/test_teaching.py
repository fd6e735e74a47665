"""What people's decisions teach, through a base of generated vectors."""

import math

import numpy as np
import pytest

from neil.ontology.instances import overlap
from tests.support.boxes import id_of
from tests.support.generated_base import LOW, RIGHT, Thing, Whole, add_photos, build_generated_base, photos_with

CUP, VASE, WIDGET = Thing("cup"), Thing("vase", name="cup", clarity=0.85), Thing("widget", LOW, name=None)
FIRST, SECOND = set(range(1, 11)), set(range(11, 21))
"""The ids of the photos of each sort."""
TAUGHT = 6


@pytest.fixture
def base(tmp_path):
    """Ten photos of each of two sorts and some of dogs, after one iteration."""

    def base(first, second, dogs=10):
        kb = build_generated_base(tmp_path / "kb", [first] * 10 + [second] * 10 + [[Thing("dog", RIGHT)]] * dogs)
        kb.learn(iterations=1)
        return kb

    return base


def judge(kb, photo_ids, name, verdict):
    for photo_id in sorted(photo_ids)[:TAUGHT]:
        kb.judge_instance(id_of(kb, photo_id, name), verdict)


def add(kb, photo_ids, name, box, complete=False):
    for photo_id in sorted(photo_ids)[:TAUGHT]:
        kb.boxes.add(photo_id, name, box)
        if complete:
            kb.boxes.mark_complete(photo_id)


@pytest.mark.parametrize("iterations", [0, 2])
@pytest.mark.parametrize("complete", [False, True], ids=["partial", "complete"])
def test_a_few_boxes_teach_an_object_that_its_name_does_not_find(base, complete, iterations):
    kb = base([WIDGET], [CUP])
    assert photos_with(kb, "widget") == set()
    add(kb, FIRST, "widget", WIDGET.box, complete)
    kb.learn(iterations=iterations)
    assert photos_with(kb, "widget") == FIRST and photos_with(kb, "cup") == SECOND
    assert all(overlap(instance.box, WIDGET.box) > 0.8 for instance in kb.instances("widget"))
    [quality] = kb.graph.quality.of([kb.graph.concepts.find("widget").id]).values()
    assert (quality.precision, quality.boxes) == (1 if complete else None, TAUGHT) and quality.recall > 0.7


def test_verdicts_tell_an_object_from_a_look_alike_and_the_terms_add_up(base):
    kb = base([CUP], [VASE])
    assert photos_with(kb, "cup") == FIRST | SECOND
    judge(kb, FIRST, "cup", "confirmed")
    judge(kb, SECOND, "cup", "rejected")
    kb.learn(iterations=0)
    assert photos_with(kb, "cup") == FIRST
    for instance in kb.instances("cup"):
        assert "training" in {term.name for term in instance.terms}
        assert instance.score == pytest.approx(1 / (1 + math.exp(-sum(term.value for term in instance.terms))))


def test_a_siblings_boxes_count_against_an_object(base):
    kb = base([CUP], [VASE._replace(clarity=0.8)])
    assert photos_with(kb, "cup") == FIRST | SECOND
    judge(kb, FIRST, "cup", "confirmed")
    add(kb, SECOND, "widget", VASE.box)
    kb.learn(iterations=1)
    assert photos_with(kb, "cup") == FIRST and photos_with(kb, "widget") == SECOND


def test_labels_take_the_shape_of_the_drawn_boxes(base):
    kb, taller = base([CUP], [CUP]), CUP.box._replace(height=1.5 * CUP.box.height)
    add(kb, FIRST, "cup", taller, complete=True)
    kb.learn(iterations=0)
    assert photos_with(kb, "cup") == FIRST | SECOND
    assert overlap(CUP.box, taller) < 0.7 < 0.85 < min(overlap(i.box, taller) for i in kb.instances("cup"))
    assert min(overlap(i.box, Thing("dog", RIGHT).box) for i in kb.instances("dog")) > 0.85


@pytest.mark.parametrize("name", ["kitchen", "wet"], ids=["scene", "attribute"])
def test_verdicts_on_whole_photos_train(base, name):
    clarity = {"kitchen": 0.85, "wet": 0.42}[name]
    kb = base([Whole(name, clarity=clarity)], [Whole("lobby", name, clarity)], dogs=100)
    assert photos_with(kb, name) == FIRST | SECOND
    judge(kb, FIRST, name, "confirmed")
    judge(kb, SECOND, name, "rejected")
    kb.learn(iterations=0)
    # The name fits both sorts equally, so a look-alike that nobody judged may end near the bar for a label.
    assert {instance.photo_id for instance in kb.instances(name) if instance.score > 0.5} == FIRST


@pytest.mark.parametrize("iterations", [0, 1])
def test_confirming_one_photo_of_a_scene_keeps_the_labels_of_the_others(base, iterations):
    kb = base([Whole("kitchen", clarity=0.85)], [Whole("park")])
    kb.judge_instance(id_of(kb, 1, "kitchen"), "confirmed")
    kb.learn(iterations=iterations)
    assert photos_with(kb, "kitchen") == FIRST


def test_confirmed_photos_teach_a_scene_that_its_name_hardly_finds(base):
    kb = base([Whole("lobby", "quay", 0.45)], [Whole("park")])
    assert photos_with(kb, "quay") == set()
    add(kb, FIRST, "quay", None)
    kb.learn(iterations=0)
    assert photos_with(kb, "quay") == FIRST and photos_with(kb, "park") == SECOND


def test_verdicts_on_the_attributes_of_objects_train(base):
    kb = base([Thing("cup", attribute="red")], [Thing("car", attribute="red")])
    assert photos_with(kb, "red") == FIRST | SECOND
    judge(kb, FIRST, "red", "confirmed")
    judge(kb, SECOND, "red", "rejected")
    kb.learn(iterations=0)
    assert photos_with(kb, "red") == FIRST


def reject_everything(kb):
    for instance in list(kb.graph.instances.all()):
        kb.judge_instance(instance.id, "rejected")


def confirm_everything(kb):
    for instance in list(kb.graph.instances.all()):
        kb.judge_instance(instance.id, "confirmed")


def complete_everything(kb):
    for photo in kb.graph.photos.all():
        kb.boxes.mark_complete(photo, kb.concepts())


def box_a_speck(kb):
    for photo in kb.graph.photos.all():
        for concept in kb.concepts("object"):
            kb.boxes.add(photo, concept, (996, 996, 2, 2))


FULL = [Thing("cup", attribute="red"), Thing("dog", RIGHT), Whole("park"), Whole("wet")]
ODD_BASES = {
    "one photo": {"count": 1},
    "identical photos": {"seed": 0},
    "no objects": {"names": ["park", "quay", "wet"]},
    "no scenes": {"names": ["cup", "dog", "red"]},
    "one concept": {"names": ["cup"]},
    "only attributes": {"names": ["red", "wet"]},
}
ODD_TEACHING = {
    "one verdict": [lambda kb: kb.judge_instance(next(kb.graph.instances.all()).id, "confirmed")],
    "only rejections": [reject_everything],
    "every photo complete": [confirm_everything, complete_everything],
    "complete with no box": [complete_everything],
    "boxes that fit nothing": [box_a_speck],
}


@pytest.mark.parametrize("odd_base", ODD_BASES)
@pytest.mark.parametrize("odd_teaching", ODD_TEACHING)
def test_odd_bases_and_odd_teaching_give_finite_numbers_and_keep_the_verdicts(tmp_path, odd_base, odd_teaching):
    options = {"count": 5, "seed": None, "names": ["cup", "dog", "park", "red", "wet"]} | ODD_BASES[odd_base]
    kb = build_generated_base(tmp_path / "kb", [], options["names"])
    add_photos(kb, [FULL] * options["count"], options["seed"])
    graph = kb.graph
    assert kb.learn(iterations=1).iterations[0].instances > 0
    for teach in ODD_TEACHING[odd_teaching]:
        teach(kb)
    verdicts = {i.id: i.verdict for i in graph.instances.select("verdict IS NOT NULL")}
    for iterations in (0, 1):
        kb.learn(iterations=iterations)
        assert all(np.isfinite(coefficients).all() for coefficients in graph.detectors.all().values())
        assert all(0 <= i.score <= 1 and np.isfinite(i.box or 0).all() for i in graph.instances.select("true"))
        assert all(0 <= (q.precision or 0) <= 1 and 0 <= (q.recall or 0) <= 1 for q in graph.quality.all())
        assert all(math.isfinite(worth) for _, worth in kb.review.photos())
        assert all(0 <= doubt.score <= 1 for doubt in kb.review.doubts())
        assert {i.id: i.verdict for i in graph.instances.select("verdict IS NOT NULL")} == verdicts
