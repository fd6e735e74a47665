"""Final scores: a survey, with the support that facts give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from neil.learner.scoring import scenes
from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.context import Support, gather_support
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions


@dataclass(frozen=True, slots=True)
class Scores:
    seen: Predictions
    object_support: Support
    scene_support: Support
    weights: Tensor
    """One for each `Family` of support."""

    @classmethod
    def of(cls, seen: Predictions, constraints: Sequence[Constraint], weights: Tensor, detectors: Detectors) -> Self:
        return cls(seen, *gather_support(seen, constraints, detectors), weights)

    def objects(self, vote_share: float = 1) -> Tensor:
        """The log-odds of each sighting."""
        context = self.object_support.totals(self.weights, len(self.seen.objects))
        return self.seen.objects.look + vote_share * self.seen.object_experience.vote[:, 1] + context

    def scenes_alone(self) -> Tensor:
        """(photos, scenes): log-odds against no scene, before scenes compete."""
        looks = self.seen.photos.scenes
        context = self.scene_support.totals(self.weights, looks.numel()).view_as(looks)
        return torch.stack([looks, self.seen.scene_experience.vote[..., 1], context]).sum(0)

    def scenes(self) -> Tensor:
        return scenes.settle(self.scenes_alone(), self.seen.yielding_scenes)
