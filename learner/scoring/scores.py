"""Final scores: the detectors' predictions, with the support that facts give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from torch import Tensor

from neil.learner.scoring.constraints import Constraint
from neil.learner.scoring.context import Support, gather_support
from neil.learner.scoring.detectors import Detectors
from neil.learner.scoring.predictions import Predictions


@dataclass(frozen=True, slots=True)
class Scores:
    predictions: Predictions
    object_support: Support
    scene_support: Support
    weights: Tensor
    """One for each `Family` of support."""

    @classmethod
    def of(
        cls, predictions: Predictions, constraints: Sequence[Constraint], weights: Tensor, detectors: Detectors
    ) -> Self:
        return cls(predictions, *gather_support(predictions, constraints, detectors), weights)

    def object_context(self) -> Tensor:
        return self.object_support.totals(self.weights, len(self.predictions.objects))

    def scene_context(self) -> Tensor:
        by_priors = self.predictions.photos.scenes
        return self.scene_support.totals(self.weights, by_priors.numel()).view_as(by_priors)

    def objects(self) -> Tensor:
        """The log-odds of each detection."""
        return self.predictions.objects.untrained + self.predictions.objects.training + self.object_context()

    def scenes_alone(self) -> Tensor:
        """(photos, scenes): log-odds against no scene, before scenes compete."""
        return self.predictions.photos.scenes + self.predictions.photos.scene_training + self.scene_context()
