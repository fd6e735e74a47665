"""Arithmetic on boxes, given as left, top, right and bottom in the last dimension. Shapes broadcast."""

import torch
from torch import Tensor

from neil.ontology import Box, Geometry

FRAME = torch.tensor([0.0, 0.0, 1.0, 1.0])
"""The whole photo."""
_TINY = 1e-6


def sides(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=_TINY)


def area(boxes: Tensor) -> Tensor:
    width, height = sides(boxes).unbind(-1)
    return width * height


def shared_area(a: Tensor, b: Tensor) -> Tensor:
    width = a[..., 2].minimum(b[..., 2]) - a[..., 0].maximum(b[..., 0])
    height = a[..., 3].minimum(b[..., 3]) - a[..., 1].maximum(b[..., 1])
    return width.clamp_(min=0) * height.clamp_(min=0)


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared)


def inside(a: Tensor, b: Tensor) -> Tensor:
    """The share of `a` that lies in `b`."""
    return shared_area(a, b) / area(a)


def placement(a: Tensor, b: Tensor, score_difference: Tensor) -> Tensor:
    """How `a` lies in `b`, as the five `Geometry.FEATURES`."""
    offset = (a[..., :2] + a[..., 2:] - b[..., :2] - b[..., 2:]) / 2 / sides(b)
    across, down = (sides(a) / sides(b)).log().unbind(-1)
    return torch.cat([offset, torch.stack([across + down, across - down, score_difference], -1)], -1)


def fit_geometry(placements: Tensor) -> Geometry:
    mean, deviation = placements.mean(0), placements.std(0, correction=0)
    return Geometry(*(tuple(round(value, 4) for value in row.tolist()) for row in (mean, deviation)))


def to_pixels(corners: list[float], width: int, height: int) -> Box:
    left, top, right, bottom = (round(c * side, 1) for c, side in zip(corners, (width, height) * 2, strict=True))
    return Box(left, top, round(right - left, 1), round(bottom - top, 1))


def to_corners(box: Box, width: int = 1, height: int = 1) -> Tensor:
    return torch.tensor([box.x / width, box.y / height, (box.x + box.width) / width, (box.y + box.height) / height])
