"""The photos that are most worth boxing next."""

from neil.learner.review.boxing import QUEUE
from tests.support.generated_base import LEFT, LOW, RIGHT, Thing, Whole, add_photos, build_generated_base

CUP, DOG = Thing("cup"), Thing("dog")


def queue(kb):
    kb.learn(iterations=0)
    return [photo_id for photo_id, _ in kb.graph.boxing_queue.first(1000)]


def box(kb, photo_id, thing):
    kb.boxes.add(photo_id, thing.look, thing.box)
    kb.boxes.mark_complete(photo_id, ["cup", "dog"])


def test_photos_of_the_concept_with_fewest_boxes_come_first_and_complete_ones_never(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[CUP]] * 12 + [[DOG]] * 4 + [[]] * 4)
    for photo_id in range(1, 10):
        box(kb, photo_id, CUP)
    box(kb, 13, DOG)
    found = queue(kb)
    assert set(found[:3]) == {14, 15, 16} and set(found[3:6]) == {10, 11, 12} and set(found[6:]) == {17, 18, 19, 20}
    assert kb.graph.db.value("SELECT count(*) FROM boxing_queue") == len(found)


def test_several_concepts_are_worth_more_than_repeats_of_one_and_those_more_than_one_box(tmp_path):
    repeats = [Thing("zebra", corners) for corners in (LEFT, RIGHT, LOW)]
    photos = [[Thing("wheel")], repeats, [CUP, Thing("dog", RIGHT), Thing("car", LOW)], []]
    assert queue(build_generated_base(tmp_path / "kb", photos)) == [3, 2, 1, 4]


def test_a_chosen_photo_lowers_the_worth_of_others_with_its_concepts(tmp_path):
    found = queue(build_generated_base(tmp_path / "kb", [[CUP]] * 6 + [[Thing("dog", clarity=0.9)]]))
    assert found.index(7) == 1


def test_once_some_concepts_are_taught_the_others_do_not_count(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[CUP], [CUP], [Thing("car"), Thing("zebra", RIGHT)], [], []])
    assert queue(kb)[0] == 3
    box(kb, 1, CUP)
    assert queue(kb)[0] == 2


def test_a_photo_like_a_boxed_one_is_worth_less_but_is_still_offered(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[CUP, Whole("lobby")], [CUP, Whole("park")], *[[]] * 8])
    add_photos(kb, [[CUP, Whole("lobby")]], seed=0)
    box(kb, 1, CUP)
    found = queue(kb)
    assert found[0] == 2 and 11 in found


def test_the_queue_is_bounded_and_empty_when_every_photo_is_complete(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[CUP]] * (QUEUE + 2))
    assert len(queue(kb)) == QUEUE
    for photo in kb.graph.photos.all():
        kb.boxes.mark_complete(photo, "dog")
    assert queue(kb) == []
