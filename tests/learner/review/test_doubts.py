"""The detections on which a verdict would teach most."""

from dataclasses import replace

import pytest
import torch

from neil.learner.review.doubts import DOUBTS_A_CONCEPT, SURE, find_doubts
from neil.learner.store.records import WHOLE_PHOTO
from neil.learner.training.examples import Examples
from tests.learner.training.tables import examples
from tests.support.generated_base import KINDS, Thing, Whole, build_generated_base, knowledge

LOOKS = [*KINDS, *["vase"] * 5, *["cup", "dog"] * DOUBTS_A_CONCEPT]
VASES = range(len(KINDS) + 1, len(KINDS) + 6)
"""Photo ids."""


@pytest.fixture(scope="module")
def doubts(tmp_path_factory):
    """Those of hand-made examples, which lie on the one thing in each photo."""
    kb = build_generated_base(tmp_path_factory.mktemp("doubts") / "kb", [[Thing(look)] for look in LOOKS])
    known, photos = knowledge(kb), dict(enumerate(kb.graph.photos.all()))
    return lambda *tables: find_doubts(replace(known, examples=Examples.join(tables)), photos)


def test_of_equally_unsure_detections_one_that_resembles_many_comes_first(doubts):
    assert doubts(examples(torch.zeros(VASES[-1])))[0].photo_id in VASES


def test_of_alike_detections_the_least_sure_comes_first_and_sure_ones_never(doubts):
    found = doubts(examples(SURE * torch.tensor([1.1] * len(KINDS) + [-1.1, 0.5, 0, -0.5, 0.5])))
    assert (found[0].photo_id, found[0].score) == (VASES[2], 0.5)
    assert {doubt.photo_id for doubt in found} == set(VASES[1:])


def test_concepts_take_turns_up_to_a_limit(doubts):
    found = [d.concept_id for d in doubts(examples(torch.zeros(len(LOOKS))), examples(torch.ones(3), concept=2))]
    assert [sorted(found[turn : turn + 2]) for turn in (0, 2, 4)] == [[1, 2]] * 3
    assert found[6:] == [1] * (DOUBTS_A_CONCEPT - 3)


def test_a_photo_gives_a_concept_one_doubt(doubts):
    first = examples(torch.zeros(5))
    assert sorted(doubt.photo_id for doubt in doubts(first, replace(first, box=first.box + 1))) == [1, 2, 3, 4, 5]


def test_a_doubt_about_a_scene_has_no_box_and_a_box_without_area_is_no_doubt(doubts):
    one = examples(torch.zeros(1))
    assert [doubt.box for doubt in doubts(replace(one, box=torch.tensor([WHOLE_PHOTO])))] == [None]
    assert doubts(replace(one, corners=torch.zeros(1, 4))) == doubts(Examples.none()) == []


def test_what_is_judged_or_in_a_complete_photo_is_no_longer_in_doubt(tmp_path):
    kb = build_generated_base(tmp_path / "kb", [[Thing("cup", clarity=0.7), Whole("park", clarity=0.7)]] * 6)
    kb.learn(iterations=1)
    assert {doubt.photo_id for doubt in kb.review.doubts("cup")} == set(range(1, 7))
    kb.review.judge(next(doubt for doubt in kb.review.doubts("cup") if doubt.photo_id == 1), "confirmed")
    kb.review.judge(next(doubt for doubt in kb.review.doubts("cup") if doubt.photo_id == 2), "rejected")
    kb.boxes.mark_complete(3, "cup")
    kb.learn(iterations=0)
    found = find_doubts(knowledge(kb), dict(enumerate(kb.graph.photos.all())))
    cup, park = (kb.graph.concepts.find(name).id for name in ("cup", "park"))
    assert {doubt.photo_id for doubt in found if doubt.concept_id == cup} == {4, 5, 6}
    assert {doubt.photo_id for doubt in found if doubt.concept_id == park} == set(range(1, 7))
