from dataclasses import replace

import pytest
import torch

from neil.learner.scoring.suppression import STORED_BOXES
from neil.learner.training.calibration import LEAST_SCALE, MOST_RAISED, USUAL_BEST, HeldOut, shift_without_labels
from neil.learner.training.examples import Examples
from neil.ontology import Quality
from tests.learner.training.tables import examples, teaching
from tests.support.tensors import random

THING, APART = (0, 0, 0.4, 0.4), (0.6, 0.6, 1, 1)
HIGH, LOW = 3.0, -3.0


def held_out(taught, scores, windows=(THING, APART)):
    """`scores` has a row for each taught photo."""
    scores = torch.as_tensor(scores)
    return HeldOut.of(taught, scores, torch.tensor(windows).expand(len(scores), -1, -1), STORED_BOXES)


def platt_scaling(scale, shift, photos=3000, complete=True):
    """For scores whose true log-odds have this scale and shift."""
    scores = 6 * torch.rand(photos, generator=random(0)) - 3
    hits = torch.bernoulli((scale * scores + shift).sigmoid(), generator=random(1)).nonzero()[:, 0].tolist()
    taught = teaching([(slot, THING) for slot in hits], complete=range(photos) if complete else ())
    return [float(value) for value in held_out(taught, scores[taught.slots, None], [THING]).platt_scaling()]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.6, -1), (1.5, 1)])
def test_platt_scaling_finds_the_true_odds(scale, shift):
    assert platt_scaling(scale, shift) == pytest.approx([scale, shift], abs=0.2)


def test_platt_scaling_never_turns_the_ranking_round():
    assert platt_scaling(-1, 0)[0] == pytest.approx(LEAST_SCALE)


def test_partial_photos_change_no_odds():
    assert platt_scaling(0.6, -1, complete=False) == [1, 0]


def test_quality_counts_the_default_labels_that_are_right_and_the_boxes_that_are_found():
    taught = teaching([(slot, THING) for slot in range(4)], complete=range(5))
    scores = [[HIGH, LOW], [HIGH, LOW], [HIGH, HIGH], [LOW, LOW], [HIGH, LOW]]
    assert held_out(taught, scores).quality(1) == Quality(1, precision=0.6, recall=0.75, photos=5, boxes=4)


def test_partial_photos_count_towards_recall_but_not_precision():
    boxes, scores = [(0, THING), (1, THING)], [[HIGH, LOW], [LOW, HIGH]]
    assert held_out(teaching(boxes, complete=[0]), scores).quality(1) == Quality(1, 1, 0.5, 2, 2)
    assert held_out(teaching(boxes), scores).quality(1) == Quality(1, None, 0.5, 2, 2)


def test_average_precision_counts_missed_boxes_and_only_the_errors_in_complete_photos():
    boxes, scores = [(slot, THING) for slot in range(3)], [[3.0, 2.0], [1.0, LOW], [-9.0, LOW]]
    assert held_out(teaching(boxes, complete=range(3)), scores).average_precision() == pytest.approx((1 + 2 / 3) / 3)
    assert held_out(teaching(boxes), scores).average_precision() == pytest.approx(2 / 3)


def test_a_box_is_found_once_by_its_surest_detection():
    halves = (0, 0, 0.4, 0.22), (0, 0.18, 0.4, 0.4)
    found = held_out(teaching([(0, THING)], complete=[0]), [[HIGH, HIGH + 1]], halves)
    assert found.score[found.hit].tolist() == [HIGH + 1] and found.quality(1) == Quality(1, 0.5, 1, 1, 1)


def shift(best, photos):
    return shift_without_labels(examples(torch.full((photos,), float(best))))


def test_a_well_calibrated_name_is_not_shifted():
    assert shift(USUAL_BEST, 100) == pytest.approx(0, abs=0.01)


def test_an_overconfident_name_is_lowered_but_not_past_the_usual():
    assert -4 <= shift(USUAL_BEST + 4, 100) < shift(USUAL_BEST + 4, 2) < -0.3


def test_an_underconfident_name_is_raised_only_if_it_is_common():
    common, rare = shift(0.3, 300), shift(0.3, 2)
    assert 0.5 < common <= MOST_RAISED and 0 <= rare < common / 4


def test_an_absent_name_is_left_alone():
    assert shift(-2, 300) == shift_without_labels(Examples.none()) == 0


def test_the_lesser_boxes_of_a_photo_do_not_hide_an_overconfident_name():
    best = examples(torch.full((20,), USUAL_BEST + 4))
    lesser = replace(best, score=torch.zeros(20), untrained=torch.zeros(20))
    assert shift_without_labels(Examples.join([best, *[lesser] * 9])) == pytest.approx(shift_without_labels(best))
