"""The target and the weight that people's decisions give each window."""

import pytest
import torch

from neil.learner.compute.geometry import FRAME
from neil.learner.store.records import WHOLE_PHOTO
from neil.learner.training.fitting import FOLDS, NEVER_HELD_OUT
from neil.learner.training.supervision import MISS_WEIGHT, POOR_FIT, VERDICT_WEIGHT
from neil.learner.training.windows import Windows
from tests.learner.training.tables import judged, teaching

THING, APART = (0, 0, 0.4, 0.4), (0.6, 0.6, 1, 1)
WINDOWS = {"exact": THING, "loose": (0, 0, 0.4, 0.55), "near miss": (0, 0, 0.4, 0.14), "apart": APART, "whole": None}
UNDECIDED = 0, 0


def decided(taught, siblings=(), *, near_misses=True, slot=0):
    """(target, weight) by the name of each window, in one of two photos."""
    box = torch.tensor([number if corners else WHOLE_PHOTO for number, corners in enumerate(WINDOWS.values())])
    corners = torch.tensor([corners or FRAME.tolist() for corners in WINDOWS.values()])
    windows = Windows(torch.arange(2), box.expand(2, -1), corners.expand(2, -1, -1), *torch.empty(3, 2, len(box), 0))
    target, weight = taught.targets(windows, judged(siblings, concept=2), near_misses=near_misses)
    return dict(zip(WINDOWS, zip(target[slot].tolist(), weight[slot].tolist(), strict=True), strict=True))


def test_in_a_partial_photo_a_box_decides_only_the_windows_on_and_near_it():
    found = decided(teaching(confirmed=[(0, THING)]))
    assert found["exact"] == (1, VERDICT_WEIGHT) and 0 < found["loose"][0] < 1
    assert found["near miss"] == (0, MISS_WEIGHT) and found["apart"] == found["whole"] == UNDECIDED


def test_in_a_complete_photo_every_other_window_is_a_negative():
    found = decided(teaching(confirmed=[(0, THING)], complete=[0]))
    assert found["exact"] == (1, 1) and found["near miss"] == found["apart"] == (0, 1)


def test_a_complete_photo_without_a_box_is_all_negatives():
    assert set(decided(teaching(complete=[0])).values()) == {(0, 1)}


def test_nothing_is_decided_in_another_photo():
    taught = teaching(confirmed=[(0, THING)], rejected=[(0, APART)], complete=[0])
    assert set(decided(taught, [(0, APART)], slot=1).values()) == {UNDECIDED}


def test_a_rejection_holds_for_the_windows_that_show_the_same_thing():
    found = decided(teaching(rejected=[(0, THING)]))
    assert found["exact"] == found["loose"] == (0, VERDICT_WEIGHT)
    assert found["near miss"] == found["apart"] == UNDECIDED


def test_a_confirmed_box_wins_over_a_rejected_one_on_the_same_thing():
    assert decided(teaching([(0, THING)], [(0, WINDOWS["loose"])]))["exact"] == (1, VERDICT_WEIGHT)


def test_a_siblings_box_is_a_negative_unless_it_is_confirmed_for_this_concept_too():
    found = decided(teaching(confirmed=[(0, THING)]), siblings=[(0, THING), (0, APART)])
    assert found["apart"] == (0, MISS_WEIGHT) and found["exact"] == (1, VERDICT_WEIGHT)


def test_a_box_that_no_window_fits_teaches_its_best_window_with_less_weight():
    fit = POOR_FIT / 2
    found = decided(teaching(confirmed=[(0, (0.6, 0.6, 1, 0.6 + 0.4 * fit))]))
    assert found.pop("apart") == pytest.approx((1, VERDICT_WEIGHT / 2), abs=1e-4)
    assert set(found.values()) == {UNDECIDED}


def test_a_box_that_touches_no_window_teaches_none():
    assert set(decided(teaching(confirmed=[(0, (0.7, 0, 0.9, 0.2))])).values()) == {UNDECIDED}


def test_a_piece_of_a_red_thing_is_not_taken_to_be_another_colour():
    assert decided(teaching(confirmed=[(0, THING)]), near_misses=False)["near miss"] == UNDECIDED


def test_a_verdict_on_the_whole_photo_decides_no_box_and_a_box_not_the_whole_photo():
    found = decided(teaching(confirmed=[(0, None)]))
    assert found.pop("whole") == (1, VERDICT_WEIGHT) and set(found.values()) == {UNDECIDED}
    assert decided(teaching(confirmed=[(0, (0, 0, 1, 1))]))["whole"] == UNDECIDED


def test_the_photos_with_boxes_are_shared_among_the_folds():
    boxed = [FOLDS * number for number in range(FOLDS)]
    taught = teaching(confirmed=[(slot, THING) for slot in boxed], complete=range(FOLDS**2))
    folds = taught.folds(torch.arange(FOLDS**2 + 1))
    assert sorted(folds[boxed].tolist()) == list(range(FOLDS))
    assert folds[:-1].bincount().tolist() == [FOLDS] * FOLDS and folds[-1] == NEVER_HELD_OUT


def test_validation_needs_boxes_in_two_photos():
    assert not teaching([(0, THING), (0, APART)], [(1, THING)], complete=[0, 1, 2]).can_be_validated
    assert teaching([(0, THING), (1, THING)]).can_be_validated
