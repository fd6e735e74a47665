import torch
from hypothesis import given
from torchvision.ops import box_iou

from neil.learner.compute.geometry import iou
from tests.support.tensors import random, random_boxes, seeds


@given(seeds)
def test_iou_is_torchvisions(seed):
    boxes = random_boxes(random(seed), 6)
    assert torch.allclose(iou(boxes[:, None], boxes), box_iou(boxes, boxes), atol=1e-5)
