"""The features that detectors are trained on: each view's main components, a box's size, a one, and its prior score."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.compute.arrays import spread
from neil.learner.scoring.trained import SIZE_FEATURES, size_features
from neil.learner.store.records import Features
from neil.learner.store.views import View

COMPONENTS = 224
"""Kept of each view."""
SAMPLED_BOXES = 5000
BIAS = -2
"""The place of the constant feature."""


@dataclass(frozen=True, slots=True)
class FeatureSpace:
    """Partly whitened, so that the small differences between siblings can be learnt from few examples."""

    means: dict[View, Tensor]
    axes: dict[View, Tensor]

    @classmethod
    def of(cls, sample: Features) -> Self:
        means, axes = {}, {}
        for view, vectors in sample.vectors.items():
            vectors = vectors.flatten(0, 1)
            vectors = vectors[spread(len(vectors), SAMPLED_BOXES)]
            means[view] = vectors.mean(0)
            centred = vectors - means[view]
            variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
            variances, directions = variances[-COMPONENTS:].clamp(min=0), directions[:, -COMPONENTS:]
            shrunk = variances + variances.mean() + 1e-5
            length = (variances / shrunk).sum().clamp(min=1) * len(sample.vectors)  # about 1 over all views
            axes[view] = directions / (shrunk * length).sqrt()
        return cls(means, axes)

    @property
    def components(self) -> int:
        return sum(axes.shape[1] for axes in self.axes.values())

    def describe(self, windows: Features) -> Tensor:
        """(photos, windows, features), without the prior score, which differs from concept to concept."""
        by_view = [
            vectors @ self.axes[view] - self.means[view] @ self.axes[view] for view, vectors in windows.vectors.items()
        ]
        return torch.cat([*by_view, size_features(windows.boxes), torch.ones_like(windows.boxes[..., :1])], -1)

    def prior_alone(self) -> Tensor:
        """The coefficients of a detector that repeats its prior."""
        return torch.cat([torch.zeros(self.components + SIZE_FEATURES + 1), torch.ones(1)])

    def variances(self, vectors: float, sizes: float, bias: float, prior: float) -> Tensor:
        """How far each coefficient is expected to move from `prior_alone`."""
        counts = torch.tensor([self.components, SIZE_FEATURES, 1, 1])
        return torch.tensor([vectors, sizes, bias, prior], dtype=torch.float32).repeat_interleave(counts)

    def for_scoring(self, coefficients: Tensor, shift: float) -> Tensor:
        """As `Trained` holds them: for the stored vectors, and adding to the prior."""
        *by_view, by_size, bias, by_prior = coefficients.split(
            [*(axes.shape[1] for axes in self.axes.values()), SIZE_FEATURES, 1, 1]
        )
        weights = [axes @ own for axes, own in zip(self.axes.values(), by_view, strict=True)]
        centring = torch.cat(weights) @ torch.cat(list(self.means.values()))
        return torch.cat([*weights, by_size, bias - centring, by_prior - 1, torch.tensor([shift])])
