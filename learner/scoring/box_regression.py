"""Moves stored boxes to where people would draw them, by kernel ridge regression."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.geometry import sides
from neil.learner.store.records import Features

KERNEL_WIDTH, KERNEL_CONSTANT = 4.0, 0.3
SMALLEST_SIDE = 0.2
"""A corrected box keeps at least this share of each side."""


@dataclass(frozen=True, slots=True)
class BoxKernel:
    """The likeness of boxes to some examples, in looks and in size."""

    centre: Tensor
    spread: float
    examples: Tensor

    @classmethod
    def of(cls, examples: Features) -> Self:
        vectors = examples.joined()[:, 0]
        centre = vectors.mean(0)
        unfilled = cls(centre, float((vectors - centre).square().sum(1).mean().sqrt()) + 1e-3, vectors)
        return replace(unfilled, examples=unfilled._inputs(examples)[:, 0])

    def __call__(self, features: Features) -> Tensor:
        """(photos, boxes, examples)."""
        inputs, examples = self._inputs(features), self.examples.to(features.boxes.device)
        distances = (inputs @ examples.T).mul_(-2).add_(inputs.square().sum(-1, keepdim=True))
        return distances.add_(examples.square().sum(1)).div_(-KERNEL_WIDTH).exp_().add_(KERNEL_CONSTANT)

    def _inputs(self, features: Features) -> Tensor:
        looks = (features.joined() - self.centre.to(features.boxes.device)) / self.spread
        return torch.cat([looks, sides(features.boxes).log()], -1)


@dataclass(frozen=True, slots=True)
class BoxRegressor:
    """One serves all concepts, since a person draws all their boxes in one manner."""

    kernel: BoxKernel
    coefficients: Tensor
    """(examples, 4)."""
    concepts: Tensor
    """Those whose held-out boxes it improves. The others keep their stored boxes."""

    def correct(self, features: Features) -> Tensor:
        """(photos, boxes, 4)."""
        return shifted(features.boxes, self.kernel(features) @ self.coefficients.to(features.boxes.device))


def offsets(boxes: Tensor, wanted: Tensor) -> Tensor:
    """How far each edge has to move, in the box's own widths and heights."""
    return (wanted - boxes) / sides(boxes).tile(2)


def shifted(boxes: Tensor, offsets: Tensor) -> Tensor:
    """The inverse of `offsets`, within the photo."""
    inwards = (1 - SMALLEST_SIDE) / 2
    limited = torch.cat([offsets[..., :2].clamp(max=inwards), offsets[..., 2:].clamp(min=-inwards)], -1)
    return (boxes + limited * sides(boxes).tile(2)).clamp(0, 1)
