"""What training adds to a prior: one linear function of a box's vectors, its size and its prior score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import Columns
from neil.learner.compute.geometry import sides
from neil.learner.store.records import Features

SIZE_STEPS, SIZE_STEP = 12, 0.4
"""Sizes are described on a grid of so many log widths by log heights, this far apart, from the whole photo down."""
SIZE_FEATURES = SIZE_STEPS**2


@dataclass(frozen=True, slots=True)
class Trained(Columns):
    """A row for each concept of a bank. That of an untrained one is zero."""

    coefficients: Tensor
    """Of each view's vector, then of the size features, a bias, of the prior score, and last `shift`."""
    taught: Tensor
    """Whether people's decisions had a part in it."""
    boxed: Tensor
    """Whether people have boxed it."""

    @classmethod
    def of(cls, concepts: Sequence[int], size: int, trained: Mapping[int, Tensor], taught: Mapping[int, bool]) -> Self:
        """`size` is that of the vectors of all views together. `taught` says of each taught concept if it is boxed."""
        coefficients = torch.zeros(len(concepts), size + SIZE_FEATURES + 3)
        for row, concept in enumerate(concepts):
            if concept in trained:
                coefficients[row] = trained[concept]
        flags = torch.tensor(
            [(concept in taught, taught.get(concept, False)) for concept in concepts], dtype=torch.bool
        )
        return cls(coefficients, *flags.view(-1, 2).T)

    @property
    def shift(self) -> Tensor:
        """Log-odds that are added after suppression, so that they change no concept's ranking."""
        return self.coefficients[:, -1]

    def term(self, features: Features, prior: Tensor) -> Tensor:
        """(photos, boxes, concepts), as `prior` is: the log-odds to add to it."""
        if not self.coefficients.any():
            return torch.zeros_like(prior)
        widths = [vectors.shape[-1] for vectors in features.vectors.values()]
        *by_view, by_size, bias, by_prior, _ = self.coefficients.T.split([*widths, SIZE_FEATURES, 1, 1, 1])
        term: Tensor = bias.addcmul(prior, by_prior)
        for vectors, weights in zip(features.vectors.values(), by_view, strict=True):
            term += vectors @ weights
        return term.add_(size_features(features.boxes) @ by_size) if by_size.any() else term


def size_features(boxes: Tensor) -> Tensor:
    """(..., `SIZE_FEATURES`): Gaussian bumps over the log width and height, of about unit length together."""
    centres = torch.arange(SIZE_STEPS, device=boxes.device) * -SIZE_STEP
    distances = ((sides(boxes).log()[..., None] - centres) / SIZE_STEP).clamp_(-6, 6)
    across, down = (-0.5 * distances.square()).exp().unbind(-2)
    return torch.mul(across[..., :, None], down[..., None, :]).flatten(-2).div_(math.sqrt(math.pi))
