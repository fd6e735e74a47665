import math

import pytest
import torch
from hypothesis import given
from torchvision.ops import batched_nms

from neil.learner.scoring.suppression import CORRECTED_BOXES, STORED_BOXES, suppress
from tests.support.tensors import random, seeds

BOX, NEARLY_BOX, IN_BOX, APART = [0, 0, 0.5, 0.5], [0.04, 0, 0.54, 0.5], [0.1, 0.1, 0.3, 0.3], [0.6, 0.6, 0.9, 0.9]


def survivors(boxes, scores, floor=-10):
    """Of one concept in one photo."""
    return suppress(torch.tensor(scores).float()[None, :, None], torch.tensor([boxes]), STORED_BOXES, floor)


@pytest.mark.parametrize("limits", [STORED_BOXES, CORRECTED_BOXES])
@given(seeds)
def test_suppression_is_torchvisions_in_each_photo(limits, seed):
    corner = torch.rand(2, 30, 2, generator=random(seed)) / 4
    boxes, scores = torch.cat([corner, corner + 0.5], -1), torch.randn(2, 30, 3, generator=random(seed))
    found = suppress(scores, boxes, limits, -torch.inf)
    for photo in range(2):
        pairs = boxes[photo].repeat_interleave(3, 0), scores[photo].flatten(), torch.arange(90) % 3
        own = found[found.photo == photo]
        assert (3 * own.box + own.column).tolist() == batched_nms(*pairs, limits.same_box).tolist()


def test_a_suppressed_box_votes_on_the_corners_by_its_odds():
    found = survivors([BOX, NEARLY_BOX, APART], [2, 2 - math.log(3), 1])
    assert found.box.tolist() == [0, 2]
    assert torch.allclose(found.corners, torch.tensor([[0.01, 0, 0.51, 0.5], APART]), atol=1e-6)


def test_a_box_inside_a_surer_one_loses_more_the_surer_that_is():
    sure, unsure = (survivors([BOX, IN_BOX, APART], [score, -2, -3]).overlap.tolist() for score in (4, -1))
    assert sure[1] < unsure[1] < 0 and sure[::2] == unsure[::2] == [0, 0]


def test_nothing_survives_under_the_floor_even_by_its_overlap():
    assert survivors([BOX, IN_BOX, APART], [4, 0.1, 0.1], floor=0).box.tolist() == [0, 2]
    assert len(survivors([BOX], [-1], floor=0)) == 0


def test_a_box_without_area_keeps_its_corners():
    assert survivors([[0.5] * 4, [0.5] * 4], [2, 1]).corners.unique().tolist() == [0.5]
